"""The action that plays above an object's NLA strips, even while another is active in its place."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from . import actions
from .actions import Clip


class TopLayer(NamedTuple):
    clip: Clip | None
    blend: str
    influence: float


_displaced: dict[int, TopLayer] = {}


def top_layer(obj: Any) -> TopLayer:
    if obj.session_uid in _displaced:
        return _displaced[obj.session_uid]
    animation = obj.animation_data
    clip = set_aside(obj) if animation.use_tweak_mode else actions.clip_of(animation)
    return TopLayer(clip, animation.action_blend_type, animation.action_influence)


@contextlib.contextmanager
def remembering_top_layer(obj: Any) -> Iterator[None]:
    """Keep `top_layer` as it is now, while a strip's clip is made active to be worked on alone."""
    before = dict(_displaced)
    _displaced[obj.session_uid] = top_layer(obj)
    try:
        yield
    finally:
        _displaced.clear()
        _displaced.update(before)


def set_aside(obj: bpy.types.Object) -> Clip | None:
    """In tweak mode, the clip that becomes the active one again afterwards."""
    animation: Any = obj.animation_data
    action = animation and animation.action_tweak_storage
    for clip in actions.clips_in(action) if action else ():
        if clip.slot is None or clip.slot.handle == animation.action_slot_handle_tweak_storage:
            return clip
    return None
