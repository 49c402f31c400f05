"""Which frames a job covers."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..errors import PosewrightError
from . import actions, capacity

FrameRange = tuple[int, int]
"""The first and the last frame, both included."""

_KEY_TIME_NOISE = 1e-3


def scene_of(obj: bpy.types.Object) -> bpy.types.Scene:
    current: Any = bpy.context.scene
    scenes: Any = obj.users_scene
    return current if current in scenes or not scenes else scenes[0]


def frame_rate(obj: bpy.types.Object) -> float:
    render = scene_of(obj).render
    return render.fps / render.fps_base


def animation_range(obj: bpy.types.Object, others: Iterable[bpy.types.Object] = ()) -> FrameRange:
    """The scene frames over which `obj` or any of `others` is keyed; if none is, the scene's."""
    strip = actions.tweaked_strip(obj)
    spans = (
        [(strip.frame_start, strip.frame_end)]
        if strip
        else [span for member in (obj, *others) for span in _keyed_spans(member)]
    )
    if not spans or min(span[0] for span in spans) == max(span[1] for span in spans):
        scene = scene_of(obj)
        return scene.frame_start, scene.frame_end
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    return math.floor(first + _KEY_TIME_NOISE), math.ceil(last - _KEY_TIME_NOISE)


def _keyed_spans(obj: bpy.types.Object) -> list[tuple[float, float]]:
    spans = [(s.frame_start, s.frame_end) for s in actions.playing_strips(obj) if not s.mute]
    clip = actions.active_clip(obj)
    if clip and actions.tweaked_strip(obj) is None and (keys := clip.key_range()):
        spans.append(keys)
    return spans


def frames_of(obj: bpy.types.Object, frames: FrameRange | None = None) -> Floats:
    """Every whole frame of `frames`, or else of the object's whole animation."""
    first, last = animation_range(obj) if frames is None else frames
    if not (math.isfinite(first) and math.isfinite(last) and first <= last):
        raise PosewrightError(
            f"The frame range {first} to {last} is empty. Give the first frame, then the last."
        )
    first, last = math.floor(first), math.ceil(last)
    capacity.check_size(obj.name, last - first + 1)
    return np.arange(first, last + 1, dtype=np.float64)


def to_action_time(obj: bpy.types.Object, frames: Floats) -> Floats:
    """Where scene frames fall in the active action. They differ only in tweak mode."""
    animation = obj.animation_data
    if animation is None or not animation.use_tweak_mode:
        return frames
    return np.array([animation.nla_tweak_strip_time_to_scene(f, invert=True) for f in frames])
