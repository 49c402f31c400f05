"""Bones of a rig as a core skeleton, and a solved pose back as channel values.

Whatever lies between two joints (constraints, mechanism bones, scale) is taken from the sampled
motion as a rigid link on each frame.
"""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import ik, transforms
from ..core.arrays import Floats
from ..core.rotation import quaternion
from . import channels, constraints, joints
from .lineage import Lineage
from .motion import Changes, Motion
from .rig import Rig, read_rig


@dataclass(frozen=True, eq=False)
class ChainPlan:
    """Which bones take part. Sample `rig` without the `ignored` constraints, then `place` it."""

    rig: Rig
    ignored: constraints.Ignored
    skeleton: ik.Skeleton
    """Joints are named after their bones. It has limits, and no place yet."""

    def place(self, motion: Motion) -> "Chains":
        return Chains(self.skeleton, motion)


def plan_chains(
    lineage: Lineage,
    turning: Iterable[str | ik.Joint],
    carried: Iterable[str] = (),
    *,
    movable: Iterable[str] = (),
    watched: Iterable[str] = (),
) -> ChainPlan:
    """A skeleton of the `turning` bones, each with its own limits unless given as a joint.

    `carried` bones ride along as fixed joints, to bear goals. `watched` ones are only sampled.
    """
    obj, movable = lineage.obj, set(movable)
    members = {name: ik.Joint(name, axes="") for name in carried}
    free = [
        joint
        if isinstance(joint, ik.Joint)
        else joints.read_joint(channels.pose_bone(obj, joint), movable=joint in movable)
        for joint in turning
    ]
    members |= {joint.name: joint for joint in free}
    lines = {name: lineage.line(name) for name in members}
    ordered: dict[str, ik.Joint] = {}
    for name in members:
        parent = None
        for bone in reversed(lines[name]):
            if bone in members:
                ordered.setdefault(bone, dataclasses.replace(members[bone], parent=parent))
                parent = bone
    limits = joints.limit_constraints(obj, [joint.name for joint in free if joint.turns])
    return ChainPlan(
        read_rig(obj, [*ordered, *watched]),
        {*lineage.ignored, *limits},
        ik.Skeleton(ordered.values()),
    )


