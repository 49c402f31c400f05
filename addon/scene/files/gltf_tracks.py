"""Lays takes out for Blender's glTF exporter, which makes an animation of same-named NLA tracks.

It works on copies of the actions, and leaves the scene as it was.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .. import actions, channels, curves
from ..actions import Clip
from . import takes, temporary

_STEPPED, _LINEAR = ({curves.INTERPOLATION[name]} for name in ("CONSTANT", "LINEAR"))


@contextlib.contextmanager
def from_takes(found: list[takes.Take], *, sampled: bool) -> Iterator[None]:
    """`sampled` says whether the exporter will play each clip, or write its keys as they are."""
    with contextlib.ExitStack() as undo:
        copies = [_copy(take, index, undo) for index, take in enumerate(found)]
        cast: dict[Any, Clip | None] = dict.fromkeys(takes.animated_data())
        for take, copy in zip(found, copies, strict=True):
            for owner, clip in copy.clips.items():
                if not sampled:
                    _make_linear(clip)
                    continue
                others = [other.clips[owner] for other in found if owner in other.clips]
                _hold_unkeyed(owner, clip, others)
                if actions.active_clip(owner) == take.clips[owner]:
                    cast[owner] = clip  # Constraints may follow it.
        undo.enter_context(takes.playing(cast))
        for owner in cast:
            _set_tracks_aside(owner, undo)
        for copy in copies:
            for owner, clip in copy.clips.items():
                track = takes.stash(owner, clip, copy.name)
                undo.callback(owner.animation_data.nla_tracks.remove, track)
        yield


def _copy(take: takes.Take, index: int, undo: contextlib.ExitStack) -> takes.Take:
    frames = take.frames()
    copy = takes.Take(take.name)
    for owner, clip in take.clips.items():
        # The exporter sorts animations by the names of their actions.
        copy.clips[owner] = clip.copy(f"{index:06}")
        action: Any = copy.clips[owner].action
        undo.callback(bpy.data.actions.remove, action)
        action.use_frame_range = True  # Or it would cut off a last key between two frames.
        action.frame_range = frames
    return copy


def _set_tracks_aside(owner: Any, undo: contextlib.ExitStack) -> None:
    for index, track in enumerate(owner.animation_data.nla_tracks):
        undo.enter_context(temporary.setting(track, name=f"Unwritten {index}"))
    for strip in actions.nla_strips(owner):
        undo.enter_context(temporary.setting(strip, mute=True))


def _hold_unkeyed(owner: Any, clip: Clip, others: list[Clip]) -> None:
    """Key at its present value what only other clips key, or their last pose would linger."""
    keyed = {key for other in others for key in other.playing_curves()}
    start = np.array([clip.action.frame_start])
    for path, index in keyed - clip.playing_curves().keys():
        with contextlib.suppress(ValueError):  # The curve's bone may be gone.
            value = np.ravel(owner.path_resolve(path))[index : index + 1]
            curves.write_keys(clip.ensure(path, index, None), curves.Keys.at(start, value))


def _make_linear(clip: Clip) -> None:
    """Sample the channels that glTF would play differently. The others keep their very keys."""
    by_path: dict[str, list[bpy.types.FCurve]] = {}
    for (path, _), curve in clip.playing_curves().items():
        by_path.setdefault(path, []).append(curve)
    for path, channel in by_path.items():
        kinds = {
            int(kind)
            for one in channel
            for kind in np.unique(curves.read_field(one, "interpolation"))
        }
        keyed = [curves.read_field(curve, "co")[:, 0] for curve in channel]
        is_angles = channels.split_path(path)[1] in ("rotation_euler", "rotation_axis_angle")
        is_plain = kinds == _STEPPED or (kinds == _LINEAR and not is_angles)
        if is_plain and all(np.array_equal(keyed[0], frames) for frames in keyed):
            continue
        ends = np.concatenate(keyed)
        whole = np.arange(np.ceil(ends.min()), ends.max())
        frames = np.union1d(ends, [] if kinds == _STEPPED else whole)
        kind = "CONSTANT" if kinds == _STEPPED else "LINEAR"
        for curve in channel:
            curves.write_keys(curve, curves.Keys.at(frames, curves.sample(curve, frames), kind))
