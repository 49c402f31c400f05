"""Where the floor is, and how high above it each joint of a standing foot sits."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from ...arrays import Bools, Floats
from ...linear import length, unit
from ..colliders import Collider, Rows
from .gait import FOOT, HEEL, HIP, Gait
from .signals import on_frames, runs

# In leg lengths.
_ONE_FLOOR = 0.08
_DEEPEST_SINKING = 0.12
_CLEARLY_UNDER = 0.02
_HOVER = 0.01
_LOWEST_STEP = 0.06
_SHORTEST_STEP = 0.3
_HIGHEST_ANKLE = 0.3

_STEEPEST_GROUND = 0.5  # the Z of its normal
_UPRIGHT = 0.5  # cosine of the legs' lean


@dataclasses.dataclass(frozen=True, eq=False)
class Ground:
    """What the feet must stay above."""

    clearances: Floats
    """(feet, 3) the least height of heel, toe and tip over the ground."""
    colliders: Sequence[Collider]

    def take(self, rows: Rows) -> Self:
        return type(self)(self.clearances, [collider.take(rows) for collider in self.colliders])

    def depths(self, foot: int, points: Floats) -> Floats:
        """How far each point of a foot (frames, 3, 3) must rise; negative if it is clear."""
        depths = np.full(points.shape[:-1], -np.inf)
        for collider in self.colliders:
            distance, normal = collider.to_points(points)
            up = normal[..., 2]
            rise = self.clearances[foot] - distance / np.maximum(up, _STEEPEST_GROUND)
            depths = np.maximum(depths, np.where(up >= _STEEPEST_GROUND, rise, -np.inf))
        return depths


def lying_direction(gait: Gait) -> Floats | None:
    """The way from feet to hips, if it is hardly ever up and the figure is not just sitting."""
    legs = (gait.joints[:, :, HIP] - gait.joints[:, :, HEEL]).mean(axis=1)
    up = unit(legs)
    if np.mean(up[:, 2] > _UPRIGHT) > 0.05:
        return None
    # A seated figure has its hips and both its feet on one level, and they stay there.
    heights = gait.joints[:, :, [HIP, HEEL], 2]
    sits = (
        np.ptp(heights) < gait.leg / 2
        and np.abs(np.diff(heights, axis=1)).max(initial=0) < gait.leg / 10
    )
    return None if sits else unit(up.mean(axis=0))


def stands_at(gait: Gait, level: float) -> bool:
    """Whether the clip was made for soles at this height, though they may sink through it."""
    lowest = gait.soles.min(axis=1)
    low = np.quantile(lowest, 0.1) - level
    starts_there = abs(lowest[0] - level) < _HOVER * gait.leg
    return bool(low < _HOVER * gait.leg and (low > -_DEEPEST_SINKING * gait.leg or starts_there))


def steps_down(gait: Gait, held: Bools, level: float) -> bool:
    """Whether the figure walks from this height, or under it, to a clearly lower place."""
    planted = on_frames(held.any(axis=-1))
    places = [
        (*gait.joints[start, foot, HEEL, :2], gait.soles[start:stop, foot].max())
        for foot in range(planted.shape[1])
        for start, stop in runs(planted[:, foot])
    ]
    if not places:
        return False
    stances = np.array(places)
    stances[:, 2] = np.minimum(stances[:, 2], level)
    offsets = (stances - stances[stances[:, 2].argmin()]) / gait.leg
    return bool(((offsets[:, 2] > _LOWEST_STEP) & (length(offsets[:, :2]) > _SHORTEST_STEP)).any())


def floor_heights(gait: Gait, held: Bools) -> Floats:
    """The height of the sole on each frame of the lowest plants: those on the floor.

    With no plants, with feet often well under them, or on stairs, the lowest that a foot comes.
    """
    planted = on_frames(held.any(axis=-1))
    stances = [
        gait.soles[start:stop, foot]
        for foot in range(planted.shape[1])
        for start, stop in runs(planted[:, foot])
    ]
    lowest = gait.soles[~gait.lone_frames()].min(axis=1)
    if not stances:
        return np.atleast_1d(lowest.min())
    heights = np.array([np.median(stance) for stance in stances])
    on_floor = np.flatnonzero(heights < heights.min() + _ONE_FLOOR * gait.leg)
    found = np.concatenate([stances[index] for index in on_floor])
    is_uneven = 2 * len(on_floor) < len(stances)
    if is_uneven or np.quantile(lowest, 0.1) < found.min() - _CLEARLY_UNDER * gait.leg:
        return np.atleast_1d(lowest.min())
    return found


def clearances(gait: Gait, held: Bools) -> Floats:
    """(feet, 3) how far over the lower of heel and toe each point is when the foot is flat."""
    above = gait.joints[:, :, FOOT, 2] - gait.soles[..., None]
    result = np.zeros(above.shape[1:])
    for foot in range(len(result)):
        flat = [above[start : stop + 1, foot] for start, stop in runs(held[:, foot].all(axis=1))]
        if flat:
            result[foot] = np.min([np.median(plant, axis=0) for plant in flat], axis=0)
        else:
            result[foot, 2] = above[:, foot, 2].min()
    result[:, 0] = np.minimum(result[:, 0], _HIGHEST_ANKLE * gait.leg)
    result[:, 1:] = np.minimum(result[:, 1:], 0.0)
    return result
