"""FK legs, solved by the IK core from a first guess."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ...core import ik
from ...core.arrays import Floats
from ...core.rotation import quaternion
from ...core.steps import Steps
from .. import channels, joints
from ..chains import plan_chains
from ..lineage import Lineage
from ..motion import Motion
from ..solving import ClipSolver
from .controls import Chain

_LIMIT_SLACK = np.radians(0.01)


@dataclasses.dataclass(frozen=True, eq=False)
class Leg:
    """Where an FK chain should end up, in the world."""

    chain: Chain
    ankle: Floats
    ankle_on_shin: Floats
    """The same point from the knee, along the shin's own axes."""
    orientation: Floats | None
    """The foot's, if the chain has one."""

    def goals(self) -> list[ik.Goal]:
        if self.chain.end is None or self.orientation is None:
            return [ik.Position(self.chain.lower, self.ankle, along=0, offset=self.ankle_on_shin)]
        return [
            ik.Position(self.chain.end, self.ankle, along=0),
            ik.Orientation(self.chain.end, self.orientation),
        ]


def solve_legs(solver: ClipSolver, original: Motion, legs: Sequence[Leg]) -> Steps[None]:
    bones = [bone for leg in legs for bone in leg.chain.bones]
    plan = plan_chains(Lineage(original.rig.obj), [_joint(original, bone) for bone in bones])
    goals = [goal for leg in legs for goal in leg.goals()]
    yield from solver.solve(plan.skeleton, goals, restarts=0)


def _joint(original: Motion, bone: str) -> ik.Joint:
    """With its limits, unless the clip breaks them: frames that need nothing must not change."""
    joint = joints.read_joint(channels.pose_bone(original.rig.obj, bone))
    own = original.rotations[:, [original.rig.index[bone]]]
    allowed = ik.project(ik.Skeleton([joint]), ik.Pose(own)).rotations
    return joint if quaternion.angle_between(own, allowed).max() < _LIMIT_SLACK else ik.Joint(bone)
