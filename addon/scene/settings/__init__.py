"""What Posewright stores in a .blend file, under `Object.posewright` and on the pose bones.

This package loads when the extension is enabled, so it must not import NumPy.
"""

from typing import Any

import bpy
from bpy.props import IntProperty, PointerProperty

from ...errors import PosewrightError
from . import blend, colliders, drag, feet, follow_through, ik, limits, live, references
from .overrides import OVERRIDABLE, make_comparable

FORMAT_VERSION = 1

_AROUND_FILES = (bpy.app.handlers.load_post, bpy.app.handlers.save_pre)


class PosewrightSettings(bpy.types.PropertyGroup):
    format_version: IntProperty(name="Format Version", options=set(), override=OVERRIDABLE)
    ik: PointerProperty(type=ik.PosewrightIk, override=OVERRIDABLE)
    drag: PointerProperty(type=drag.PosewrightDrag, override=OVERRIDABLE)
    blend: PointerProperty(type=blend.PosewrightBlend, override=OVERRIDABLE)
    colliders: PointerProperty(type=colliders.PosewrightColliders, override=OVERRIDABLE)
    feet: PointerProperty(type=feet.PosewrightFeet, override=OVERRIDABLE)
    follow_through: PointerProperty(
        type=follow_through.PosewrightFollowThrough, override=OVERRIDABLE
    )


_MODULES = (references, ik, limits, live, drag, blend, colliders, feet, follow_through)
_CLASSES = (*(cls for module in _MODULES for cls in module.CLASSES), PosewrightSettings)
_BONE_PROPERTIES = {
    name: definition
    for module in _MODULES
    for name, definition in getattr(module, "BONE_PROPERTIES", {}).items()
}


def stored(obj: bpy.types.Object) -> Any:
    """The settings of an object, to read."""
    register()
    settings = obj.posewright  # type: ignore[attr-defined]
    if settings.format_version > FORMAT_VERSION:
        raise PosewrightError(
            f"The settings on '{obj.name}' come from a newer Posewright. Update Posewright."
        )
    return settings


def editable(obj: bpy.types.Object) -> Any:
    """The settings of an object, to change: stamped with the format they are written in."""
    settings = stored(obj)
    if settings.format_version != FORMAT_VERSION:
        settings.format_version = FORMAT_VERSION
        make_comparable(obj, _BONE_PROPERTIES)
    return settings


@bpy.app.handlers.persistent
def _keep_overrides(*_: Any) -> None:
    for obj in bpy.data.objects:
        if obj.override_library and (obj.pose or obj.is_property_set("posewright")):
            make_comparable(obj, _BONE_PROPERTIES)


def register() -> None:
    if hasattr(bpy.types.Object, "posewright"):
        return
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for name, definition in _BONE_PROPERTIES.items():
        setattr(bpy.types.PoseBone, name, definition)
    for handlers in _AROUND_FILES:
        handlers.append(_keep_overrides)
    bpy.types.Object.posewright = PointerProperty(  # type: ignore[attr-defined]
        type=PosewrightSettings, override=OVERRIDABLE
    )


def unregister() -> None:
    if not hasattr(bpy.types.Object, "posewright"):
        return
    for handlers in _AROUND_FILES:
        handlers.remove(_keep_overrides)
    del bpy.types.Object.posewright
    for name in _BONE_PROPERTIES:
        delattr(bpy.types.PoseBone, name)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
