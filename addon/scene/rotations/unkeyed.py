"""Keep a pose that is not keyed yet, which Blender drops whenever a curve changes."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy

from ...core.rotation import modes
from .. import actions, channels, timing
from .tracks import bone_name, owners_of, present_values


@contextlib.contextmanager
def keeping_pose(obj: bpy.types.Object) -> Iterator[None]:
    """Around a change of curves or rotation modes, after which the animation is played anew."""
    view_layer: Any = bpy.context.view_layer
    view_layer.update()
    poses = [
        (
            owner,
            owner.location[:],
            modes.to_quaternion(present_values(owner), owner.rotation_mode),
            owner.scale[:],
        )
        for owner in _posed_by_hand(obj)
    ]
    yield
    obj.update_tag(refresh={"OBJECT", "TIME"})
    if poses:
        view_layer.update()
    for owner, location, rotation, scale in poses:
        mode = owner.rotation_mode
        owner.location, owner.scale = location, scale
        values = modes.from_quaternion(rotation, mode, near=present_values(owner))
        setattr(owner, channels.rotation_property(mode), values)


def _posed_by_hand(obj: bpy.types.Object) -> list[Any]:
    """The owners that are not where their curves put them. Under the NLA that may be any."""
    owners = {bone_name(owner): owner for owner in owners_of(obj, None)}
    clip = actions.active_clip(obj)
    if actions.is_layered(obj):
        return list(owners.values())
    frame = timing.scene_of(obj).frame_current_final
    posed = set()
    for (path, index), curve in clip.playing_curves().items() if clip else ():
        bone, prop = channels.split_path(path)
        if bone in owners and prop in channels.TRANSFORM_PROPERTIES:
            values = getattr(owners[bone], prop)
            if index < len(values) and abs(values[index] - curve.evaluate(frame)) > 1e-5:
                posed.add(bone)
    return [owners[bone] for bone in posed]
