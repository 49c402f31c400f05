"""What a pose should achieve. Targets are in the world, and may have batch axes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from .skeleton import Skeleton

NO_OFFSET = (0.0, 0.0, 0.0)
_MOST_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Point:
    """A point that a bone carries."""

    joint: str | int
    along: float = 1.0
    """0 is the head and 1 the tail."""
    offset: ArrayLike = NO_OFFSET
    """From there, in the bone's space (..., 3)."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Goal:
    """When goals conflict, the higher `priority` wins outright. Among equals, positions come
    first, then orientations and aims, then poles. Limits and contacts come before them all."""

    influence: ArrayLike = 1.0
    """(...), from 0 to 1: how far the target is from where the bone would be without this goal
    to where it is given. At 0 the goal is off."""
    priority: int = 0

    rank: ClassVar[int] = 0
    """The order among goals of one priority; the lowest comes first."""
    angular: ClassVar[bool] = False
    """Whether the error is in radians, and not a distance."""


@dataclass(frozen=True, eq=False)
class Position(Goal):
    """Put a point of a bone, by default its tail, on `target` (..., 3)."""

    joint: str | int
    target: ArrayLike
    _: KW_ONLY
    along: float = 1.0
    """0 is the head and 1 the tail."""
    offset: ArrayLike = NO_OFFSET
    """From there, in the bone's space (..., 3)."""
    softness: ArrayLike = 0.0
    """(...): over this last distance before full reach, the limb lags behind the target and
    straightens gradually."""


@dataclass(frozen=True, eq=False)
class Orientation(Goal):
    """Turn a bone's own space to the quaternion `target` (..., 4)."""

    joint: str | int
    target: ArrayLike

    rank: ClassVar[int] = 1
    angular: ClassVar[bool] = True


class CustomGoal(Goal, ABC):
    """A goal of your own: any error that is a function of points on bones.

    Subclass it as a frozen dataclass with a `target` field. The solver hands that back with one
    leading axis, to match the points of the problems that it is working on.
    """

    target: ArrayLike
    """(..., k): whatever numbers differ from one problem or frame to the next."""

    is_linear: ClassVar[bool] = False
    """Set it if the Jacobian does not depend on the points, to save Newton some work."""

    @abstractmethod
    def points(self, skeleton: Skeleton) -> Sequence[Point]:
        """The points that the error depends on."""

    @abstractmethod
    def error(self, points: Floats, target: Floats) -> Floats:
        """The error (B, m), zero when met, from world points (B, P, 3) and targets (B, k)."""

    def parameters(self, skeleton: Skeleton) -> ArrayLike:
        """What `error` gets as its `target`. Override it to add numbers from the skeleton."""
        return self.target

    def jacobian(self, points: Floats, target: Floats) -> Floats:
        """The derivative (B, m, P, 3) of the error by each point; by default, by differences."""
        return differentiate(self.error, points, target)


def differentiate(
    function: Callable[[Floats, Floats], Floats], points: Floats, target: Floats, step: float = 1e-6
) -> Floats:
    """Central differences (B, m, P, 3) of a function from points (B, P, 3) to (B, m).

    `step` is relative to how far apart the points are.
    """
    count, size = len(points), points[0].size
    if count > 1 and count * size**2 > _MOST_AT_ONCE:
        halves = slice(count // 2), slice(count // 2, None)
        return np.concatenate([differentiate(function, points[h], target[h], step) for h in halves])
    spread = np.ptp(points, axis=1).max(axis=1)
    steps = step * np.where(spread > 0.0, spread, np.abs(points).max(axis=(1, 2)) + 1.0)
    shifts = np.concatenate([np.eye(size), -np.eye(size)]) * steps[:, None, None]
    shifted = (points.reshape(count, 1, size) + shifts).reshape(-1, *points.shape[1:])
    values = function(shifted, np.repeat(target, 2 * size, axis=0)).reshape(count, 2, size, -1)
    slopes = (values[:, 0] - values[:, 1]) / (2.0 * steps[:, None, None])
    return slopes.swapaxes(1, 2).reshape(count, -1, *points.shape[1:])
