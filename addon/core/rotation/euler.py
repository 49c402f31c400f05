"""Euler angles in all 24 conventions.

An order names the axes in the sequence in which they are applied. They are fixed axes, as in
Blender, so "XYZ" is the matrix Rz Ry Rx; with `moving=True` each turn carries the later axes along.

Angles of `ORDERS` are stored as (x, y, z) whatever the sequence, as in Blender. Angles of
`PROPER_ORDERS`, which use one axis twice, are stored in sequence. Yaw, pitch and roll are the
order "ZYX" about moving axes, stored as (roll, pitch, yaw): the same thing as Blender's "XYZ".
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats

ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
PROPER_ORDERS = ("XYX", "XZX", "YXY", "YZY", "ZXZ", "ZYZ")

TURN = 2.0 * np.pi

# How near lock, in radians, the split between the outer angles is only rounding noise.
_DOUBLE_NOISE = 1e-14
_SINGLE_NOISE = 1e-6


class _Convention(NamedTuple):
    """Every convention, seen as a proper order about fixed axes (Bernardes and Viollet, 2022).

    There, with outer angles f and l and middle angle m, a rotation is two points in the plane:
    one at radius cos(m/2) and angle (l + f)/2, the other at radius sin(m/2) and angle (l - f)/2.
    """

    first: int
    middle: int
    last: int
    """Where the three angles are stored."""
    last_sign: float
    lock: float
    """The lower of the two middle angles that lock: m is measured from it."""
    to_planes: Floats
    """The orthogonal map from a quaternion to the two points."""


def to_quaternion(angles: ArrayLike, order: str, *, moving: bool = False) -> Floats:
    """The rotations that `angles` describe. Continuous angles give continuous signs."""
    convention = _convention(order, moving)
    angles = np.asarray(angles, dtype=np.float64)
    half_sum, half_difference = _half_angles(angles, convention)
    half_middle = 0.5 * (angles[..., convention.middle] - convention.lock)
    cosine, sine = np.cos(half_middle), np.sin(half_middle)
    planes = np.empty((*angles.shape[:-1], 4))
    planes[..., 0] = cosine * np.cos(half_sum)
    planes[..., 1] = cosine * np.sin(half_sum)
    planes[..., 2] = sine * np.cos(half_difference)
    planes[..., 3] = sine * np.sin(half_difference)
    return planes @ convention.to_planes.T


def from_quaternion(
    q: ArrayLike, order: str, near: ArrayLike | None = None, *, moving: bool = False
) -> Floats:
    """The angles of `q`: the smallest, or of all that give this rotation those nearest `near`.

    At lock only the sum or the difference of the outer angles matters, and the other is taken
    from `near`. With `near`, lock means within 1e-6 radians, which covers float32 input.
    """
    convention = _convention(order, moving)
    half_sum, half_difference, middle = _decompose(q, convention)
    reference = np.zeros(3) if near is None else np.asarray(near, dtype=np.float64)
    free_sum, free_difference = _free(middle, _DOUBLE_NOISE if near is None else _SINGLE_NOISE)
    near_sum, near_difference = _half_angles(reference, convention)
    half_sum = np.where(free_sum, near_sum, half_sum)
    half_difference = np.where(free_difference, near_difference, half_difference)
    angles = _assemble(half_sum, half_difference, middle, convention)

    offset = wrap(angles - reference)
    twin_offset = wrap(twin(angles, order) - reference)
    use_twin = _size(twin_offset) < _size(offset)
    if near is None:
        use_twin &= free_sum | free_difference
    return reference + np.where(use_twin[..., None], twin_offset, offset)


def track(
    q: ArrayLike, order: str, near: ArrayLike | None = None, *, moving: bool = False
) -> Floats:
    """Angles that are continuous along axis 0: each is the nearest to the one before.

    They count whole turns and pass through lock. The first is the nearest to `near`, if given.
    """
    convention = _convention(order, moving)
    half_sum, half_difference, middle = _decompose(q, convention)
    if len(middle) == 0:
        return np.empty((*middle.shape, 3))
    free_sum, free_difference = _free(middle, _SINGLE_NOISE)
    if near is not None:
        start = from_quaternion(np.asarray(q)[0], order, near, moving=moving)
        half_sum[0], half_difference[0] = _half_angles(start, convention)
        free_sum[0] = free_difference[0] = False
    half_sum, half_difference = hold(half_sum, free_sum), hold(half_difference, free_difference)
    angles = _assemble(half_sum, half_difference, middle, convention)
    angles[0] = wrap(angles[0]) if near is None else start
    return unwrap(angles, order)


def unwrap(angles: ArrayLike, order: str) -> Floats:
    """The same rotations, each written as near as it can be to the one before along axis 0."""
    angles = np.array(angles, dtype=np.float64)
    twins = twin(angles, order)
    # Taking twins keeps distances, so each step can be judged alone and the swaps added up.
    swaps = _size(wrap(twins[1:] - angles[:-1])) < _size(wrap(angles[1:] - angles[:-1]))
    np.copyto(angles[1:], twins[1:], where=np.logical_xor.accumulate(swaps, axis=0)[..., None])
    angles[1:] -= TURN * np.cumsum(np.rint(np.diff(angles, axis=0) / TURN), axis=0)
    return angles


def twin(angles: ArrayLike, order: str) -> Floats:
    """The same rotation's other angles: the middle mirrored in lock, the rest half a turn on."""
    convention = _convention(order, False)
    angles = np.asarray(angles, dtype=np.float64)
    other = angles + np.pi
    other[..., convention.middle] = -2.0 * convention.lock - angles[..., convention.middle]
    return other


