"""Opening a file, working through its clips, and saving it faithfully."""

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ..errors import PosewrightError
from ..scene import settings
from ..scene.files import blend, document, takes
from .report import Report, counted, listed

__all__ = ["OpenedFile", "SavedFile", "each_clip", "open_file", "save_file"]


@dataclasses.dataclass(kw_only=True)
class OpenedFile(Report):
    path: str
    objects: list[str]
    """Armatures and animated objects: the animated first, and of those the largest rig."""
    clips: list[str]
    fps: float

    @property
    def rig(self) -> bpy.types.Object:
        """The file's main object."""
        if not self.objects:
            raise PosewrightError(f"'{Path(self.path).name}' has no armature and no animation.")
        return bpy.data.objects[self.objects[0]]

    def summary(self) -> str:
        return f"Opened '{self.path}': {counted(len(self.clips), 'clip')} at {self.fps:g} fps"


@dataclasses.dataclass(kw_only=True)
class SavedFile(Report):
    """Its notes say what the format could not hold."""

    path: str

    def summary(self) -> str:
        return f"Saved '{self.path}'"


def open_file(
    path: str | os.PathLike[str], *, only: str | None = None, bvh_up: str = "Y"
) -> OpenedFile:
    """Replace everything in Blender with a .blend, .bvh, .fbx, .glb or .gltf file.

    Scripts in the file do not run. It is an error if a missing library or a blocked driver would
    change the motion of any armature or animated object, or with `only`, of the one so named.
    `bvh_up` is the axis that is up in a BVH, Y or Z.
    """
    settings.register()
    document.load(Path(path), bvh_up)
    found = takes.find_takes()
    objects = _workable(found) if only is None else [_object_named(only)]
    blend.require_intact(objects)
    scene: Any = bpy.context.scene
    return OpenedFile(
        path=os.fspath(path),
        objects=[obj.name for obj in objects],
        clips=[take.name for take in found],
        fps=scene.render.fps / scene.render.fps_base,
        notes=[f"The library '{library}' is missing." for library in blend.missing_libraries()],
    )


def save_file(path: str | os.PathLike[str]) -> SavedFile:
    """Write the scene in the format that the ending names. The file appears whole or not at all.

    After `open_file`, the same format keeps its frame rate, units, axes and clip names, and a
    job's copy of a clip is written in place of the original.
    """
    return SavedFile(path=os.fspath(path), notes=document.save(Path(path)))


def each_clip(obj: bpy.types.Object) -> Iterator[str]:
    """Make each of an object's clips (its active action and NLA strips) active in turn.

    Yields the clip's name. What a job makes of a clip takes that clip's place.
    """
    for take in takes.find_takes():
        if obj in take.clips:
            with document.editing(obj, take):
                yield take.name


def _workable(found: list[takes.Take]) -> list[bpy.types.Object]:
    animated = {obj for take in found for obj in take.objects()}
    objects = [
        obj
        for obj in bpy.data.objects
        if obj.users_scene and (obj in animated or obj.type == "ARMATURE")
    ]
    return sorted(objects, key=lambda obj: (obj not in animated, -takes.bone_count(obj)))


def _object_named(name: str) -> bpy.types.Object:
    if name not in bpy.data.objects:
        known = listed([f"'{obj.name}'" for obj in _workable(takes.find_takes())])
        raise PosewrightError(f"There is no object '{name}'. The file has: {known or 'none'}.")
    return bpy.data.objects[name]
