"""A space in which chains that hang from an unevenly scaled parent or object are rigid.

Such a parent stretches a limb differently as it turns. Undoing the stretch, for the bones and
for their targets alike, leaves a problem that the core solves exactly.
"""

import dataclasses
from typing import Any, Self

import numpy as np

from ..core import ik, transforms
from ..core.arrays import Floats
from ..core.rotation import quaternion
from .chains import Chains, orientations

_EVEN = 1e-3


@dataclasses.dataclass(frozen=True, eq=False)
class Warp:
    skeleton: ik.Skeleton
    matrices: Floats
    """From the world into that space, for each joint's tree, (frames, joints, 4, 4)."""

    @classmethod
    def of(cls, chains: Chains) -> Self | None:
        """None if the scale is even, or if the bones do not all inherit it."""
        skeleton, rig = chains.skeleton, chains.motion.rig
        options = [rig.inheritance[rig.index[name]] for name in skeleton.names]
        if not all(o.inherit_scale == "FULL" and o.use_inherit_rotation for o in options):
            return None
        roots = [skeleton.chain(joint)[0] for joint in range(len(skeleton))]
        spaces = {root: chains.unturned_axes(root) for root in set(roots)}
        if all(map(_is_even, spaces.values())):
            return None
        matrices = np.tile(np.eye(4), (*chains.heads.shape[:2], 1, 1))
        for joint, root in enumerate(roots):
            space, pivot = spaces[root], chains.heads[:, root]
            scale = np.cbrt(transforms.determinant(space))[:, None, None]
            unskew = transforms.rotation_part(space) * scale @ np.linalg.inv(space)
            matrices[:, joint, :3, :3] = unskew
            matrices[:, joint, :3, 3] = pivot - transforms.turn(unskew, pivot)
        return cls(skeleton, matrices)

    def goal(self, goal: Any) -> ik.Goal:
        matrices = self.matrices[:, self.skeleton.index(goal.joint)]
        if isinstance(goal, ik.Orientation):
            target = orientations(matrices[:, :3, :3] @ quaternion.to_matrix(goal.target))
        else:
            target = transforms.apply(matrices, np.asarray(goal.target))
        warped: ik.Goal = dataclasses.replace(goal, target=target)
        return warped


def _is_even(space: Floats) -> bool:
    gram = space.swapaxes(1, 2) @ space
    return bool(np.abs(gram / gram[:, :1, :1] - np.eye(3)).max() < _EVEN)
