"""Changes to the scene that last only while a file is written or a clip is worked on."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ...core.rotation import modes
from .. import channels


@contextlib.contextmanager
def setting(owner: Any, **values: Any) -> Iterator[None]:
    """Set attributes in order, and put them back in reverse."""
    with contextlib.ExitStack() as undo:
        for name, value in values.items():
            if (before := getattr(owner, name)) != value:
                setattr(owner, name, value)
                undo.callback(setattr, owner, name, before)
        yield


@contextlib.contextmanager
def handling(handlers: Any, handler: Callable[..., None]) -> Iterator[None]:
    handlers.append(handler)
    try:
        yield
    finally:
        handlers.remove(handler)


@contextlib.contextmanager
def object_mode() -> Iterator[None]:
    """Work in Object Mode; then put back the mode, the selection and the frame."""
    context: Any = bpy.context
    layer, scene = context.view_layer, context.scene
    active, selected = layer.objects.active, list(layer.objects.selected)
    frame, subframe = scene.frame_current, scene.frame_subframe
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        layer.objects.active = active
        for obj in selected:
            obj.select_set(True)
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)  # type: ignore[arg-type]
        scene.frame_set(frame, subframe=subframe)


class Stance:
    """The values of everything animated. Playing a clip overwrites those that it keys.

    Restoring them between clips keeps one clip's pose out of the channels that the next leaves be.
    """

    def __init__(self) -> None:
        objects = [obj for obj in bpy.data.objects if obj.animation_data]
        owners: list[Any] = [owner for obj in objects for owner in (obj, *channels.pose_bones(obj))]
        self._transforms = [(owner, _transform(owner)) for owner in owners]
        keys = [key for key in bpy.data.shape_keys if key.animation_data]
        self._shapes = [(block, block.value) for key in keys for block in key.key_blocks]

    def restore(self) -> None:
        for owner, transform in self._transforms:
            if _transform(owner) == transform:
                continue
            mode, owner.location, rotation, owner.scale = transform
            if owner.rotation_mode != mode:
                turn = modes.to_quaternion(rotation, mode)
                rotation = modes.from_quaternion(turn, owner.rotation_mode, _transform(owner)[2])
            setattr(owner, channels.rotation_property(owner.rotation_mode), rotation)
        for block, value in self._shapes:
            block.value = value


def _transform(owner: Any) -> tuple[str, Any, Any, Any]:
    rotation = getattr(owner, channels.rotation_property(owner.rotation_mode))
    return owner.rotation_mode, owner.location[:], rotation[:], owner.scale[:]


@contextlib.contextmanager
def stance_before_playback() -> Iterator[list[Stance]]:
    """Around an import, catch the file's own pose before Blender plays a clip over it."""
    caught: list[Stance] = []

    def catch(*_: object) -> None:
        if not caught and bpy.data.actions:
            caught.append(Stance())

    with handling(bpy.app.handlers.depsgraph_update_pre, catch):
        yield caught
    if not caught:
        caught.append(Stance())