class Chains:
    """A skeleton laid on a motion, in the world. Arrays are (frames, joints, ...)."""

    def __init__(self, skeleton: ik.Skeleton, motion: Motion, warp: Floats | None = None) -> None:
        """`warp` (frames, joints, 4, 4) lays it in another space than the world."""
        rig = motion.rig
        self.motion = motion
        self._bones = bones = [rig.index[name] for name in skeleton.names]
        motion.require_volume(bones)
        self.matrices: Floats = motion.to_world[:, None] @ motion.matrices[:, bones]
        """The bones' matrices, scale and all."""
        if warp is not None:
            self.matrices = warp @ self.matrices
        self.heads = self.matrices[..., :3, 3]
        self.rotations = _rotations(self.matrices, motion.scales[:, bones])
        """The bones' orientations, as the core sees them."""

        turns = motion.rotations[:, bones]
        self._unturned = quaternion.multiply(self.rotations, quaternion.conjugate(turns))
        self._hinged = [
            joint
            for joint, bone in enumerate(bones)
            if skeleton.joints[joint].turns
            and skeleton.parents[joint] >= 0
            and not rig.inheritance[bone].use_inherit_rotation
        ]
        unturned = self._unturned.copy()
        for joint in self._hinged:
            unturned[:, joint] = self._as_if_inheriting(bones[joint])
            inverse = quaternion.conjugate(unturned[:, joint])
            turns[:, joint] = quaternion.multiply(inverse, self.rotations[:, joint])

        self.start = ik.Pose(turns)
        """The pose that the motion has."""
        self.skeleton = self._linked(skeleton, unturned)

    def pose_with(self, other: "Chains") -> ik.Pose:
        """The pose that the channels of `other`, these bones on another motion, make here."""
        if other is self:
            return self.start
        moved = np.zeros(self.heads.shape)
        for joint, to_location in self._to_location.items():
            bone = self._bones[joint]
            shift = other.motion.locations[:, bone] - self.motion.locations[:, bone]
            moved[:, joint] = transforms.turn(np.linalg.inv(to_location), shift)
        return ik.Pose(other.start.rotations, moved)

    @property
    def tails(self) -> Floats:
        lengths = self.motion.rig.lengths[self._bones, None]
        return self.heads + self.matrices[..., :3, 1] * lengths

    def changes(self, pose: ik.Pose) -> Changes:
        """Channel values that give `pose`, for every joint that may turn or move."""
        rotations = pose.rotations
        if self._hinged:
            rotations = rotations.copy()
            rotations[:, self._hinged] = quaternion.multiply(
                quaternion.conjugate(self._unturned[:, self._hinged]),
                ik.forward(self.skeleton, pose).rotations[:, self._hinged],
            )
        changes = Changes()
        for index, joint in enumerate(self.skeleton.joints):
            if joint.turns:
                changes.rotations[joint.name] = rotations[:, index]
            if joint.movable:
                shift = transforms.turn(self._to_location[index], pose.translations[:, index])
                changes.locations[joint.name] = self.motion.locations[:, self._bones[index]] + shift
        return changes

    def unturned_axes(self, joint: int) -> Floats:
        """The space in which a joint turns, scale and all, (frames, 3, 3)."""
        bone = self._bones[joint]
        turned = self.matrices[:, joint, :3, :3] / self.motion.scales[:, bone, None, :]
        return turned @ quaternion.to_matrix(self.motion.rotations[:, bone]).swapaxes(1, 2)

    @cached_property
    def _to_location(self) -> dict[int, Floats]:
        """For each movable joint, the map from the core's translation to the location channel."""
        motion, rig, maps = self.motion, self.motion.rig, {}
        for index, bone in enumerate(self._bones):
            if not self.skeleton.joints[index].movable:
                continue
            options = rig.inheritance[bone]
            if options == transforms.Inheritance():
                space = self.unturned_axes(index)
            else:
                parent = rig.parents[bone]
                above = motion.world(rig.names[parent]) if parent >= 0 else motion.to_world
                local = rig.offsets[bone] if options.use_local_location else np.eye(4)
                space = (above @ local)[:, :3, :3]
            maps[index] = np.linalg.inv(space) @ quaternion.to_matrix(self._unturned[:, index])
        return maps

    def _as_if_inheriting(self, bone: int) -> Floats:
        """Like Blender's IK, solve a bone that ignores its parent's rotation as if it followed."""
        rig = self.motion.rig
        parent = rig.parents[bone]
        if parent < 0:
            return self._unturned[:, self._bones.index(bone)]
        above = _rotations(self.motion.world(rig.names[parent]), self.motion.scales[:, parent])
        return quaternion.multiply(above, quaternion.from_matrix(rig.offsets[bone, :3, :3]))

    def _linked(self, skeleton: ik.Skeleton, unturned: Floats) -> ik.Skeleton:
        children = [joint for joint, parent in enumerate(skeleton.parents) if parent >= 0]
        parents = [skeleton.parents[joint] for joint in children]
        into_parent = quaternion.conjugate(self.rotations[:, parents])
        offsets = self.heads.copy()
        offsets[:, children] = quaternion.rotate(
            into_parent, self.heads[:, children] - self.heads[:, parents]
        )
        unturned[:, children] = quaternion.multiply(into_parent, unturned[:, children])
        # On a mirrored bone the tail lies along -Y of the core's frame, so lengths have a sign.
        linear, scales = self.matrices[..., :3, :3], self.motion.scales[:, self._bones]
        sign = np.sign(transforms.determinant(linear) * scales[..., 0] * scales[..., 2])
        lengths = transforms.sizes(linear)[..., 1] * self.motion.rig.lengths[self._bones] * sign
        return skeleton.with_links(unturned, offsets, lengths)


def orientations(matrices: Floats) -> Floats:
    """The quaternions of world matrices, to use as orientation targets."""
    return quaternion.from_matrix(transforms.rotation_part(matrices[..., :3, :3]))


def _rotations(matrices: Floats, own_scales: Floats) -> Floats:
    return orientations(matrices[..., :3, :3] * np.sign(own_scales)[..., None, :])
