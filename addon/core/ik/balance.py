"""The centre-of-mass goal, written as any custom goal would be."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from .goals import CustomGoal, Point
from .skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Balance(CustomGoal):
    """Keep the centre of mass straight above `target` (..., 3), Z being up."""

    target: ArrayLike
    _: KW_ONLY
    masses: Mapping[str, float] | None = None
    """The mass at the middle of each bone that has any. By default, every bone's length."""

    is_linear: ClassVar[bool] = True

    def points(self, skeleton: Skeleton) -> list[Point]:
        return [Point(name, 0.5) for name in self.masses or skeleton.names]

    def parameters(self, skeleton: Skeleton) -> Floats:
        """The target's X and Y, then each point's share of the mass."""
        target = finite_array("target", self.target, (3,))
        lengths = skeleton.lengths.reshape(-1, len(skeleton)).mean(axis=0)
        masses = finite_array("masses", list(self.masses.values()) if self.masses else lengths)
        if (masses < 0.0).any() or not masses.any():
            raise ValueError("masses must not be negative, nor all zero")
        shares = np.broadcast_to(masses / masses.sum(), (*target.shape[:-1], len(masses)))
        return np.concatenate([target[..., :2], shares], axis=-1)

    def error(self, points: Floats, target: Floats) -> Floats:
        return np.einsum("bp,bpi->bi", target[:, 2:], points[..., :2]) - target[:, :2]

    def jacobian(self, points: Floats, target: Floats) -> Floats:
        return np.einsum("bp,ij->bipj", target[:, 2:], np.eye(2, 3))
