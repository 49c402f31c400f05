"""How a pose bone may turn: all the kinds of limit that a rig holds, read into a core joint."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core import ik
from ..core.ik.joints import Range
from ..core.rotation import euler, quaternion
from ..errors import PosewrightError
from . import channels, settings


def read_joint(bone: Any, *, movable: bool = False) -> ik.Joint:
    """The bone's freedoms and limits. Where it sits is left to `chains`."""
    settings.register()
    own = bone.posewright_range
    limits = {axis: _axis_limit(bone, axis) for axis in "XYZ"}
    free = "".join(axis for axis, limit in limits.items() if limit != (0.0, 0.0))
    frame = euler.to_quaternion(own.axes[:], "XYZ") if any(own.use) else quaternion.IDENTITY
    hinge = None
    if len(free) == 1 and any(own.use):
        direction = quaternion.rotate(frame, np.eye(3)["XYZ".index(free)])
        hinge = ik.Hinge(direction, limits[free], keep=own.keep_off_axis)
    preferred = quaternion.to_rotvec(euler.to_quaternion(own.preferred[:], "XYZ"))
    return ik.Joint(
        bone.name,
        axes=free,
        limit_x=limits["X"] if "X" in free else None,
        limit_y=limits["Y"] if "Y" in free else None,
        limit_z=limits["Z"] if "Z" in free else None,
        limit_axes=frame,
        hinge=hinge,
        euler=_euler_limits(bone),
        stiffness=(bone.ik_stiffness_x, bone.ik_stiffness_y, bone.ik_stiffness_z),
        preferred=preferred if preferred.any() else None,
        movable=movable and not bone.bone.use_connect and not all(bone.lock_location),
        move_stiffness=[float(locked) for locked in bone.lock_location],
    )


def is_joint_limit(constraint: Any) -> bool:
    """Whether this is a Limit Rotation that the solver keeps to, so that it never has to act."""
    return bool(
        constraint.type == "LIMIT_ROTATION"
        and constraint.owner_space == "LOCAL"
        and constraint.enabled
        and constraint.influence == 1.0
    )


def limit_constraints(obj: Any, bones: Iterable[str]) -> set[tuple[str, str]]:
    """The joint limits among these bones' constraints, to be ignored while the bones are solved."""
    owners = [channels.pose_bone(obj, name) for name in bones]
    return {
        (bone.name, constraint.name)
        for bone in owners
        # After another constraint, a limit acts on more than the bone's own channels.
        if all(is_joint_limit(c) or c.type == "IK" for c in bone.constraints if c.enabled)
        for constraint in bone.constraints
        if is_joint_limit(constraint)
    }


def _axis_limit(bone: Any, axis: str) -> Range | None:
    """Zero to zero if the axis is locked."""
    own, index, letter = bone.posewright_range, "XYZ".index(axis), axis.lower()
    if own.use[index]:
        if own.min[index] > own.max[index]:
            raise PosewrightError(
                f"The {axis} range of bone '{bone.name}' has its minimum above its maximum. "
                "Swap them in the Limits panel."
            )
        return own.min[index], own.max[index]
    if getattr(bone, f"lock_ik_{letter}"):
        return 0.0, 0.0
    if getattr(bone, f"use_ik_limit_{letter}"):
        return getattr(bone, f"ik_min_{letter}"), getattr(bone, f"ik_max_{letter}")
    return None


def _euler_limits(bone: Any) -> ik.EulerLimits | None:
    held = "".join(axis for axis, locked in zip("XYZ", bone.lock_rotation, strict=True) if locked)
    limiting = [constraint for constraint in bone.constraints if is_joint_limit(constraint)]
    ranges = {letter: _common_range(limiting, letter) for letter in "xyz"}
    is_limited = any(ranges.values())
    if not (held or is_limited):
        return None
    order = bone.rotation_mode if bone.rotation_mode in euler.ORDERS else "XYZ"
    if is_limited and limiting[-1].euler_order != "AUTO":
        order = limiting[-1].euler_order
    elif not is_limited and bone.rotation_mode not in euler.ORDERS:
        # A quaternion has no order, and with a locked axis in the middle it has no gimbal lock.
        order = next(order for order in euler.ORDERS if order[1] in held)
    return ik.EulerLimits(order, ranges["x"], ranges["y"], ranges["z"], held)


def _common_range(limiting: list[Any], letter: str) -> Range | None:
    used = [c for c in limiting if getattr(c, f"use_limit_{letter}")]
    if not used:
        return None
    lower = max(getattr(c, f"min_{letter}") for c in used)
    upper = max(lower, min(getattr(c, f"max_{letter}") for c in used))
    turns = math.tau * round((lower + upper) / 2 / math.tau)
    return None if upper - lower >= math.tau - 1e-6 else (lower - turns, upper - turns)
