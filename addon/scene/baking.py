"""Writing a key on every frame, so that Blender plays exactly the given channel values."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.rotation import modes
from ..errors import PosewrightError
from . import actions, channels, curves, sampling, scratch, splicing, timing
from .actions import Clip
from .curves import Keys
from .motion import Changes

_KEYS_BEFORE_CLEARING = 32


@dataclass
class _Track:
    """The values that one vector property should play, and how its curves get them."""

    bone: str | None
    prop: str
    path: str
    group: str
    frames: Floats
    values: Floats
    before: Floats
    """What it played on the first frame."""
    is_whole: bool = False
    """Whether it stands for all the curves played, so that their keys and modifiers go."""
    ends_in_step: bool = False


def bake(
    obj: bpy.types.Object,
    frames: Floats,
    changes: Changes,
    label: str,
    *,
    overwrite: bool = False,
    whole: timing.FrameRange | None = None,
) -> Clip:
    """Key `changes` on consecutive scene `frames`, in a copy of the action named after `label`.

    Other channels, and other frames of `whole` (by default the object's animation), play as before.
    """
    actions.require_editable(obj)
    plan = _plan(obj, frames, changes, whole)
    clip = actions.clip_to_write(obj, label, overwrite=overwrite)
    _write(clip, *plan)
    obj.update_tag(refresh={"TIME"})
    return clip


def bake_on_stand_in(copy: bpy.types.Object, frames: Floats, changes: Changes) -> None:
    """Key `changes` on a stand-in that has its own action, to see what they would play."""
    plan = _plan(copy, frames, changes, (int(frames[0]), int(frames[-1])))
    _write(actions.clip_to_write(copy, "", overwrite=True), *plan)


def _plan(
    obj: bpy.types.Object, frames: Floats, changes: Changes, whole: timing.FrameRange | None
) -> tuple[list[_Track], Floats]:
    """All that can fail comes before anything is written."""
    first, last = whole or timing.animation_range(obj)
    guards = np.array([f for f in (frames[0] - 1, frames[-1] + 1) if first <= f <= last])
    tracks = _tracks(obj, frames, changes)
    for track in tracks:
        track.is_whole = _needs_whole_range(obj, track, frames)
    if widened := [track for track in tracks if track.is_whole]:
        if not actions.is_layered(obj):
            scene = timing.scene_of(obj)
            first, last = min(first, scene.frame_start), max(last, scene.frame_end)
        _widen(obj, widened, (min(first, int(frames[0])), max(last, int(frames[-1]))))
    if actions.is_layered(obj):
        _undo_layers(obj, tracks)
    for track in tracks:
        track.frames = timing.to_action_time(obj, track.frames)
    return tracks, timing.to_action_time(obj, guards)


def _tracks(obj: bpy.types.Object, frames: Floats, changes: Changes) -> list[_Track]:
    def owner(bone: str | None) -> channels.Owner:
        return obj if bone is None else channels.pose_bone(obj, bone)

    wanted = {(bone, "location"): values for bone, values in changes.locations.items()}
    for bone, values in changes.rotations.items():
        wanted[bone, channels.rotation_property(owner(bone).rotation_mode)] = values
    wanted |= {(bone, "scale"): values for bone, values in changes.scales.items()}
    ends = sampling.sample_channels(obj, list(wanted), np.array([frames[0], frames[-1] + 1]))
    driven = actions.driven_paths(obj)
    tracks = []
    for ((bone, prop), values), (before, after) in zip(wanted.items(), ends, strict=True):
        holder = owner(bone)
        path = channels.data_path(holder, prop)
        if path in driven:
            raise PosewrightError(
                f"A driver sets the {prop.partition('_')[0]} of '{holder.name}', so keys would "
                "not play. Remove the driver, or leave it out."
            )
        if prop in channels.ROTATION_PROPERTIES and _changes_mode(obj, holder):
            raise PosewrightError(
                f"Keys change the rotation mode of '{holder.name}' over time. "
                "Delete them, so that it has one mode."
            )
        if not np.isfinite(values).all():
            raise PosewrightError(
                f"The result for '{holder.name}' is not a number. Check its keys."
            )
        track = _Track(bone, prop, path, channels.group_name(holder), frames, values, before)
        if prop in channels.ROTATION_PROPERTIES:
            mode = holder.rotation_mode
            onward = np.concatenate([values, modes.to_quaternion(after[None], mode)])
            onward = modes.track(onward, mode, before)
            track.values = onward[:-1]
            # If the next key spells its rotation another way, a slope to it would be a spin.
            track.ends_in_step = bool(np.abs(onward[-1] - after).max() > 0.9)
        tracks.append(track)
    return tracks


def _changes_mode(obj: bpy.types.Object, owner: channels.Owner) -> bool:
    clip = actions.active_clip(obj)
    curve = clip.find(channels.data_path(owner, "rotation_mode")) if clip else None
    return bool(curve and curves.plays(curve) and np.ptp(curves.read_field(curve, "co")[:, 1]))


def _needs_whole_range(obj: bpy.types.Object, track: _Track, frames: Floats) -> bool:
    """Whether keys on `frames` alone would play wrongly there, or change other frames."""
    clip = actions.active_clip(obj)
    times = timing.to_action_time(obj, frames[[0, -1]])
    for index in range(track.values.shape[1]):
        curve = clip.find(track.path, index) if clip else None
        if curve is None or not curves.plays(curve):
            if actions.is_layered(obj):
                return True
        elif modifiers := curves.active_modifiers(curve):
            first, last = curve.range()[:]
            inside = (
                first - curves.SAME_FRAME <= times.min() and times.max() <= last + curves.SAME_FRAME
            )
            if not inside or any(modifier.type != "CYCLES" for modifier in modifiers):
                return True
    return False


def _widen(obj: bpy.types.Object, tracks: list[_Track], whole: timing.FrameRange) -> None:
    frames = timing.frames_of(obj, whole)
    played = sampling.sample_channels(obj, [(track.bone, track.prop) for track in tracks], frames)
    for track, values in zip(tracks, played, strict=True):
        values[np.searchsorted(frames, track.frames)] = track.values
        track.frames, track.values = frames, values


def _undo_layers(obj: bpy.types.Object, tracks: list[_Track]) -> None:
    """Turn what should play into what the action must hold, by letting Blender key a stand-in."""
    animation: Any = obj.animation_data
    if actions.tweaked_strip(obj) is None:
        if solo := [track.name for track in animation.nla_tracks if track.is_solo]:
            raise PosewrightError(
                f"The NLA track '{solo[0]}' of '{obj.name}' is soloed, so new keys would not "
                "play. Switch its star off, or tweak its strip."
            )
        if animation.action_blend_type == "REPLACE" and animation.action_influence == 1:
            return
    with scratch.stand_in(obj, own_action=True) as copy:
        clip = actions.clip_to_write(copy, "", overwrite=True)
        for track in tracks:
            owner = copy if track.bone is None else channels.pose_bone(copy, track.bone)
            # Inserting a key takes time in proportion to those already there.
            for start in range(0, len(track.frames), _KEYS_BEFORE_CLEARING):
                rows = slice(start, start + _KEYS_BEFORE_CLEARING)
                keyed = _as_keyed(clip, owner, track, rows)
                if keyed is None:
                    raise PosewrightError(
                        f"The NLA layers of '{obj.name}' hide keys on '{owner.name}' near frame "
                        f"{track.frames[start]:g}. Give the action some influence there, or mute "
                        "the tracks above it."
                    )
                track.values[rows] = keyed


def _as_keyed(clip: Clip, owner: Any, track: _Track, rows: slice) -> Floats | None:
    fresh = [clip.ensure(track.path, index, None) for index in range(track.values.shape[1])]
    for curve in fresh:
        curve.keyframe_points.clear()
        curve.lock = False
    frames = track.frames[rows]
    for frame, values in zip(frames, track.values[rows], strict=True):
        setattr(owner, track.prop, values)
        try:
            owner.keyframe_insert(track.prop, frame=frame)
        except RuntimeError:
            return None
    if any(len(curve.keyframe_points) != len(frames) for curve in fresh):
        return None
    keyed = np.stack([curves.read_field(curve, "co")[:, 1] for curve in fresh], axis=1)
    times = timing.to_action_time(owner.id_data, frames)
    return keyed if times[0] <= times[-1] else keyed[::-1]


def _write(clip: Clip, tracks: list[_Track], guards: Floats) -> None:
    for track in tracks:
        forward = slice(None, None, 1 if track.frames[0] <= track.frames[-1] else -1)
        for index, values in enumerate(track.values.T):
            curve = clip.ensure(track.path, index, track.group)
            keys = Keys.at(track.frames[forward], values[forward])
            if track.ends_in_step and not track.is_whole:
                keys.interpolation[-1] = curves.INTERPOLATION["CONSTANT"]
            if not curves.plays(curve):
                held = Keys.at(guards, np.full(len(guards), track.before[index]))
                curves.write_keys(curve, keys if track.is_whole else Keys.joined([held, keys]))
                curve.mute = False
            elif track.is_whole:
                for modifier in curve.modifiers:
                    modifier.mute = True
                splicing.splice(curve, keys, guards[:0])
            else:
                splicing.splice(curve, keys, _inside_cycle(curve, guards))


def _inside_cycle(curve: bpy.types.FCurve, frames: Floats) -> Floats:
    """A key outside a cycle would change its length."""
    first, last = curve.range()[:]
    return frames[(first < frames) & (frames < last)] if curves.active_modifiers(curve) else frames
