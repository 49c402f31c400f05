"""The keyed poses on either side of the current frame."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from .. import actions, channels, curves, posing, sampling, timing
from . import marks
from .bones import PARTS, property_of, require_usable


@dataclass
class Neighbours:
    """Two keys before the current frame and two after, for each part of each bone.

    Where there is no outer key, the inner one stands in for it. Parts are keyed independently.
    """

    keyed: Bools
    """Which parts, (bones, 3), have a key on both sides."""
    frames: Floats
    """(bones, 3, 4), in scene time."""
    raw: list[list[Floats]]
    """For each of the four keys, the armature's channels as `posing.read_channels` gives them."""


def find_neighbours(obj: bpy.types.Object, bones: list[Any]) -> Neighbours:
    clip = actions.active_clip(obj)
    playing = clip.playing_curves() if clip else {}
    now = timing.scene_of(obj).frame_current_final
    keyed = np.zeros((len(bones), 3), dtype=bool)
    frames = np.zeros((len(bones), 3, 4))
    wanted = []
    for row, bone in enumerate(bones):
        for column, part in enumerate(PARTS):
            prop = property_of(bone, part)
            around = _around(obj, playing, channels.data_path(bone, prop), now)
            if around is not None:
                keyed[row, column], frames[row, column] = True, around
                wanted.append((bone, prop))

    present = posing.read_channels(obj)
    raw = [np.repeat(values[None], 4, axis=0) for values in present]
    rows = {bone.name: row for row, bone in enumerate(channels.pose_bones(obj))}
    sampled = _sample(obj, playing, wanted, frames[keyed])
    for (bone, prop), at, values in zip(wanted, frames[keyed], sampled, strict=True):
        require_usable(bone, prop, at, values)
        raw[channels.TRANSFORM_PROPERTIES.index(prop)][:, rows[bone.name]] = values
    return Neighbours(keyed, frames, [[values[key] for values in raw] for key in range(4)])


def _around(obj: Any, playing: dict[Any, Any], path: str, now: float) -> Floats | None:
    found = [playing[path, index] for index in range(4) if (path, index) in playing]
    if not found:
        return None
    keys = np.concatenate([marks.animator_frames(curve) for curve in found])
    if obj.animation_data.use_tweak_mode:
        keys = np.array([obj.animation_data.nla_tweak_strip_time_to_scene(key) for key in keys])
    keys = np.unique(keys)
    before, after = keys[keys < now - curves.SAME_FRAME], keys[keys > now + curves.SAME_FRAME]
    if not (len(before) and len(after)):
        return None
    return np.array([before[-2:][0], before[-1], after[0], after[:2][-1]])


def _sample(
    obj: bpy.types.Object, playing: dict[Any, Any], wanted: list[tuple[Any, str]], frames: Floats
) -> list[Floats]:
    if not wanted or not actions.is_layered(obj):
        return [
            curves.sample_channel(playing, bone, prop, at)
            for (bone, prop), at in zip(wanted, frames, strict=True)
        ]
    every = np.unique(frames)
    played = sampling.sample_channels(obj, [(bone.name, prop) for bone, prop in wanted], every)
    return [values[np.searchsorted(every, at)] for values, at in zip(played, frames, strict=True)]
