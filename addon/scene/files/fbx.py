"""FBX: a stack for each clip, in the file's own units and axes."""

import contextlib
import dataclasses
import re
from pathlib import Path
from typing import Any

import bpy

from .. import versions
from ..actions import CLIP_NAME, Clip
from . import fbx_stacks, retiming, takes, temporary
from .origin import Origin, run_operator, unreadable

_FIRST_FRAME = 1
"""Where the importer puts time zero."""


@dataclasses.dataclass(kw_only=True)
class FbxOrigin(Origin):
    centimetres_per_unit: float = 1.0
    up: str = "Y"
    forward: str = "-Z"
    layers: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    """The names of each stack's layers, by the stack's name, in the file's order."""
    embeds_textures: bool = False
    modes: dict[tuple[str, str | None], str] = dataclasses.field(default_factory=dict)


def read(path: Path) -> FbxOrigin:
    with temporary.stance_before_playback() as stances:
        run_operator(bpy.ops.import_scene.fbx, unreadable(path.name, "FBX"), filepath=str(path))
    origin = _describe(path)
    origin.stance = stances[0]
    _stash_takes(origin.layers)
    origin.modes = takes.rotation_modes(takes.find_takes())
    return origin


def _describe(path: Path) -> FbxOrigin:
    """What the importer applies and then forgets, read by the importer's own parser."""
    from io_scene_fbx import fbx_utils, import_fbx, parse_fbx  # type: ignore[import-not-found]

    root, _ = parse_fbx.parse(str(path))
    find = import_fbx.elem_find_first
    settings = find(find(root, b"GlobalSettings"), b"Properties70")
    axes = tuple(
        (
            import_fbx.elem_props_get_integer(settings, name, default),
            import_fbx.elem_props_get_integer(settings, name + b"Sign", 1),
        )
        for name, default in ((b"UpAxis", 2), (b"FrontAxis", 1), (b"CoordAxis", 0))
    )
    up, forward = {v: k for k, v in fbx_utils.RIGHT_HAND_AXES.items()}.get(axes, ("Z", "Y"))
    return FbxOrigin(
        centimetres_per_unit=import_fbx.elem_props_get_number(settings, b"UnitScaleFactor", 1.0),
        up=up,
        forward=forward,
        layers=_layers(find(root, b"Objects").elems, find(root, b"Connections").elems),
        embeds_textures=any(image.packed_file for image in bpy.data.images),
    )


def _layers(objects: list[Any], connections: list[Any]) -> dict[str, list[str]]:
    def names(kind: bytes) -> dict[int, str]:
        found = (node.props for node in objects if node.id == kind)
        return {key: name.split(b"\0")[0].decode(errors="replace") for key, name, *_ in found}

    stacks, layers = names(b"AnimationStack"), names(b"AnimationLayer")
    by_stack: dict[str, list[str]] = {name: [] for name in stacks.values()}
    for _, child, parent, *_ in (connection.props for connection in connections):
        if child in layers and parent in stacks:
            by_stack[stacks[parent]].append(layers[child])
    return by_stack


def _stash_takes(layers: dict[str, list[str]]) -> None:
    """Give each owner all of its actions; the importer assigns one and only names the others."""
    expected = []
    for owner in takes.animated_data():
        for stack, names in layers.items():
            for index, layer in enumerate(names):
                parts = [owner.name, stack] if layer == stack else [owner.name, stack, layer]
                expected.append(("|".join(parts), owner, f"{stack}|{layer}" if index else stack))
    stashed = []
    for action in sorted(bpy.data.actions, key=lambda action: action.session_uid):
        clip = Clip(action, action.slots[0] if versions.HAS_SLOTS else None)
        # Blender shortens long names and numbers those that then repeat.
        stem = re.sub(r"\.\d{3}$", "", action.name)
        fits = [one for one in expected if one[0].startswith(stem) and _animates(clip, one[1])]
        if fits:
            match = next((one for one in fits if one[0] in (action.name, stem)), fits[0])
            expected.remove(match)
            action[CLIP_NAME] = match[2]
            stashed.append((match[1], clip, match[2]))
    scene: Any = bpy.context.scene
    for owner, clip, name in reversed(stashed):
        for curve in clip.curves():
            # The importer places keys at the rounded frame rate: 30 for 29.97.
            retiming.stretch(curve, 1 / scene.render.fps_base, about=_FIRST_FRAME)
        takes.stash(owner, clip, name)


def _animates(clip: Clip, owner: Any) -> bool:
    try:
        owner.path_resolve(clip.curves()[0].data_path)
    except (IndexError, ValueError):
        return False
    return True


def write(path: Path, origin: Origin) -> list[str]:
    source = origin if isinstance(origin, FbxOrigin) else FbxOrigin(embeds_textures=True)
    found = takes.takes_to_write(origin.order)
    frames = [take.frames() for take in found]
    scene: Any = bpy.context.scene
    unit = source.centimetres_per_unit
    with contextlib.ExitStack() as undo:
        if origin is source:
            # This and the unit undo exactly the scale that the importer gave the root objects.
            undo.enter_context(temporary.setting(scene.unit_settings, scale_length=1 / unit))
        undo.enter_context(fbx_stacks.from_takes(found, origin, source.layers))
        run_operator(
            bpy.ops.export_scene.fbx,
            "The FBX could not be written.",
            filepath=str(path),
            apply_scale_options="FBX_SCALE_CUSTOM",
            global_scale=unit,
            axis_up=source.up,
            axis_forward=source.forward,
            add_leaf_bones=False,
            use_custom_props=origin is source,
            use_mesh_modifiers=origin is not source,
            bake_anim=bool(found),
            bake_anim_simplify_factor=0.0,
            path_mode="COPY" if source.embeds_textures else "AUTO",
            embed_textures=source.embeds_textures,
        )
    notes = [
        f"FBX clips start at time 0, so frame {first} of '{take.name}' is now frame {_FIRST_FRAME}."
        for take, (first, _) in zip(found, frames, strict=True)
        if origin is source and first != _FIRST_FRAME
    ]
    modes = takes.rotation_modes(found).items()
    if any(mode != source.modes.get(owner, "XYZ") for owner, mode in modes):
        notes.append("FBX cannot hold rotation modes; the same motion is written as XYZ angles.")
    return notes
