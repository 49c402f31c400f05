"""Forward kinematics: from a pose to where every bone is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..rotation import quaternion
from .skeleton import Pose, Skeleton

# Below this many problems the number of array operations matters more than their size.
_SMALL_BATCH = 8


@dataclass(frozen=True, eq=False)
class Frames:
    """Where the bones are, in the world."""

    matrices: Floats
    """From each bone's space to the world (..., joints, 4, 4)."""
    lengths: Floats

    @property
    def rotations(self) -> Floats:
        """Quaternions (..., joints, 4)."""
        return quaternion.from_matrix(self.matrices[..., :3, :3])

    @property
    def heads(self) -> Floats:
        """(..., joints, 3)"""
        return self.matrices[..., :3, 3]

    @property
    def tails(self) -> Floats:
        """(..., joints, 3)"""
        return self.heads + self.matrices[..., :3, 1] * self.lengths[..., None]


def forward(skeleton: Skeleton, pose: Pose | None = None) -> Frames:
    """The bones in `pose`, or at rest. Limits are not applied."""
    pose = skeleton.rest_pose() if pose is None else pose
    batch = skeleton.batch_shape(pose)
    local = rigid(skeleton.rotations, skeleton.offsets) @ rigid(pose.rotations, pose.translations)
    tree = skeleton.remember("tree", lambda: Tree(skeleton.parents))
    world = tree.accumulate(local.reshape(-1, len(skeleton), 4, 4)).reshape(local.shape)
    if world.shape[:-3] != batch:
        world = np.broadcast_to(world, batch + world.shape[-3:])
    return Frames(world, skeleton.lengths)


def rigid(rotations: Floats, translations: Floats) -> Floats:
    """The 4x4 matrices that turn by quaternions and then translate."""
    matrices = np.zeros((*np.broadcast(rotations[..., 0], translations[..., 0]).shape, 4, 4))
    matrices[..., :3, :3] = quaternion.to_matrix(rotations)
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1.0
    return matrices


class Tree:
    """Multiplies matrices down a forest whose nodes each come after their parent."""

    def __init__(self, parents: Sequence[int]) -> None:
        self._edges = [(node, parent) for node, parent in enumerate(parents) if parent >= 0]
        self._jumps: list[tuple[Ints, Ints]] = []
        ancestors = np.array(parents, dtype=np.intp)
        while len(nodes := np.flatnonzero(ancestors >= 0)):
            self._jumps.append((nodes, ancestors[nodes]))
            ancestors[nodes] = ancestors[ancestors[nodes]]

    def accumulate(self, matrices: Floats) -> Floats:
        """Turn matrices (B, nodes, 4, 4) relative to the parent into absolute ones, in place."""
        if len(matrices) < _SMALL_BATCH:
            # Each round doubles the number of ancestors that a node has taken in.
            for nodes, ancestors in self._jumps:
                matrices[:, nodes] = matrices.take(ancestors, 1) @ matrices.take(nodes, 1)
        else:
            for node, parent in self._edges:
                matrices[:, node] = matrices[:, parent] @ matrices[:, node]
        return matrices
