"""Opening a file of any format as the scene, and saving the scene as any."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

from .. import actions
from . import blend, bvh, fbx, gltf, paths, takes, temporary
from .origin import Origin

_FORMATS: dict[str, ModuleType] = {
    ".blend": blend,
    ".bvh": bvh,
    ".fbx": fbx,
    ".glb": gltf,
    ".gltf": gltf,
}
_origins: dict[int, Origin] = {}
"""The open file's origin, under its scene's session id, which no later file's scene will have."""


def load(path: Path, bvh_up: str) -> None:
    """Replace everything in Blender with the file."""
    paths.check_readable(path)
    file_format = _FORMATS[paths.ending_of(path)]
    if file_format is not blend:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    path = path.absolute()
    origin = bvh.read(path, bvh_up) if file_format is bvh else file_format.read(path)
    scene: Any = bpy.context.scene
    _origins.clear()
    _origins[scene.session_uid] = origin
    if file_format is not blend:
        found = takes.find_takes()
        origin.order = [take.name for take in found]
        if found:
            scene.frame_start, scene.frame_end = found[0].span()
            scene.frame_current = scene.frame_start
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def save(path: Path) -> list[str]:
    """Write the scene, whole or not at all. Returns what the format could not hold."""
    file_format = _FORMATS[paths.ending_of(path)]
    origin = _origin()
    blend.refuse_downgrade(path, origin)
    with paths.atomic(path.absolute()) as partial:
        if file_format is blend:
            return blend.write(partial, origin)
        _discard_unused_settings()
        with temporary.object_mode(), _stance_kept():
            return file_format.write(partial, origin) + _unmixed(file_format)


def _origin() -> Origin:
    scene: Any = bpy.context.scene
    return _origins.get(scene.session_uid, Origin())


def _discard_unused_settings() -> None:
    """In Blender 4, merely reading settings makes a custom property, which exporters write."""
    for obj in bpy.data.objects:
        stored = obj.get("posewright")
        if stored is not None and "format_version" not in stored:
            del obj["posewright"]


def _unmixed(file_format: ModuleType) -> list[str]:
    if file_format is not bvh and any(map(actions.playing_strips, takes.animated_data())):
        return ["Each NLA strip's action is written as a clip of its own, not mixed."]
    return []


@contextlib.contextmanager
def _stance_kept() -> Iterator[None]:
    stance = temporary.Stance()
    try:
        yield
    finally:
        stance.restore()


@contextlib.contextmanager
def editing(obj: bpy.types.Object, take: takes.Take) -> Iterator[None]:
    """Make a take the active one. If a job swaps in a copy, the copy keeps the clip's places."""
    before = take.clips[obj]
    with contextlib.ExitStack() as undo:
        if actions.active_clip(obj) != before:
            undo.enter_context(_stance_kept())
            undo.enter_context(takes.playing(takes.cast_of(take)))
            _refresh()
        try:
            yield
        finally:  # Also when a loop over clips is left early.
            after = actions.active_clip(obj)
            undo.close()
            if after and after != before:
                takes.replace(obj, before, after)


def activate(take: takes.Take) -> None:
    """Make a take the active one for good. What it displaces is kept."""
    if takes.is_active(take):
        return
    for owner, clip in takes.cast_of(take).items():
        animation = owner.animation_data or owner.animation_data_create()
        animation.use_tweak_mode = False
        if displaced := actions.clip_of(animation):
            displaced.action.use_fake_user = True
        takes.assign(animation, clip)
    _refresh()


def _refresh() -> None:
    if stance := _origin().stance:
        stance.restore()
    scene: Any = bpy.context.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