def lock_distance(q: ArrayLike, order: str, *, moving: bool = False) -> Floats:
    """The smallest turn, 0 to pi/2, that would put `q` in gimbal lock.

    It is also the angle between the first and the last axis, which merge at lock.
    """
    planes = _planes(q, _convention(order, moving)) ** 2
    one, other = planes[0] + planes[1], planes[2] + planes[3]
    return 2.0 * np.arctan2(np.sqrt(np.minimum(one, other)), np.sqrt(np.maximum(one, other)))


def wrap(angles: Floats) -> Floats:
    """Remove whole turns, leaving -pi to pi."""
    return angles - TURN * np.rint(angles / TURN)


def hold(values: Floats, free: Bools, default: ArrayLike = 0.0) -> Floats:
    """Fill the `free` places along axis 0 with the value before, or else the next, or `default`."""
    if not free.any():
        return values
    steps = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    source = np.maximum.accumulate(np.where(free, free.argmin(axis=0), steps), axis=0)
    return np.where(free.all(axis=0), default, np.take_along_axis(values, source, axis=0))


@functools.cache
def _convention(order: str, moving: bool) -> _Convention:
    if order not in ORDERS + PROPER_ORDERS:
        raise ValueError(f"order must be one of {', '.join(ORDERS + PROPER_ORDERS)}, not {order!r}")
    # Turns about moving axes are the same turns about fixed axes, in reverse.
    i, j, last_axis = ("XYZ".index(letter) for letter in (order[::-1] if moving else order))
    k = 3 - i - j
    handedness = 1.0 if (j - i) % 3 == 1 else -1.0
    w, qi, qj, qk = np.eye(4)[[0, i + 1, j + 1, k + 1]]
    qk = qk * handedness
    if last_axis == i:
        first, last = (2, 0) if moving else (0, 2)
        return _Convention(first, 1, last, 1.0, 0.0, np.stack([w, qi, qj, qk], axis=1))
    to_planes = np.stack([w - qj, qi + qk, qj + w, qk - qi], axis=1) * np.sqrt(0.5)
    return _Convention(i, j, k, handedness, -0.5 * np.pi, to_planes)


def _planes(q: ArrayLike, convention: _Convention) -> Floats:
    """The two points of each rotation, with their four coordinates on the first axis."""
    q = np.asarray(q, dtype=np.float64)
    if q.shape[-1:] != (4,):
        raise ValueError(f"q must have shape (..., 4), not {q.shape}")
    return (convention.to_planes.T @ q.reshape(-1, 4).T).reshape(4, *q.shape[:-1])


def _decompose(q: ArrayLike, convention: _Convention) -> tuple[Floats, Floats, Floats]:
    """Half the sum and half the difference of the outer angles, and the middle one from lock."""
    a, b, c, d = _planes(q, convention)
    middle = 2.0 * np.arctan2(np.sqrt(c * c + d * d), np.sqrt(a * a + b * b))
    return np.arctan2(b, a), np.arctan2(d, c), middle


def _half_angles(angles: Floats, convention: _Convention) -> tuple[Floats, Floats]:
    first = 0.5 * angles[..., convention.first]
    last = 0.5 * convention.last_sign * angles[..., convention.last]
    return last + first, last - first


def _assemble(
    half_sum: Floats, half_difference: Floats, middle: Floats, convention: _Convention
) -> Floats:
    angles = np.empty((*half_sum.shape, 3))
    angles[..., convention.first] = half_sum - half_difference
    angles[..., convention.middle] = middle + convention.lock
    angles[..., convention.last] = convention.last_sign * (half_sum + half_difference)
    return angles


def _free(middle: Floats, noise: float) -> tuple[Bools, Bools]:
    """Where lock leaves the sum, and where the difference, of the outer angles undecided."""
    return middle > np.pi - noise, middle < noise


def _size(offsets: Floats) -> Floats:
    return np.einsum("...i,...i->...", offsets, offsets)
