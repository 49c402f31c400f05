"""A bone's limits as a shape to draw."""

from typing import Any

import numpy as np

from ...core import ik, transforms
from ...core.arrays import Floats
from ...core.rotation import quaternion
from .. import channels, joints
from ..sampling import Place, world_matrix

_RIM_POINTS = 48

_last_cone: dict[str, Floats | None] = {}


def limit_rim(obj: Any, name: str) -> Floats | None:
    """The edge of where the bone can point: a cone's rim or a hinge's arc, in the world (n, 3).

    None if the bone can point anywhere.
    """
    bone: Any = channels.pose_bone(obj, name)
    joint = joints.read_joint(bone)
    hinge = _hinge_of(joint)
    # This runs on every redraw, and finding a cone takes a solve.
    if (key := repr(joint)) not in _last_cone:
        _last_cone.clear()
        _last_cone[key] = _arc(hinge) if hinge else _cone(joint)
    turns = _last_cone[key]
    if turns is None:
        return None
    parent = bone.parent
    rest = np.array(bone.bone.matrix_local)
    if parent:
        rest = np.linalg.inv(np.array(parent.bone.matrix_local)) @ rest
    unturned = world_matrix(Place(obj, parent.name if parent else "")) @ rest
    spokes = quaternion.rotate(turns, np.array([0.0, 0.6 * bone.bone.length, 0.0]))
    return world_matrix(Place(obj, name))[:3, 3] + transforms.turn(unturned[:3, :3], spokes)


def _hinge_of(joint: ik.Joint) -> ik.Hinge | None:
    if joint.hinge is None and joint.axes in {"X", "Z", "XY", "YZ"}:
        letter = joint.axes.replace("Y", "")
        limit = joint.limit_x if letter == "X" else joint.limit_z
        return ik.Hinge(np.eye(3)["XYZ".index(letter)], limit)
    return joint.hinge


def _arc(hinge: ik.Hinge) -> Floats:
    axis = np.array(hinge.axis) / np.linalg.norm(hinge.axis)
    angles = np.linspace(*(hinge.limit or (-np.pi, np.pi)), _RIM_POINTS)
    return quaternion.from_rotvec(angles[:, None] * axis)


def _cone(joint: ik.Joint) -> Floats | None:
    """In each direction, the first swing that the limits stop, where they stop it."""
    if not joint.turns or not (joint.limit_x or joint.limit_z or joint.euler):
        return None
    around = np.linspace(0.0, 2 * np.pi, _RIM_POINTS)
    directions = np.stack([np.cos(around), np.zeros_like(around), np.sin(around)], axis=1)
    angles = np.radians(np.arange(0.0, 180.0, 10.0))
    swings = quaternion.from_rotvec(directions[:, None] * angles[:, None])
    legal = ik.project(ik.Skeleton([joint]), ik.Pose(swings[..., None, :])).rotations[..., 0, :]
    is_outside = quaternion.angle_between(legal, swings) > 1e-6
    first = np.where(is_outside.any(axis=1), is_outside.argmax(axis=1), len(angles) - 1)
    return legal[np.arange(_RIM_POINTS), first] if is_outside.any() else None
