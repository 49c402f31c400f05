"""Fading from one clip to another, with the second moved to carry on from the first.

Arrays have a row for each frame, in world space with Z up.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..rotation import quaternion
from .poses import lerp

UP = np.array([0.0, 0.0, 1.0])
GROUND = 1.0 - UP
"""Multiplying by this keeps the level part of a vector."""


class Placement(NamedTuple):
    position: Floats
    rotation: Floats

    def moved(self, turn: Floats, shift: Floats) -> "Placement":
        """Turned about the origin, then shifted."""
        return Placement(
            quaternion.rotate(turn, self.position) + shift, quaternion.multiply(turn, self.rotation)
        )


def fade_rotations(a: Floats, b: Floats, weights: Floats) -> Floats:
    """Slerp that keeps to one side, even where the clips pass through half a turn apart."""
    apart = quaternion.continuous(quaternion.multiply(quaternion.conjugate(a), b))
    if apart[:, 0].sum() < 0.0:
        apart = -apart
    return quaternion.multiply(a, quaternion.exp(weights[:, None] * quaternion.log(apart)))


def heading_between(a: Floats, b: Floats) -> float:
    """The turn about the vertical, in radians, that best takes the rotations `b` to `a`."""
    w, z = quaternion.multiply(a, quaternion.conjugate(b))[:, [0, 3]].T
    # Doubled angles add up whatever the signs, and frames where one is upside down count little.
    return float(np.arctan2(np.sum(2.0 * w * z), np.sum(w * w - z * z)))


def slip(a: Floats, b: Floats, weights: Floats) -> Floats:
    """What to add to a blend of two paths so that its level velocity is the blend of theirs.

    Without it, the pull from one path to the other would make a character lurch or slide back.
    """
    gaps = 0.5 * ((b - a)[1:] + (b - a)[:-1])
    pulls = np.concatenate([np.zeros((1, 3)), np.diff(weights)[:, None] * gaps])
    return -np.cumsum(pulls, axis=0) * GROUND


def fade_about(
    a: Placement, b: Placement, pivot_a: Floats, pivot_b: Floats, weights: Floats
) -> Placement:
    """Blend placements so that a point that they carry, the pivot, takes the straight way."""
    arm_a, arm_b = (
        quaternion.rotate(quaternion.conjugate(each.rotation), pivot - each.position)
        for each, pivot in ((a, pivot_a), (b, pivot_b))
    )
    rotation = fade_rotations(a.rotation, b.rotation, weights)
    arm = quaternion.rotate(rotation, lerp(arm_a, arm_b, weights))
    return Placement(lerp(pivot_a, pivot_b, weights) - arm, rotation)
