"""Choosing what a rig's bones must stay out of."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import bpy

from ..errors import PosewrightError
from ..scene import actions, channels, colliders, settings
from ..scene.rig import require_armature
from ..scene.settings.colliders import SHAPES
from .arguments import choice
from .report import Report, counted

__all__ = ["CollidersReport", "add_collider", "remove_collider", "set_bone_radius", "set_floor"]


@dataclasses.dataclass(kw_only=True)
class CollidersReport(Report):
    """A rig's colliders after a change."""

    shapes: dict[str, str]
    """By the name of the object."""
    floor: float | None

    def summary(self) -> str:
        floor = "" if self.floor is None else f" and a floor at {self.floor:g}"
        return counted(len(self.shapes), "collider") + floor

    def details(self) -> list[str]:
        return [f"{name}: {shape.lower()}" for name, shape in self.shapes.items()]


def add_collider(
    rig: bpy.types.Object, collider: bpy.types.Object, shape: str | None = None
) -> CollidersReport:
    """Keep the rig's bones out of an object: a PLANE, SPHERE, CAPSULE, BOX or MESH.

    By default the shape is guessed from the object.
    """
    stored = _editable(rig)
    if collider is None or collider == rig:
        raise PosewrightError(f"'{rig.name}' needs another object as its collider. Choose one.")
    shapes = [identifier for identifier, *_ in SHAPES]
    shape = colliders.guess_shape(collider) if shape is None else choice("shape", shape, shapes)
    item = next((item for item in stored.objects if item.object == collider), None)
    item = item or stored.objects.add()
    item.object, item.shape, item.enabled = collider, shape, True
    stored.active_index = list(stored.objects).index(item)
    return _report(stored)


def remove_collider(rig: bpy.types.Object, collider: bpy.types.Object | None) -> CollidersReport:
    """Let bones pass through an object again. None removes an entry that has lost its object."""
    stored = _editable(rig)
    objects = [item.object for item in stored.objects]
    name = collider.name if collider else "An empty entry"
    if collider not in objects:
        raise PosewrightError(f"'{name}' is not a collider of '{rig.name}'. Choose one that is.")
    try:
        stored.objects.remove(objects.index(collider))
    except TypeError:
        raise PosewrightError(
            f"The collider '{name}' comes from the library of '{rig.name}'. Switch it off instead."
        ) from None
    stored.active_index = min(stored.active_index, max(len(stored.objects) - 1, 0))
    return _report(stored)


def set_floor(rig: bpy.types.Object, height: float | None) -> CollidersReport:
    """Keep the rig's bones above this world Z. None takes the floor away."""
    stored = _editable(rig)
    if height is not None:
        if not math.isfinite(height):
            raise PosewrightError(f"The floor height is {height}. Give a number.")
        stored.floor = height
    stored.use_floor = height is not None
    return _report(stored)


def set_bone_radius(
    rig: bpy.types.Object, radius: float | None, *, bones: Sequence[str] | None = None
) -> CollidersReport:
    """How far `bones` stay from colliders, in scene units; None lets them pass through.

    Without `bones`, it sets the radius of all bones that have none of their own.
    """
    stored = _editable(rig)
    if (radius is None and bones is None) or not 0 <= (radius or 0) < math.inf:
        raise PosewrightError(f"The radius is {radius}. Give zero or more.")
    if bones is None:
        stored.radius = radius
    chosen: list[Any] = channels.choose_bones(rig, bones or ())
    for bone in chosen:
        own = bone.posewright_collision
        own.collides = own.use_radius = radius is not None
        own.radius = radius or 0.0
    return _report(stored)


def _editable(rig: bpy.types.Object) -> Any:
    require_armature(rig)
    actions.require_editable(rig)
    return settings.editable(rig).colliders


def _report(stored: Any) -> CollidersReport:
    shapes = {i.object.name: i.shape for i in stored.objects if i.object and i.enabled}
    return CollidersReport(shapes=shapes, floor=stored.floor if stored.use_floor else None)
