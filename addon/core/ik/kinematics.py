"""Forward kinematics: from a pose to where every bone is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..rotation import quaternion
from . import components
from .skeleton import Pose, Skeleton

# Below this many problems the number of array operations matters more than their size.
_SMALL_BATCH = 24
_IDENTITY = np.eye(4)[:, :, None, None]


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
    tree = skeleton.remember("tree", lambda: Tree(skeleton.parents))
    world = tree.accumulate(components.compose(links(skeleton, batch), motions(pose, batch)))
    matrices = np.zeros((*batch, len(skeleton), 4, 4))
    matrices[..., 3, 3] = 1.0
    matrices.reshape(-1, len(skeleton), 4, 4)[..., :3, :] = world.transpose(3, 2, 0, 1)
    return Frames(matrices, skeleton.lengths)


def links(skeleton: Skeleton, batch: tuple[int, ...]) -> Floats:
    """From each joint's unturned frame to its parent's space (3, 4, joints, B or 1)."""
    return _transforms(skeleton.rotations, skeleton.offsets, batch)


def motions(pose: Pose, batch: tuple[int, ...]) -> Floats:
    """From each bone's space to its unturned frame (3, 4, joints, B or 1)."""
    return _transforms(pose.rotations, pose.translations, batch)


def _transforms(rotations: Floats, translations: Floats, batch: tuple[int, ...]) -> Floats:
    turns = np.ascontiguousarray(components.batch_last(rotations, batch, 2))
    return components.transform(turns, components.batch_last(translations, batch, 2))


class Tree:
    """Multiplies transforms down a forest whose nodes each come after their parent."""

    def __init__(self, parents: Sequence[int]) -> None:
        self._edges = [(node, parent) for node, parent in enumerate(parents) if parent >= 0]
        self._jumps: list[Ints] = []
        # The world is one more node, the last, and its own parent.
        ancestors = np.array([*parents, -1], dtype=np.intp)
        while (ancestors >= 0).any():
            self._jumps.append(ancestors)
            ancestors = ancestors[ancestors]

    def accumulate(self, transforms: Floats) -> Floats:
        """Absolute transforms (3, 4, nodes, B) from relative ones, which it may overwrite."""
        nodes, batch = transforms.shape[2:]
        if batch >= _SMALL_BATCH:
            for node, parent in self._edges:
                above, below = transforms[:, :, parent], transforms[:, :, node]
                transforms[:, :, node] = components.compose(above, below)
            return transforms
        matrices = np.empty((4, 4, nodes + 1, batch))
        matrices[:] = _IDENTITY
        matrices[:3, :, :nodes] = transforms
        # Each round doubles the number of ancestors that a node has taken in.
        for ancestors in self._jumps:
            matrices = np.einsum("ij...,jk...->ik...", matrices.take(ancestors, 2), matrices)
        return matrices[:3, :, :nodes].copy()
