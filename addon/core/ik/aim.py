"""The aim goal."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import linear
from ..arrays import Floats, finite_array
from ..rotation import quaternion
from .goals import CustomGoal, Point
from .joints import Vector
from .skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Aim(CustomGoal):
    """Point an axis of a bone, from its head, at `target` (..., 3). The roll is left free."""

    joint: str | int
    target: ArrayLike
    _: KW_ONLY
    axis: Vector = (0.0, 1.0, 0.0)
    """In the bone's space."""

    rank: ClassVar[int] = 1
    angular: ClassVar[bool] = True

    def points(self, skeleton: Skeleton) -> list[Point]:
        """The head, then one unit along two axes across the aim and along the aim."""
        axis = finite_array("axis", self.axis, (3,))
        if not axis.any():
            raise ValueError("axis must not be zero")
        frame = quaternion.to_matrix(quaternion.between_vectors((0.0, 0.0, 1.0), axis))
        return [Point(self.joint, 0.0, offset) for offset in (np.zeros(3), *frame.T)]

    def parameters(self, skeleton: Skeleton) -> Floats:
        return finite_array("target", self.target, (3,))

    def error(self, points: Floats, target: Floats) -> Floats:
        """The angle to the target, split between the two axes across the aim."""
        seen = linear.apply(points[:, 1:] - points[:, :1], target - points[:, 0])
        _, angle, side = _bearing(seen)
        return angle[:, None] * side

    def jacobian(self, points: Floats, target: Floats) -> Floats:
        axes, line = points[:, 1:] - points[:, :1], target - points[:, 0]
        seen = linear.apply(axes, line)
        across, angle, side = _bearing(seen)
        squared = np.maximum(linear.dot(seen, seen), 1e-100)
        radial = seen[:, 2] / squared
        # Straight behind, every side is as good, and the true slope is infinite.
        around = 1.0 / (np.maximum(np.sinc(angle / np.pi), 1e-3) * np.sqrt(squared))
        around[squared <= 1e-100] = 0.0
        by_seen = np.empty((len(seen), 2, 3))
        by_seen[:, :, :2] = (radial - around)[:, None, None] * side[:, :, None] * side[:, None]
        by_seen[:, :, :2] += around[:, None, None] * np.eye(2)
        by_seen[:, :, 2] = -(across / squared)[:, None] * side
        by_axes = by_seen[..., None] * line[:, None, None]
        by_head = -by_axes.sum(axis=2) - by_seen @ axes
        return np.concatenate([by_head[:, :, None], by_axes], axis=2)


def _bearing(seen: Floats) -> tuple[Floats, Floats, Floats]:
    """A point's distance from the Z axis, its angle from it, and on which side it lies."""
    across = linear.length(seen[:, :2])
    side = np.where(across[:, None] > 0.0, linear.unit(seen[:, :2]), (1.0, 0.0))
    return across, np.arctan2(across, seen[:, 2] + 0.0), side
