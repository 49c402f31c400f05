"""A skeleton as robotics libraries see it: each joint is up to three hinges, limited as a box."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

AXES = (0, 2, 1)
"""From the parent outwards: swing about X, then Z, then twist about Y."""
ATTEMPTS = 20
"""The given start, then random ones."""


@dataclass(frozen=True)
class HingeTree:
    parents: np.ndarray
    offsets: np.ndarray
    """Each bone's head in its parent's frame."""
    rests: np.ndarray
    """Each bone's rest rotation in its parent's frame, as w, x, y, z."""
    lengths: np.ndarray
    lower: np.ndarray
    """(bones, 3) radians about X, Y and Z. An axis with no range is locked."""
    upper: np.ndarray
    start: np.ndarray
    goals: np.ndarray
    """The bones whose tails have targets."""
    oriented: bool
    position_tolerance: float
    angle_tolerance: float

    def axes(self, bone: int) -> list[int]:
        return [axis for axis in AXES if self.lower[bone, axis] < self.upper[bone, axis]]

    @property
    def hinges(self) -> tuple[np.ndarray, ...]:
        """The bone and the axis of every hinge, as an index into a (bones, 3) array."""
        pairs = [(bone, axis) for bone in range(len(self.parents)) for axis in self.axes(bone)]
        return tuple(np.transpose(pairs))

    @property
    def limited(self) -> bool:
        return bool(np.isfinite(self.lower).all())

    def starts(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        hinges = self.hinges
        yield self.start[hinges]
        for _ in range(ATTEMPTS - 1):
            yield rng.uniform(*np.clip([self.lower[hinges], self.upper[hinges]], -np.pi, np.pi))

    def per_bone(self, solutions: list[np.ndarray]) -> np.ndarray:
        """Hinge angles as (solutions, bones, 3)."""
        angles = np.zeros((len(solutions), *self.lower.shape))
        angles[:, *self.hinges] = solutions
        return angles
