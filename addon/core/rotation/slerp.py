"""Spherical linear interpolation: turning about one axis at a steady speed."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from .arcs import Arcs, blocks, columns, dot

# Rotations nearer than this, as an arc on the sphere, differ only by float32 rounding.
_SAME = 1e-6


def slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike, long_way: bool = False) -> Floats:
    """The rotation a fraction `t` of the way from `a` to `b`; beyond 0 and 1 it keeps turning.

    `a` and `b` have shape (..., 4) and any length but zero, and `t` broadcasts against their
    batch axes. The result has unit length and starts at `a`, with the sign of `a`.
    `long_way` turns the other way round. Equal rotations have no axis, so they stay still.
    """
    a, b, t = finite_array("a", a, (4,)), finite_array("b", b, (4,)), finite_array("t", t)
    result = np.empty(np.broadcast(a, b, t[..., None]).shape)
    rows = result.reshape(-1, 4)
    a, b = _spread(a, result.shape).reshape(-1, 4), _spread(b, result.shape).reshape(-1, 4)
    t = _spread(t, result.shape[:-1]).reshape(-1)
    for block in blocks(len(rows)):
        start, end = columns(a[block]), columns(b[block])
        start *= _inverse_length("a", start)
        end *= np.copysign(_inverse_length("b", end), dot(start, end))
        arcs = Arcs.between(start, end)
        if long_way:
            arcs.length[arcs.length > _SAME] -= np.pi
        rows[block] = arcs.at(t[block]).T
    return result


def _spread(values: Floats, shape: tuple[int, ...]) -> Floats:
    return values if values.shape == shape else np.broadcast_to(values, shape)


def _inverse_length(name: str, q: Floats) -> Floats:
    squared = dot(q, q)
    if not squared.all():
        raise ValueError(f"{name} contains a zero quaternion")
    return 1.0 / np.sqrt(squared)
