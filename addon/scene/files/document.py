"""Opening a file of any format as the scene, and saving the scene as any."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

from .. import actions
from ..top_layer import remembering_top_layer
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
        origin.order = [take.name for take in takes.find_takes()]
    fit_scene_to_clip()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def fit_scene_to_clip() -> None:
    """Give the scene of an imported file the range of its active clip. A .blend keeps its own."""
    if not isinstance(_origin(), blend.BlendOrigin) and (found := takes.find_takes()):
        scene: Any = bpy.context.scene
        scene.frame_start, scene.frame_end = found[0].span()
        scene.frame_current = scene.frame_start


def save(path: Path) -> list[str]:
    """Write the scene, whole or not at all. Returns what the format could not hold."""
    file_format = _FORMATS[paths.ending_of(path)]
    origin = _origin()
    blend.refuse_downgrade(path, origin)
    with paths.atomic(path.absolute()) as partial:
        if file_format is blend:
            return blend.write(partial, origin)
        with temporary.object_mode(), _stance_kept():
            return file_format.write(partial, origin) + _unmixed(file_format)


def _origin() -> Origin:
    scene: Any = bpy.context.scene
    return _origins.get(scene.session_uid, Origin())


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
    takes.pin_name(before)
    with contextlib.ExitStack() as undo:
        if actions.active_clip(obj) != before:
            undo.enter_context(_stance_kept())
            undo.enter_context(remembering_top_layer(obj))
            undo.enter_context(takes.playing(takes.cast_of(take)))
            _refresh()
        try:
            yield
        finally:  # Also when a loop over clips is left early.
            after = actions.active_clip(obj)
            undo.close()
            if after and after != before:
                takes.replace(obj, before, after)


@contextlib.contextmanager
def editing_active(obj: bpy.types.Object) -> Iterator[None]:
    """Like `editing`, for whatever is active. A job may also make a new clip, or the first."""
    before = actions.active_clip(obj)
    if before:
        takes.pin_name(before)
    yield
    after = actions.active_clip(obj)
    if before and after and after != before and takes.name_of(after) == takes.name_of(before):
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
