"""Spherical linear interpolation: turning about one axis at a steady speed."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array

# Rotations nearer than this, as an arc on the sphere, differ only by float32 rounding.
_SAME = 1e-6
_TINY = 1e-100


def slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike, long_way: bool = False) -> Floats:
    """The rotation a fraction `t` of the way from `a` to `b`; beyond 0 and 1 it keeps turning.

    `a` and `b` have shape (..., 4) and any length but zero, and `t` broadcasts against their
    batch axes. The result has unit length and starts at `a`, with the sign of `a`.
    `long_way` turns the other way round. Equal rotations have no axis, so they stay still.
    """
    a, b = _unit("a", a), _unit("b", b)
    t = finite_array("t", t)
    cosine = _dot(a, b)
    across = np.copysign(1.0, cosine)[..., None] * (b - cosine[..., None] * a)
    sine = np.maximum(np.sqrt(_dot(across, across)), _TINY)
    arc = np.arctan2(sine, np.abs(cosine))
    if long_way:
        arc = np.where(arc > _SAME, arc - np.pi, arc)
    return np.cos(t * arc)[..., None] * a + (np.sin(t * arc) / sine)[..., None] * across


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def _unit(name: str, values: ArrayLike) -> Floats:
    q = finite_array(name, values, (4,))
    length = np.sqrt(_dot(q, q))
    if not length.all():
        raise ValueError(f"{name} contains a zero quaternion")
    return q / length[..., None]
