"""glTF, as .glb or as one .gltf with its buffers and images embedded."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import actions, channels, curves, versions
from ..actions import Clip
from . import takes, temporary
from .origin import Origin, run_operator, unreadable

_USUAL_RATES = (24, 25, 30, 48, 50, 60, 90, 100, 120, 240)
_STEPPED, _LINEAR = ({curves.INTERPOLATION[name]} for name in ("CONSTANT", "LINEAR"))


@dataclasses.dataclass(kw_only=True)
class GltfOrigin(Origin):
    pass


def read(path: Path) -> GltfOrigin:
    scene: Any = bpy.context.scene
    scene.render.fps, scene.render.fps_base = _USUAL_RATES[0], 1.0
    with temporary.stance_before_playback() as stances:
        failure = unreadable(path.name, "glTF")
        run_operator(
            bpy.ops.import_scene.gltf, failure, filepath=str(path), disable_bone_shape=True
        )
    stashed = [
        (strip, clip)
        for owner in takes.animated_data()
        for track in owner.animation_data.nla_tracks
        for strip in track.strips
        if (clip := _named(strip, track.name))
    ]
    _put_keys_on_frames(scene, [curve for _, clip in stashed for curve in clip.curves()])
    for strip, _ in stashed:
        strip.action_frame_start, strip.action_frame_end = strip.action.frame_range
    return GltfOrigin(stance=stances[0])


def _named(strip: Any, name: str) -> Clip | None:
    strip.action[takes.NAME] = name
    return actions.clip_of(strip)


def _put_keys_on_frames(scene: Any, every_curve: list[bpy.types.FCurve]) -> None:
    """glTF counts seconds. Jobs work on whole frames, so find the rate that the keys are on."""
    points = [curves.read_field(curve, "co") for curve in every_curve]
    seconds = [keys[:, 0] / scene.render.fps for keys in points]
    if not any(map(len, seconds)):
        return
    rate = _rate(np.concatenate(seconds), max(seconds, key=len))
    scene.render.fps = round(rate)
    scene.render.fps_base = round(rate) / rate
    for curve, keys, times in zip(every_curve, points, seconds, strict=True):
        frames = np.where(_on_frames(times, rate), np.round(times * rate), times * rate)
        keys[:, 0] = frames
        curve.keyframe_points.foreach_set("co", keys.astype(np.float32).ravel())
        curve.update()


def _rate(times: Floats, densest: Floats) -> float:
    """The lowest rate with nine keys in ten on a frame, or failing that the densest curve's."""
    span = densest[-1] - densest[0]
    own = float((len(densest) - 1) / span) if span > 0 else 0.0
    for rate in (*_USUAL_RATES, *([own] if 1 <= own <= 1000 else [])):
        if _on_frames(times, rate).mean() >= 0.9 and rate >= 0.99 * own:
            return rate
    return min(_USUAL_RATES, key=lambda rate: abs(rate - own))


def _on_frames(times: Floats, rate: float) -> Any:
    frames = times * rate
    return np.abs(frames - np.round(frames)) <= 2e-3 + 3e-7 * np.abs(frames)  # Times are float32.


def write(path: Path, origin: Origin) -> list[str]:
    found = takes.takes_to_write()
    from_gltf = isinstance(origin, GltfOrigin)
    context: Any = bpy.context
    render = context.scene.render
    preferences = context.preferences.addons["io_scene_gltf2"].preferences
    with (
        temporary.setting(preferences, allow_embedded_format=True),
        # The exporter multiplies by the base where Blender divides.
        temporary.setting(render, fps_base=1 / render.fps_base),
        _a_track_for_each(found, from_gltf),
    ):
        if origin.stance and from_gltf:
            origin.stance.restore()
        run_operator(
            bpy.ops.export_scene.gltf,
            "The glTF could not be written.",
            filepath=str(path),
            export_format="GLB" if path.suffix == ".glb" else "GLTF_EMBEDDED",
            use_active_scene=not from_gltf,
            export_cameras=True,
            export_lights=True,
            export_extras=from_gltf,
            export_attributes=from_gltf,
            export_all_influences=from_gltf,
            export_apply=False,
            export_anim_single_armature=False,
            export_force_sampling=not from_gltf,
            export_optimize_animation_size=False,
            # A glTF's nodes keep their own pose, which channels without keys then hold.
            export_current_frame=from_gltf,
            export_rest_position_armature=not from_gltf,
            export_optimize_animation_keep_anim_armature=not from_gltf,
            **({"export_merge_animation": "NLA_TRACK"} if versions.HAS_SLOTS else {}),
        )
    if set(takes.rotation_modes(found).values()) - {"QUATERNION"}:
        return ["glTF cannot hold an Euler order; the same motion is written as quaternions."]
    return []


@contextlib.contextmanager
def _a_track_for_each(found: list[takes.Take], from_gltf: bool) -> Iterator[None]:
    """The exporter makes one animation of the NLA tracks that share a name."""
    with contextlib.ExitStack() as undo:
        copies: dict[Any, Any] = {}
        cast: dict[Any, Clip | None] = dict.fromkeys(takes.animated_data())
        stashes = []
        for take in found:
            frames = take.frames()
            for owner, clip in take.clips.items():
                if clip.action not in copies:
                    copies[clip.action] = _copy_for_export(clip.action, len(copies), frames)
                    undo.callback(bpy.data.actions.remove, copies[clip.action])
                copy = Clip(copies[clip.action], versions.same_slot(copies[clip.action], clip.slot))
                stashes.append((owner, copy, take.name))
                if from_gltf:
                    _make_linear(copy)
                elif actions.active_clip(owner) == clip:
                    cast[owner] = copy  # Constraints may follow it.
        undo.enter_context(takes.playing(cast))
        for owner in cast:
            for index, track in enumerate(owner.animation_data.nla_tracks):
                undo.enter_context(temporary.setting(track, name=f"Unwritten {index}"))
            for strip in actions.nla_strips(owner):
                undo.enter_context(temporary.setting(strip, mute=True))
        for owner, copy, name in stashes:
            undo.callback(owner.animation_data.nla_tracks.remove, takes.stash(owner, copy, name))
        yield


def _copy_for_export(action: Any, index: int, frames: tuple[int, int]) -> Any:
    copy = action.copy()
    copy.name = f"{index:06}"  # The exporter sorts animations by the names of their actions.
    copy.pop(takes.NAME, None)
    copy.use_frame_range = True  # Or it would cut off a last key between two frames.
    copy.frame_range = frames
    return copy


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
