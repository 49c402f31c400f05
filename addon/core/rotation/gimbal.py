"""How near a rotation comes to gimbal lock, and which Euler order keeps it furthest away.

A *margin* is the turn that is left before lock: 90 degrees at rest, 0 when locked.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats
from . import euler, modes, quaternion
from .fitting import fill_arcs

DANGER = np.radians(15.0)
"""A smaller margin is near lock: the outer angles may need four times the turn that they give."""
CAUTION = np.radians(30.0)
"""A smaller margin is worth a warning while posing."""
SAFE = np.radians(20.0)
"""The margin that an order needs to be advised, with room to spare over `DANGER`."""

_STILL = np.radians(1.0)

# The sine of an order's middle angle is the matrix entry in its last row and first column.
_ROWS = ["XYZ".index(order[2]) for order in euler.ORDERS]
_COLUMNS = ["XYZ".index(order[0]) for order in euler.ORDERS]


class Assessment(NamedTuple):
    """A track's samples, and how it fares."""

    frames: Floats
    values: Floats
    rotations: Floats
    margins: Floats
    """The least margin that it has, or would have, in each of `euler.ORDERS`."""
    played: Floats
    """The margin on each frame in its own mode; 90 degrees wherever lock can do no harm."""

    @property
    def at_risk(self) -> bool:
        return bool(self.played.min() < DANGER)


def assess(frames: Floats, values: Floats, mode: str, moving: Bools) -> Assessment:
    """Judge a track of channel values.

    `moving` says of each step between frames whether it is interpolated, and not held.
    """
    rotations = modes.to_quaternion(values, mode)
    order_margins = track_margins(frames, rotations, moving)
    played = np.full(len(frames), 0.5 * np.pi)
    if mode in euler.ORDERS:
        own = played_margins(values[:, middle_axis(mode)], moving)
        order_margins[euler.ORDERS.index(mode)] = own.min()
        if own.min() >= 2.0 * CAUTION or not is_hinge(values, mode):
            played = own
    return Assessment(frames, values, rotations, order_margins, played)


def lock_ranges(played: Floats) -> list[tuple[int, int, int]]:
    """The first, the worst and the last sample of each stretch near lock.

    A stretch only ends once the margin is `SAFE` again, so hovering at the limit counts once.
    """
    near = np.flatnonzero(played < DANGER)
    stretch = np.cumsum(played >= SAFE)[near]
    runs = np.split(near, np.flatnonzero(np.diff(stretch)) + 1) if len(near) else []
    return [(int(run[0]), int(run[played[run].argmin()]), int(run[-1])) for run in runs]


def middle_axis(order: str) -> int:
    """The index of the angle that locks an order."""
    return "XYZ".index(order[1])


def margins(rotations: ArrayLike) -> Floats:
    """The least margin along axis 0 in each of `euler.ORDERS`, which make the last axis."""
    sines = np.abs(quaternion.to_matrix(rotations)[..., _ROWS, _COLUMNS])
    return np.arccos(np.minimum(sines.max(axis=0), 1.0))


def track_margins(frames: Floats, rotations: Floats, moving: ArrayLike = True) -> Floats:
    """`margins` of one track, counting what it passes on the steps where it is `moving`."""
    return margins(fill_arcs(frames, rotations, np.asarray(moving))[1])


def angle_margins(middle: Floats) -> Floats:
    """The margin of each middle angle."""
    return np.abs(np.mod(middle, np.pi) - 0.5 * np.pi)


def played_margins(middle: Floats, moving: ArrayLike = True) -> Floats:
    """The margins of a track of middle angles. Lock between two samples counts for the nearer."""
    result = angle_margins(middle)
    sides = np.floor(middle / np.pi + 0.5)
    crossings = np.flatnonzero((sides[1:] != sides[:-1]) & np.asarray(moving))
    result[crossings + (result[crossings + 1] < result[crossings])] = 0.0
    return result


def risk(margin: ArrayLike) -> Floats:
    """A scale for display: 0 with twice the `CAUTION` margin, 0.5 at that margin, 1 at lock."""
    return np.clip(1.0 - np.asarray(margin) / (2.0 * CAUTION), 0.0, 1.0)


def is_hinge(angles: Floats, order: str) -> bool:
    """Whether a track of Euler angles turns about one of its axes at most, so lock is harmless."""
    return int((np.ptp(euler.unwrap(angles, order), axis=0) > _STILL).sum()) <= 1


def best_mode(order_margins: Floats, current: str) -> str:
    """The order with most margin, or "QUATERNION" if none is safe. `current` wins a tie."""
    best = int(np.argmax(order_margins))
    if order_margins[best] < SAFE:
        return "QUATERNION"
    if current in euler.ORDERS:
        lead = order_margins[best] - order_margins[euler.ORDERS.index(current)]
        if lead < np.radians(0.01):
            return current
    return euler.ORDERS[best]


def ring_axes(angles: Floats, order: str) -> Floats:
    """The axes, as rows x, y, z, about which each of the three angles turns the rotation."""
    first, middle, last = ("XYZ".index(letter) for letter in order)
    handedness = 1.0 if (middle - first) % 3 == 1 else -1.0
    cosines, sines = np.cos(angles), handedness * np.sin(angles)
    axes = np.eye(3)
    axes[middle, first], axes[middle, middle] = -sines[last], cosines[last]
    axes[first, first] = cosines[middle] * cosines[last]
    axes[first, middle] = cosines[middle] * sines[last]
    axes[first, last] = -sines[middle]
    return axes


def strays(frames: Floats, angles: Floats, rotations: Floats, keys: Floats) -> Floats:
    """How far an Euler track leaves the shortest arc between each two keys, in radians.

    `keys` are among `frames`. Timing does not count, and nor do turns about one axis or of more
    than half a turn, which are meant to go their own way.
    """
    at_keys = np.searchsorted(frames, keys)
    change = np.abs(np.diff(angles[at_keys], axis=0))
    judged = ((change > _STILL).sum(axis=1) > 1) & (change.max(axis=1) <= np.pi + _STILL)
    judged &= np.diff(at_keys) > 1
    result = np.zeros(len(judged))
    samples = at_keys[0] + np.flatnonzero(np.repeat(judged, np.diff(at_keys)))
    segment = np.searchsorted(at_keys, samples, side="right") - 1
    back = quaternion.conjugate(rotations[at_keys[segment]])
    arc = quaternion.multiply(back, rotations[at_keys[segment + 1]])[:, 1:]
    played = quaternion.multiply(back, rotations[samples])[:, 1:]
    axis = arc / np.maximum(np.linalg.norm(arc, axis=1, keepdims=True), 1e-6)
    aside = played - axis * (played * axis).sum(axis=1, keepdims=True)
    np.maximum.at(result, segment, 2.0 * np.arcsin(np.linalg.norm(aside, axis=1).clip(max=1.0)))
    return result
