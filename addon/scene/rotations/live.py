"""How near lock the current pose is. Panels and overlays call this on every redraw."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.rotation import euler, gimbal, modes
from .. import posing
from .tracks import present_values

# By the number of a rotation mode, where Blender counts its Euler orders from 1.
_MIDDLE_AXES = np.array([0, *map(gimbal.middle_axis, euler.ORDERS)])


def margin(owner: Any) -> float | None:
    """Radians left before lock. None for what cannot lock, such as a quaternion or a hinge."""
    mode = owner.rotation_mode
    if mode not in euler.ORDERS or _are_hinges(owner.lock_rotation):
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


def bones_at_risk(obj: Any, among: set[Any]) -> tuple[Floats, Floats]:
    """The margin and the head in the world of those bones within `gimbal.CAUTION` of lock."""
    bones = obj.pose.bones
    numbers = np.empty(len(bones), dtype=np.int32)
    bones.foreach_get("rotation_mode", numbers)
    angles = posing.read_property(obj, "rotation_euler", 3)
    margins = gimbal.angle_margins(angles[np.arange(len(angles)), _MIDDLE_AXES[numbers]])
    locks = np.empty((len(bones), 3), dtype=bool)
    bones.foreach_get("lock_rotation", locks.ravel())
    chosen = np.array([bone in among for bone in bones.values()], dtype=bool)
    rows = chosen & (numbers > 0) & (margins < gimbal.CAUTION) & ~_are_hinges(locks)
    heads, world = posing.read_property(obj, "head", 3)[rows], np.array(obj.matrix_world)
    return margins[rows], heads @ world[:3, :3].T + world[:3, 3]


def _are_hinges(locks: Any) -> Bools:
    return np.sum(locks, axis=-1) > 1
