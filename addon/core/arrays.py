"""Array types, and the check that turns a caller's argument into a clean array."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def finite_array(name: str, values: ArrayLike, trailing: tuple[int, ...] = ()) -> Floats:
    """Return `values` as float64, or raise a ValueError that names the argument.

    `trailing` is the shape that must follow any batch axes.
    """
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    if trailing and array.shape[-len(trailing) :] != trailing:
        wanted = ", ".join(map(str, trailing))
        raise ValueError(f"{name} must have shape (..., {wanted}), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity")
    return array
