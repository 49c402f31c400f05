"""What a solve achieved."""

from dataclasses import dataclass

from ..arrays import Bools, Floats, Ints
from .skeleton import Pose


@dataclass(frozen=True, eq=False)
class Solution:
    """Every array starts with the batch axes of the problem. Goals are in the order given."""

    pose: Pose
    """Joints that did not have to move have the exact numbers that they started with."""
    distance: Floats
    """(..., goals): the miss of a position or balance goal, from the target as its influence
    places it; 0 for the other goals and for those that are off."""
    angle: Floats
    """(..., goals): likewise in radians, for an orientation, aim or pole."""
    met: Bools
    """(..., goals)"""
    at_limit: Bools
    """(..., joints, 3): whether the joint stands at a limit about its X, Y and Z."""
    depth: Floats
    """(...): how far the deepest contact is still inside a collider."""
    iterations: Ints
    """(...): the optimiser's steps, restarts included, for the limb that needed most."""
    history: Floats | None = None
    """(..., steps + 1), if asked for: the size of the weighted error before each step from the
    start pose and after the last, which is repeated where a problem finished early."""

    @property
    def solved(self) -> Bools:
        """(...): whether every goal is met."""
        return self.met.all(axis=-1)
