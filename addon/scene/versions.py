"""Every difference between the supported versions of Blender."""

from typing import Any

import bpy

HAS_SLOTS = bpy.app.version >= (4, 4)
"""Whether one action can animate several objects, each through a slot."""

_POSE_OWNS_SELECTION = bpy.app.version >= (5, 0)


def slots_of(action: Any) -> list[Any]:
    """The slots of an action that can animate an object; a lone None before there were slots."""
    if not HAS_SLOTS:
        return [None] if action.id_root in {"OBJECT", ""} else []
    return [slot for slot in action.slots if slot.target_id_type in {"OBJECT", "UNSPECIFIED"}]


def assigned_slot(user: Any) -> Any:
    """The slot that animation data, an NLA strip or an Action constraint plays."""
    return user.action_slot if HAS_SLOTS else None


def assign_action(user: Any, action: Any, slot: Any) -> None:
    """Make animation data, an NLA strip or an Action constraint play `slot` of `action`."""
    user.action = action
    if HAS_SLOTS and action is not None:
        user.action_slot = slot


def new_slot(action: Any, name: str) -> Any:
    return action.slots.new("OBJECT", name) if HAS_SLOTS else None


def same_slot(action: Any, slot: Any) -> Any:
    """The counterpart of `slot` in `action`, a copy of the action that it belongs to."""
    return None if slot is None else action.slots[slot.identifier]


def curve_container(action: Any, slot: Any, *, create: bool = False) -> Any:
    """What holds the `fcurves` and `groups` of a slot; None if it has none and not `create`."""
    if not HAS_SLOTS:
        return action
    if slot is None or not (create or (action.layers and action.layers[0].strips)):
        return None
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=create)


def is_muted(curve: Any) -> bool:
    """Whether playback skips a curve. Layered actions ignore the mute of a group."""
    return bool(curve.mute or (not HAS_SLOTS and curve.group and curve.group.mute))


def is_selected(bone: Any) -> bool:
    return bool((bone if _POSE_OWNS_SELECTION else bone.bone).select)


def set_selected(bone: Any, selected: bool) -> None:
    (bone if _POSE_OWNS_SELECTION else bone.bone).select = selected


def is_visible(bone: Any) -> bool:
    """Whether a pose bone shows in Pose Mode."""
    collections = bone.bone.collections
    return not (bone if _POSE_OWNS_SELECTION else bone.bone).hide and (
        not collections or any(collection.is_visible_effectively for collection in collections)
    )
