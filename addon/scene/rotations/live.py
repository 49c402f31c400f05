"""How near lock the current pose is. Panels and overlays call this on every redraw."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats, Ints
from ...core.rotation import euler, gimbal, modes
from .. import posing, versions
from .tracks import present_values

# By the number of a rotation mode, where Blender counts its Euler orders from 1.
_MIDDLE_AXES = np.array([0, *map(gimbal.middle_axis, euler.ORDERS)])


def margin(owner: Any) -> float | None:
    """Radians left before lock. None for what cannot lock, such as a quaternion or a hinge."""
    mode = owner.rotation_mode
    if mode not in euler.ORDERS or _is_hinge(owner):
        return None
    return float(gimbal.angle_margins(owner.rotation_euler[gimbal.middle_axis(mode)]))


def order_margins(owner: Any) -> tuple[dict[str, float], str]:
    """The margin that each Euler order would have in this pose, and the best of them."""
    mode = owner.rotation_mode
    found = gimbal.margins(modes.to_quaternion(present_values(owner), mode)[None])
    return dict(zip(euler.ORDERS, found.tolist(), strict=True)), gimbal.best_mode(found, mode)


def ring_axes(owner: Any) -> tuple[Floats, Floats]:
    """Where an Euler rotation is in the world, and the axes of its three angles there, as rows."""
    is_bone = isinstance(owner, bpy.types.PoseBone)
    in_world = owner.id_data.convert_space(
        pose_bone=owner if is_bone else None,
        matrix=owner.matrix_basis,
        from_space="LOCAL",
        to_space="WORLD",
    )
    unscaled = np.array(in_world.to_3x3().normalized()) * np.sign(owner.scale[:])
    to_world = np.array(owner.rotation_euler.to_matrix()) @ unscaled.T
    axes = gimbal.ring_axes(present_values(owner), owner.rotation_mode) @ to_world
    position = (
        owner.id_data.matrix_world @ owner.head if is_bone else owner.matrix_world.translation
    )
    return np.array(position), axes


def bones_at_risk(obj: Any) -> tuple[Ints, Floats, Floats]:
    """The visible bones within `gimbal.CAUTION` of lock: index, margin and head in the world."""
    bones = obj.pose.bones
    numbers = np.empty(len(bones), dtype=np.int32)
    bones.foreach_get("rotation_mode", numbers)
    angles = posing.read_property(obj, "rotation_euler", 3)
    margins = gimbal.angle_margins(angles[np.arange(len(angles)), _MIDDLE_AXES[numbers]])
    rows = np.flatnonzero((numbers > 0) & (margins < gimbal.CAUTION))
    every_bone = bones.values() if len(rows) else []
    near = [every_bone[row] for row in rows.tolist()]
    shown = np.array([versions.is_visible(bone) and not _is_hinge(bone) for bone in near], bool)
    heads = np.array([bone.head[:] for bone in near]).reshape(-1, 3)[shown]
    world = np.array(obj.matrix_world)
    return rows[shown], margins[rows[shown]], heads @ world[:3, :3].T + world[:3, 3]


def _is_hinge(owner: Any) -> bool:
    return sum(owner.lock_rotation[:]) > 1
