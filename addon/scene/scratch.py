"""A scene and a copy of a rig in which Blender can evaluate without touching the user's work."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import bpy

from ..core.arrays import Floats
from ..core.steps import Steps
from . import actions, channels, constraints, timing

Evaluated = dict[bpy.types.Object, Any]
"""Each object as Blender has it on one frame. It is valid only until the next."""

_MARK = "posewright_scratch"
_FRAMES_BETWEEN_YIELDS = 8


def is_scratch(scene: bpy.types.Scene) -> bool:
    """Frame handlers fire for scratch scenes too, and should ask."""
    return bool(scene.get(_MARK))


def each_frame(
    objects: Iterable[bpy.types.Object],
    frames: Floats,
    read: Callable[[int, Evaluated], None],
    ignored: constraints.Ignored = (),
) -> Steps[None]:
    """Evaluate objects without their `ignored` constraints, and `read` them on each frame."""
    with contextlib.ExitStack() as stack:
        players = {obj: obj for obj in objects}
        for obj in players:
            if ignored or obj.hide_viewport or getattr(obj.data, "pose_position", "") == "REST":
                players[obj] = stack.enter_context(stand_in(obj))
            for bone, name in ignored:
                owner = channels.pose_bone(players[obj], bone)
                owner.constraints.remove(owner.constraints[name])
        scene = stack.enter_context(scratch_scene(players.values()))
        for row, frame in enumerate(frames):
            graph = evaluate(scene, frame)
            read(row, {obj: player.evaluated_get(graph) for obj, player in players.items()})
            if row % _FRAMES_BETWEEN_YIELDS == 0:
                yield row / len(frames)


@contextlib.contextmanager
def scratch_scene(objects: Iterable[bpy.types.Object]) -> Iterator[bpy.types.Scene]:
    """A scene with only these objects. It pulls in what they depend on, but no skinned mesh."""
    members = list(dict.fromkeys(objects))
    source = timing.scene_of(members[0])
    scene: Any = bpy.data.scenes.new("Posewright")
    try:
        # Drivers may read properties of whichever scene is evaluated.
        for name, value in source.items():
            if isinstance(value, int | float):
                scene[name] = value
        scene[_MARK] = True
        scene.render.fps, scene.render.fps_base = source.render.fps, source.render.fps_base
        for member in members:
            scene.collection.objects.link(member)
        yield scene
    finally:
        bpy.data.scenes.remove(scene)


def evaluate(scene: bpy.types.Scene, frame: float) -> bpy.types.Depsgraph:
    whole = math.floor(frame)
    scene.frame_set(whole, subframe=frame - whole)
    return scene.view_layers[0].depsgraph  # type: ignore[return-value]


@contextlib.contextmanager
def stand_in(obj: bpy.types.Object, *, own_action: bool = False) -> Iterator[bpy.types.Object]:
    """A copy of `obj` to try things on. Its constraints and drivers refer to itself.

    It is visible and posed even if `obj` is disabled or in Rest Position.
    """
    copy: Any = obj.copy()
    made = [copy]
    try:
        copy.hide_viewport = False
        if copy.type == "ARMATURE" and copy.data.pose_position == "REST":
            copy.data = copy.data.copy()
            copy.data.pose_position = "POSE"
            made.append(copy.data)
        if own_action:
            original = actions.active_clip(copy)
            if original:
                made.append((clip := original.copy("Posewright")).action)
            else:
                made.append((clip := actions.new_clip(copy, "Posewright")).action)
            actions.assign(copy, clip)
        yield copy
    finally:
        bpy.data.batch_remove(made)
