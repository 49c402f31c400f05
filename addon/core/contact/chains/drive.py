"""The animation that carries the chains, on frames and between them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ... import ik
from ...arrays import Floats, Ints, finite_array
from ...linear import apply, length
from ...rotation.slerp import slerp
from ..colliders import Collider

_SHORTEST_CYCLE = 6  # frames
# Shares of a chain's length.
_CLOSED = 1e-3
_HELD = 1e-5


class Moment(NamedTuple):
    """A drive at one time."""

    skeleton: ik.Skeleton
    keyed: Floats
    ends: Floats
    colliders: tuple[Collider, ...]
    stretches: Floats | None


@dataclass(frozen=True, eq=False)
class Drive:
    """Each tree of `skeleton` is a chain. Its links, if they have a frame axis, carry it."""

    skeleton: ik.Skeleton
    keyed: Floats
    """The rotations that the springs pull towards (frames, joints, 4)."""
    frame_rate: float
    colliders: tuple[Collider, ...] = ()
    radii: Floats | float = 0.0
    """(joints,) A negative radius lets a link pass through the colliders."""
    ends: Floats | None = None
    """Where each link ends in its own space ([frames,] joints, 3). By default, at its tail."""
    stretches: Floats | None = None
    """For chains under an uneven scale: the map (frames, joints, 3, 3), the same for all joints
    of a chain, that stretches the rigid skeleton about its root to where it is in the world."""

    def __post_init__(self) -> None:
        joints = len(self.skeleton)
        keyed = ik.Pose(finite_array("keyed", self.keyed, (joints, 4))).rotations
        if keyed.ndim != 3 or not len(keyed):
            raise ValueError(f"keyed must have shape (frames, {joints}, 4), not {keyed.shape}")
        if not 0 < self.frame_rate < math.inf:
            raise ValueError(f"frame_rate must be a positive number, not {self.frame_rate}")
        self.skeleton.batch_shape(ik.Pose(keyed))
        object.__setattr__(self, "keyed", keyed)
        radii = np.broadcast_to(finite_array("radii", self.radii), joints)
        object.__setattr__(self, "radii", radii)

    def __len__(self) -> int:
        return len(self.keyed)

    @cached_property
    def roots(self) -> Ints:
        """The root of each joint's chain."""
        return np.array([self.skeleton.chain(joint)[0] for joint in range(len(self.skeleton))])

    @cached_property
    def trees(self) -> list[Ints]:
        """The joints of each chain."""
        return [np.flatnonzero(self.roots == root) for root in np.unique(self.roots)]

    @cached_property
    def link_rotations(self) -> Floats:
        return np.broadcast_to(self.skeleton.rotations, self.keyed.shape)

    @cached_property
    def offsets(self) -> Floats:
        return np.broadcast_to(self.skeleton.offsets, (*self.keyed.shape[:2], 3))

    @cached_property
    def link_ends(self) -> Floats:
        tails = self.skeleton.lengths[..., None] * np.array([0.0, 1.0, 0.0])
        ends = tails if self.ends is None else finite_array("ends", self.ends, tails.shape[-2:])
        return np.broadcast_to(ends, self.offsets.shape)

    def at(self, row: float) -> Moment:
        """The drive at a time from 0, the first frame, to the last."""
        before, after, fraction = math.floor(row), math.ceil(row), row % 1
        turns = (self.link_rotations, self.keyed)
        links, keyed = slerp([t[before] for t in turns], [t[after] for t in turns], fraction)

        def between(track: Floats) -> Floats:
            return track[before] + fraction * (track[after] - track[before])

        return Moment(
            self.skeleton.with_links(links, between(self.offsets), np.zeros(len(keyed))),
            keyed,
            between(self.link_ends),
            tuple(collider.at(row) for collider in self.colliders),
            None if self.stretches is None else between(self.stretches),
        )

    def segments(self, rotations: Floats) -> tuple[Floats, Floats]:
        """The head and the end of each link in the world (frames, joints, 3)."""
        placed = ik.forward(self.skeleton, ik.Pose(rotations))
        heads, spans = placed.heads, apply(placed.matrices[..., :3, :3], self.link_ends)
        if self.stretches is not None:
            roots = heads[:, self.roots]
            heads, spans = (
                roots + apply(self.stretches, heads - roots),
                apply(self.stretches, spans),
            )
        return heads, heads + spans

    def is_cycle(self) -> bool:
        """Whether everything ends where it started, and the chains are carried at both ends.

        A move that comes back and is held, or starts from a hold, is not a cycle.
        """
        if len(self) < _SHORTEST_CYCLE:
            return False
        points = np.hstack(self.segments(self.keyed))
        size = length(self.link_ends[0]).sum() / len(self.trees)
        last = len(self) - 1
        drifts = [shape.at(0).drift(points[0], shape.at(last)) for shape in self.colliders]
        seam = length(np.array([points[last] - points[0], *drifts])).max()
        moves = length(points[[1, last]] - points[[0, last - 1]]).max(axis=1)
        return bool(seam < min(_CLOSED * size, moves.min()) and moves.min() > _HELD * size)

    def part(self, joints: Ints, carried: Ints) -> "Drive":
        """The drive of some whole trees, in which the `carried` joints do not turn."""
        fixed = set(carried.tolist())
        skeleton = ik.Skeleton(
            replace(joint, movable=False, axes="", hinge=None, euler=None)
            if index in fixed
            else replace(joint, movable=False)
            for index, joint in ((i, self.skeleton.joints[i]) for i in joints.tolist())
        )
        return replace(
            self,
            skeleton=skeleton.with_links(self.link_rotations[:, joints], self.offsets[:, joints]),
            keyed=self.keyed[:, joints],
            radii=np.asarray(self.radii)[joints],
            ends=self.link_ends[:, joints],
            stretches=None if self.stretches is None else self.stretches[:, joints],
        )
