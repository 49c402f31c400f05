"""glTF, as .glb or as one .gltf with its buffers and images embedded."""

import contextlib
import dataclasses
import importlib
import pkgutil
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import actions, curves, versions
from ..actions import CLIP_NAME, Clip
from . import gltf_tracks, retiming, takes, temporary
from .origin import Origin, run_operator, unreadable

_IMPORT_RATE = 24
_USUAL_RATES = (24, 25, 30, 48, 50, 60, 90, 100, 120, 240)


@dataclasses.dataclass(kw_only=True)
class GltfOrigin(Origin):
    pass


def read(path: Path) -> GltfOrigin:
    scene: Any = bpy.context.scene
    scene.render.fps, scene.render.fps_base = _IMPORT_RATE, 1.0
    with temporary.stance_before_playback() as stances:
        failure = unreadable(path.name, "glTF")
        run_operator(
            bpy.ops.import_scene.gltf, failure, filepath=str(path), disable_bone_shape=True
        )
    stances[0].restore()
    _restore_bone_lengths()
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


def _restore_bone_lengths() -> None:
    """The importer divides a bone's length by its armature's scale, but not what hangs from it.

    That leaves tails short of the next joint, and moves every mesh that is a bone's child.
    """
    context: Any = bpy.context
    objects = context.view_layer.objects
    for rig in [obj for obj in objects if takes.bone_count(obj) and obj.visible_get()]:
        scale = max(rig.scale)
        if abs(scale - 1) > 1e-5:
            with temporary.object_mode():
                objects.active = rig
                bpy.ops.object.mode_set(mode="EDIT")
                for bone in rig.data.edit_bones:
                    bone.length *= scale
                bpy.ops.object.mode_set(mode="OBJECT")


def _named(strip: Any, name: str) -> Clip | None:
    strip.action[CLIP_NAME] = name
    return actions.clip_of(strip)


def _put_keys_on_frames(scene: Any, every_curve: list[bpy.types.FCurve]) -> None:
    """glTF counts seconds. Jobs work on whole frames, so find the rate that the keys are on."""
    seconds = [curves.read_field(curve, "co")[:, 0] / _IMPORT_RATE for curve in every_curve]
    if not any(map(len, seconds)):
        return
    rate = _rate(np.concatenate(seconds), max(seconds, key=len))
    scene.render.fps = round(rate)
    scene.render.fps_base = round(rate) / rate
    for curve in every_curve:
        retiming.stretch(curve, rate / _IMPORT_RATE)


def _rate(times: Floats, densest: Floats) -> float:
    """The lowest rate with nine keys in ten on a frame, or failing that the densest curve's."""
    span = densest[-1] - densest[0]
    own = float((len(densest) - 1) / span) if span > 0 else 0.0
    for rate in (*_USUAL_RATES, *([own] if 1 <= own <= 1000 else [])):
        if retiming.is_whole(times * rate).mean() >= 0.9 and rate >= 0.99 * own:
            return rate
    return min(_USUAL_RATES, key=lambda rate: abs(rate - own))


def _own_properties_hidden() -> contextlib.AbstractContextManager[None]:
    """In Blender 4, stored settings are custom properties, which would be written as extras."""
    common = importlib.import_module("io_scene_gltf2.blender.com")
    (name,) = (one.name for one in pkgutil.iter_modules(common.__path__) if "extras" in one.name)
    extras = importlib.import_module(f".{name}", common.__name__)
    stored = [*bpy.types.Object.bl_rna.properties, *bpy.types.PoseBone.bl_rna.properties]
    own = [one.identifier for one in stored if one.identifier.startswith("posewright")]
    hidden = [*extras.BLACK_LIST, *own, CLIP_NAME, takes.PINNED_NAME]
    return temporary.setting(extras, BLACK_LIST=hidden)


def write(path: Path, origin: Origin) -> list[str]:
    found = takes.takes_to_write(origin.order)
    stance = origin.stance or temporary.Stance()
    stance.restore()
    from_gltf = isinstance(origin, GltfOrigin)
    context: Any = bpy.context
    render = context.scene.render
    preferences = context.preferences.addons["io_scene_gltf2"].preferences
    with (
        temporary.setting(preferences, allow_embedded_format=True),
        # The exporter multiplies by the base where Blender divides.
        temporary.setting(render, fps_base=1 / render.fps_base),
        _own_properties_hidden(),
        gltf_tracks.from_takes(found, sampled=not from_gltf),
    ):
        stance.restore()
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
            export_reset_pose_bones=False,
            # A glTF's nodes keep their own pose, which channels without keys then hold.
            export_current_frame=from_gltf,
            export_rest_position_armature=not from_gltf,
            export_optimize_animation_keep_anim_armature=not from_gltf,
            **({"export_merge_animation": "NLA_TRACK"} if versions.HAS_SLOTS else {}),
        )
    if set(takes.rotation_modes(found).values()) - {"QUATERNION"}:
        return ["glTF cannot hold an Euler order; the same motion is written as quaternions."]
    return []
