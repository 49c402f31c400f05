"""Turning a caller's argument into clean rotations."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array


def unit_quaternions(name: str, values: ArrayLike) -> Floats:
    """`values` at unit length, or a ValueError that names the argument."""
    q = finite_array(name, values, (4,))
    length = np.sqrt(np.einsum("...i,...i->...", q, q))
    if not length.all():
        raise ValueError(f"{name} contains a zero quaternion")
    return q / length[..., None]
