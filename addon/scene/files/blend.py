"""Blender's own files."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...errors import PosewrightError
from ..actions import CLIP_NAME
from .origin import Origin, run_operator
from .takes import PINNED_NAME

_RELINK = "Put the library there, or relink it in Blender."
_MOVING_PARTS = (bpy.types.Object, bpy.types.Armature, bpy.types.Action)


@dataclasses.dataclass(kw_only=True)
class BlendOrigin(Origin):
    compressed: bool
    newer_version: str | None
    """The version of Blender that saved the file, if newer than this one."""


def read(path: Path) -> BlendOrigin:
    failure = (
        f"'{path.name}' cannot be read as a .blend: it is truncated, damaged, "
        "has the wrong ending or needs a newer Blender."
    )
    run_operator(bpy.ops.wm.open_mainfile, failure, filepath=str(path), use_scripts=False)
    with path.open("rb") as file:
        compressed = file.read(7) != b"BLENDER"
    version: Any = bpy.data.version
    major, minor = version[:2]
    is_newer = (major, minor) > bpy.app.version_file[:2]
    return BlendOrigin(
        compressed=compressed, newer_version=f"{major}.{minor}" if is_newer else None
    )


def write(path: Path, origin: Origin) -> list[str]:
    source = origin if isinstance(origin, BlendOrigin) else None
    with _without_clip_names():
        run_operator(
            bpy.ops.wm.save_as_mainfile,
            "The .blend could not be written.",
            filepath=str(path),
            copy=True,
            relative_remap=True,
            compress=source.compressed if source else True,
        )
    if source and source.newer_version:
        return [f"The input is from Blender {source.newer_version}; what this one lacks is lost."]
    return []


@contextlib.contextmanager
def _without_clip_names() -> Iterator[None]:
    """In a .blend, a clip goes by its action's name."""
    names = {
        (action, key): action.pop(key)
        for action in bpy.data.actions
        for key in (CLIP_NAME, PINNED_NAME)
        if action.get(key)
    }
    try:
        yield
    finally:
        for (action, key), name in names.items():
            action[key] = name


def refuse_downgrade(path: Path, origin: Origin) -> None:
    """An older Blender drops what it does not know, so it must not overwrite the only copy."""
    newer = isinstance(origin, BlendOrigin) and origin.newer_version
    if newer and path.exists() and path.samefile(bpy.data.filepath):
        raise PosewrightError(
            f"'{path.name}' is from Blender {newer}, and this older one would lose data by "
            "overwriting it. Use a newer Blender, or write to another file."
        )


def require_intact(objects: list[bpy.types.Object]) -> None:
    """Refuse objects whose motion needs a missing library or a driver that may not run."""
    missing = missing_libraries()
    if not (missing or bpy.app.autoexec_fail):
        return
    if missing and not objects:
        raise PosewrightError(
            f"The file has no rig without the missing library '{missing[0]}'. {_RELINK}"
        )
    needs: dict[Any, set[Any]] = {}
    for used, users in bpy.data.user_map().items():
        for user in users:
            needs.setdefault(user, set()).add(used)
    for obj in objects:
        for part in _parts_of(obj, needs):
            if part.is_missing:
                raise PosewrightError(
                    f"'{obj.name}' needs '{part.name}' from the missing library "
                    f"'{part.library.filepath}'. {_RELINK}"
                )
            if path := _blocked_driver(part):
                raise PosewrightError(
                    f"'{obj.name}' needs the driver of {path} on '{part.name}', which is Python "
                    "that does not run with scripts off. Make it a simple expression, or bake it."
                )


def missing_libraries() -> list[str]:
    return [library.filepath for library in bpy.data.libraries if library.is_missing]


def _parts_of(obj: bpy.types.Object, needs: dict[Any, set[Any]]) -> list[Any]:
    parts: list[Any] = [obj]
    for part in parts:
        found = [one for one in needs.get(part, ()) if isinstance(one, _MOVING_PARTS)]
        parts += sorted((one for one in found if one not in parts), key=lambda one: one.name)
    return parts


def _blocked_driver(part: Any) -> str | None:
    animation = getattr(part, "animation_data", None)
    for curve in animation.drivers if animation and bpy.app.autoexec_fail else ():
        driver = curve.driver
        needs_python = driver.type == "SCRIPTED" and not driver.is_simple_expression
        if needs_python and not driver.is_valid and not curve.mute:
            return curve.data_path
    return None
