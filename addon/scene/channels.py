"""The transform channels of an owner: a pose bone, or an object itself."""

import difflib
import fnmatch
import re
from collections.abc import Iterable
from typing import TypeAlias

import bpy

from ..core.rotation import euler
from ..errors import PosewrightError

Owner: TypeAlias = bpy.types.Object | bpy.types.PoseBone

ROTATION_PROPERTIES = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
TRANSFORM_PROPERTIES = ("location", *ROTATION_PROPERTIES, "scale")
OBJECT_GROUP = "Object Transforms"

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)', re.DOTALL)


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
    names = {bone.name.casefold(): bone.name for bone in pose_bones(obj)}
    close = difflib.get_close_matches(name.casefold(), names, n=3)
    hint = " or ".join(f"'{names[match]}'" for match in close)
    remedy = f"Did you mean {hint}?" if hint else "Check the name in the Outliner."
    return PosewrightError(f"'{obj.name}' has no bone '{name}'. {remedy}")
