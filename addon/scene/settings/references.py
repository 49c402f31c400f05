"""A stored reference to an object or a bone, which survives renaming either."""

import os
from typing import Any

import bpy
from bpy.props import PointerProperty, StringProperty

from .overrides import OVERRIDABLE


def _bones(reference: Any) -> Any:
    pose = (reference.object or reference.id_data).pose
    return pose.bones if pose else {}


def _get_bone(reference: Any) -> str:
    name, token, bones = reference.last_name, reference.token, _bones(reference)
    if not token or (name in bones and bones[name].posewright_token == token):
        return name
    return next((bone.name for bone in bones if bone.posewright_token == token), name)


def _set_bone(reference: Any, name: str) -> None:
    bone = _bones(reference).get(name)
    if bone is not None and not bone.posewright_token:
        bone.posewright_token = os.urandom(8).hex()
    reference.last_name = name
    reference.token = "" if bone is None else bone.posewright_token


class PosewrightReference(bpy.types.PropertyGroup):
    """Blender does not rename bones in an add-on's strings, so the bone is marked with a token.

    With no `object`, `bone` is a bone of the object that holds the reference.
    """

    object: PointerProperty(name="Object", type=bpy.types.Object, override=OVERRIDABLE)
    bone: StringProperty(
        name="Bone", get=_get_bone, set=_set_bone, options=set(), override=OVERRIDABLE
    )
    last_name: StringProperty(options={"HIDDEN"}, override=OVERRIDABLE)
    token: StringProperty(options={"HIDDEN"}, override=OVERRIDABLE)


CLASSES = (PosewrightReference,)
BONE_PROPERTIES = {"posewright_token": StringProperty(options={"HIDDEN"}, override=OVERRIDABLE)}
