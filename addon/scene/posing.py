"""The current pose: reading it, writing it, putting it back, and auto-keying."""

import contextlib
import io
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats, Ints
from ..core.rotation import modes
from ..errors import PosewrightError
from . import actions, channels, timing
from .motion import Changes

CHANNEL_SIZES = (3, 4, 3, 4, 3)
"""The size of each of `channels.TRANSFORM_PROPERTIES`."""

_EVERY_BONE = slice(None)


def read_property(obj: Any, prop: str, size: int) -> Floats:
    """One vector property of every pose bone, (bones, size)."""
    buffer = np.empty((len(obj.pose.bones), size), dtype=np.float32)
    obj.pose.bones.foreach_get(prop, buffer.ravel())
    return buffer.astype(np.float64)


def write_property(obj: Any, prop: str, values: Floats) -> None:
    obj.pose.bones.foreach_set(prop, values.astype(np.float32).ravel())
    obj.update_tag(refresh={"DATA"})


def read_channels(obj: bpy.types.Object, rows: Ints | slice = _EVERY_BONE) -> list[Floats]:
    """All of `channels.TRANSFORM_PROPERTIES`, each (bones, size)."""
    sized = zip(channels.TRANSFORM_PROPERTIES, CHANNEL_SIZES, strict=True)
    return [read_property(obj, prop, size)[rows] for prop, size in sized]


def write_channels(obj: bpy.types.Object, values: list[Floats]) -> None:
    """Put back, exactly, what `read_channels` gave for every bone."""
    for prop, array in zip(channels.TRANSFORM_PROPERTIES, values, strict=True):
        write_property(obj, prop, array)


def read_matrices(obj: bpy.types.Object, rows: Ints | slice = _EVERY_BONE) -> Floats:
    """Evaluated pose matrices in armature space, (bones, 4, 4)."""
    return read_property(obj, "matrix", 16)[rows].reshape(-1, 4, 4).swapaxes(1, 2)


def write_pose(obj: Any, changes: Changes, near: list[Floats] | None = None) -> None:
    """Pose the bones as in the one frame of `changes`, in their own rotation modes.

    Values land next to the present ones, or to `near`, an earlier `read_channels`.
    """
    bones = obj.pose.bones
    by_mode: dict[str, list[Any]] = {}
    for name in changes.rotations:
        by_mode.setdefault(bones[name].rotation_mode, []).append(name)
    for mode, names in by_mode.items():
        prop = channels.rotation_property(mode)
        which = channels.TRANSFORM_PROPERTIES.index(prop)
        rows = [bones.find(name) for name in names]
        values = read_property(obj, prop, CHANNEL_SIZES[which])
        track = np.stack([changes.rotations[name] for name in names], axis=1)
        reference = values if near is None else near[which]
        values[rows] = modes.track(track, mode, reference[rows])[0]
        write_property(obj, prop, values)
    for prop, tracks in (("location", changes.locations), ("scale", changes.scales)):
        for name, track in tracks.items():
            setattr(bones[name], prop, track[0])


def changed_channels(obj: bpy.types.Object, before: list[Floats]) -> list[tuple[Any, str]]:
    """Each bone and transform property that differs from an earlier `read_channels`."""
    bones = channels.pose_bones(obj)
    return [
        (bones[row], prop)
        for prop, old, new in zip(
            channels.TRANSFORM_PROPERTIES, before, read_channels(obj), strict=True
        )
        for row in np.flatnonzero(~np.isclose(old, new, rtol=1e-6, atol=1e-6).all(axis=1))
    ]


def is_auto_keying(obj: bpy.types.Object) -> bool:
    settings: Any = timing.scene_of(obj).tool_settings
    return bool(settings.use_keyframe_insert_auto)


def auto_key(obj: bpy.types.Object, changed: Iterable[tuple[channels.Owner, str]]) -> int:
    """Key these channels if auto-keying is on, by the user's own preferences. Returns how many."""
    if not is_auto_keying(obj):
        return 0
    settings: Any = timing.scene_of(obj).tool_settings
    edit: Any = bpy.context.preferences.edit  # type: ignore[union-attr]
    switches = {
        "INSERTKEY_AVAILABLE": edit.use_keyframe_insert_available,
        "INSERTKEY_NEEDED": edit.use_auto_keyframe_insert_needed,
        "INSERTKEY_REPLACE": settings.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_CYCLE_AWARE": settings.use_keyframe_cycle_aware,
    }
    return insert_keys(obj, changed, {option for option, on in switches.items() if on})


def insert_keys(
    obj: bpy.types.Object, changed: Iterable[tuple[channels.Owner, str]], options: Any = frozenset()
) -> int:
    """Key these channels on the current frame. Blender undoes the NLA."""
    changed = list(changed)
    clip = actions.active_clip(obj)
    if not changed or (clip is None and options & {"INSERTKEY_AVAILABLE", "INSERTKEY_REPLACE"}):
        return 0
    pose = read_channels(obj) if obj.pose else None
    if clip and not clip.action.is_editable:
        actions.clip_to_write(obj, "Local")
    scene: Any = timing.scene_of(obj)
    count = 0
    for owner, prop in changed:
        try:
            # Blender prints a warning for every key that Only Insert Needed leaves out.
            with contextlib.redirect_stdout(io.StringIO()):
                count += owner.keyframe_insert(
                    prop,
                    frame=scene.frame_current_final,
                    group=channels.group_name(owner),
                    options=set(options),
                    keytype=scene.tool_settings.keyframe_type,
                )
        except RuntimeError as error:
            raise PosewrightError(f"'{owner.name}' could not be keyed: {error}") from error
    if pose is not None:
        # New keys make Blender play the action again, which would drop unkeyed changes.
        bpy.context.evaluated_depsgraph_get()
        write_channels(obj, pose)
    return count
