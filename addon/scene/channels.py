"""The transform channels of an owner: a pose bone, or an object itself."""

import fnmatch
import re
from collections.abc import Iterable
from typing import TypeAlias

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.rotation import euler, quaternion
from ..errors import PosewrightError

Owner: TypeAlias = bpy.types.Object | bpy.types.PoseBone

ROTATION_PROPERTIES = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
TRANSFORM_PROPERTIES = ("location", *ROTATION_PROPERTIES, "scale")
OBJECT_GROUP = "Object Transforms"

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)', re.DOTALL)
_HALF_TURN_ABOUT_X = np.array([0.0, 1.0, 0.0, 0.0])


def data_path(owner: Owner, prop: str) -> str:
    return owner.path_from_id(prop)


def split_path(path: str) -> tuple[str | None, str]:
    """The bone that a data path names (None for the object), and the rest of the path."""
    match = _BONE_PATH.fullmatch(path)
    return (bpy.utils.unescape_identifier(match[1]), match[2]) if match else (None, path)


def group_name(owner: Owner) -> str:
    """The group in which Blender files the owner's transform curves."""
    return owner.name if isinstance(owner, bpy.types.PoseBone) else OBJECT_GROUP


def rotation_property(mode: str) -> str:
    """The one rotation channel that counts in a rotation mode."""
    return f"rotation_{'euler' if mode in euler.ORDERS else mode.lower()}"


def to_quaternions(values: Floats, mode: str) -> Floats:
    """Unit quaternions for values of a rotation channel, read as Blender reads them."""
    if mode == "QUATERNION":
        return _unit_or(values, _HALF_TURN_ABOUT_X)
    if mode == "AXIS_ANGLE":
        return quaternion.from_rotvec(_unit_or(values[..., 1:], 0.0) * values[..., :1])
    return euler.to_quaternion(values, mode)


def from_quaternions(track: Floats, mode: str, near: Floats) -> Floats:
    """Channel values for rotations (frames, ..., 4): continuous, and starting next to `near`."""
    if mode in euler.ORDERS:
        return euler.track(track, mode, near=near)
    start = near if mode == "QUATERNION" else to_quaternions(near, mode)
    track = quaternion.continuous(np.concatenate([start[None], track]))[1:]
    return track if mode == "QUATERNION" else _axis_angle_track(track, near)


def _axis_angle_track(track: Floats, near: Floats) -> Floats:
    # A turn through zero must change the angle's sign, since a flipped axis interpolates badly.
    vectors = np.concatenate([near[None, ..., 1:], track[..., 1:]])
    frames = np.arange(len(vectors)).reshape(-1, *[1] * (vectors.ndim - 1))
    has_axis = np.linalg.norm(vectors, axis=-1, keepdims=True) > 1e-9
    last_with_axis = np.maximum.accumulate(np.where(has_axis, frames, 0), axis=0)
    axes = _unit_or(np.take_along_axis(vectors, last_with_axis, axis=0), np.array([0.0, 1.0, 0.0]))
    reversed_ = np.sum(axes[1:] * axes[:-1], axis=-1, keepdims=True) < 0
    axes = axes[1:] * np.cumprod(np.where(reversed_, -1.0, 1.0), axis=0)
    half = np.arctan2(np.sum(track[..., 1:] * axes, axis=-1, keepdims=True), track[..., :1])
    angles = np.unwrap(np.concatenate([near[None, ..., :1], 2 * half]), axis=0)[1:]
    return np.concatenate([angles, axes], axis=-1)


def _unit_or(vectors: Floats, fallback: Floats | float) -> Floats:
    length = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    if length.all():
        return vectors / length
    return np.where(length == 0, fallback, vectors / np.where(length == 0, 1.0, length))


def pose_bones(obj: bpy.types.Object) -> list[bpy.types.PoseBone]:
    """The bones of an armature; none for any other object."""
    return list(obj.pose.bones) if obj.pose else []


def pose_bone(obj: bpy.types.Object, name: str) -> bpy.types.PoseBone:
    bone = obj.pose.bones.get(name) if obj.pose else None
    if bone is None:
        raise _no_such_bone(obj, name)
    return bone


def choose_bones(obj: bpy.types.Object, patterns: str | Iterable[str]) -> list[bpy.types.PoseBone]:
    """The bones with these names or matching these globs, in the order asked for."""
    bones = {bone.name: bone for bone in pose_bones(obj)}
    chosen: dict[str, bpy.types.PoseBone] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        # A name comes first: brackets in a bone's name are text.
        names = (
            [pattern]
            if pattern in bones
            else [name for name in bones if fnmatch.fnmatchcase(name, pattern)]
        )
        if not names:
            raise _no_such_bone(obj, pattern)
        chosen |= {name: bones[name] for name in names}
    return list(chosen.values())


def _no_such_bone(obj: bpy.types.Object, name: str) -> PosewrightError:
    import difflib

    names = {bone.name.casefold(): bone.name for bone in pose_bones(obj)}
    close = difflib.get_close_matches(name.casefold(), names, n=3)
    hint = " or ".join(f"'{names[match]}'" for match in close)
    remedy = f"Did you mean {hint}?" if hint else "Check the name in the Outliner."
    return PosewrightError(f"'{obj.name}' has no bone '{name}'. {remedy}")
