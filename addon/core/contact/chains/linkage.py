"""Chains laid side by side in padded arrays, so that one array operation serves them all."""

from collections.abc import Iterator, Sequence

import numpy as np

from ... import ik
from ...arrays import Bools, Floats, Ints
from ...linear import apply, length, unit
from .drive import Drive

_NO_LENGTH = 1e-3  # of the longest link of the chain
_MOST_PADDING = 2


def batches(drive: Drive) -> Iterator[tuple[Ints, Drive]]:
    """The joints and the drive of each set of chains of about the same size."""
    lengths = np.median(length(drive.link_ends), axis=0)
    trees = sorted(drive.trees, key=len)
    while trees:
        batch = [tree for tree in trees if len(tree) <= _MOST_PADDING * len(trees[0])]
        trees = trees[len(batch) :]
        short = [tree[lengths[tree] <= _NO_LENGTH * lengths[tree].max()] for tree in batch]
        joints = np.concatenate(batch)
        yield joints, drive.part(joints, np.concatenate(short))


class Linkage:
    """What does not change. Arrays are (chains, links, ...) or (chains, freedoms, ...).

    Links are rods of one density, and each chain has a mass of 1.
    """

    def __init__(self, drive: Drive) -> None:
        skeleton, trees = drive.skeleton, drive.trees
        self.joints, self.is_link = _padded(trees)
        """The skeleton's index of each link, and whether it is one or only padding."""
        self.roots = self.joints[:, 0]

        ancestors = np.zeros((*self.joints.shape, self.joints.shape[1]))
        for matrix, tree in zip(ancestors, trees, strict=True):
            for link, joint in enumerate(tree):
                matrix[link, np.searchsorted(tree, skeleton.chain(joint))] = 1.0
        self.ancestors = ancestors
        """[chain, i, j] is 1 if link j is link i or above it."""

        still = drive.at(0).skeleton
        owners = ik.linearize(still, ik.project(still, ik.Pose(drive.keyed[0]))).joints
        self.freedom_count = len(owners)
        self.freedoms, self.is_freedom = _padded(
            [np.flatnonzero(np.isin(owners, t)) for t in trees]
        )
        owners = np.append(owners, -1)[self.freedoms]
        self.owns = 1.0 * (self.joints[:, :, None] == owners[:, None, :])
        self.owns *= self.is_link[:, :, None] & self.is_freedom[:, None, :]
        """[chain, link, freedom] is 1 if the freedom belongs to the link's joint."""
        self.moves = ancestors @ self.owns
        """Likewise, if it moves the link."""

        self._measure(drive)
        self.radii = np.where(self.is_link, np.asarray(drive.radii)[self.joints], -1.0)

    def _measure(self, drive: Drive) -> None:
        ends, offsets = np.median(drive.link_ends, axis=0), np.median(drive.offsets, axis=0)
        parents = np.array(drive.skeleton.parents)
        has_parent = (parents >= 0)[self.joints] & self.is_link
        self.lengths = length(ends)[self.joints] * self.is_link
        self.directions = unit(ends)[self.joints]
        self.arcs = apply(self.ancestors, length(offsets)[self.joints] * has_parent)
        """The distance along the chain from its root to each head."""
        self.reach = or_one((self.arcs + self.lengths).max(axis=1, keepdims=True))
        """(chains, 1): the length of the chain."""
        gaps = length(offsets - ends[parents])[self.joints]
        self.has_own_head = has_parent & (gaps > _NO_LENGTH * self.reach)
        """Whether the link starts anywhere but at the root or at its parent's end."""

        self.masses = self.lengths / or_one(self.lengths.sum(axis=1, keepdims=True))
        # The same about every axis, which spares a gyroscopic term and changes only the twist.
        self.inertias = self.masses * self.lengths**2 / 12


def _padded(groups: Sequence[Ints]) -> tuple[Ints, Bools]:
    sizes = np.array([len(group) for group in groups])
    real = np.arange(sizes.max(initial=1)) < sizes[:, None]
    indices = np.zeros(real.shape, dtype=np.intp)
    indices[real] = np.concatenate(groups)
    return indices, real


def or_one(values: Floats) -> Floats:
    """Values that are safe to divide by."""
    return np.where(values > 0, values, 1.0)
