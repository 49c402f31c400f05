"""Pins and the active bone's limits; in a drag also the chain, limits met and goals missed."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...errors import PosewrightError
from ..common import overlays
from ..common.operators import redraw
from ..common.overlays import AMBER, BLUE, GREEN, RED, Colour, Overlay

_dragging: list[tuple[Any, Any]] = []
"""The drag in progress with its gesture, if there is one."""


def follow(drag: Any, gesture: Any) -> None:
    _dragging[:] = [(drag, gesture)]


def release() -> None:
    _dragging.clear()


def is_dragging() -> bool:
    return bool(_dragging)


def axis_colours() -> list[Any]:
    preferences: Any = bpy.context.preferences
    theme = preferences.themes[0].user_interface
    return [(*getattr(theme, f"axis_{axis}")[:3], 1.0) for axis in "xyz"]


def _draw_in_world() -> None:
    context: Any = bpy.context
    if context.mode != "POSE":
        return
    if context.window_manager.posewright_show_limits and context.active_pose_bone:
        _draw_limits(context.active_pose_bone)
    for drag, gesture in _dragging:
        for axis in gesture.free_axes():
            along = gesture.direction(axis) * 100 * context.region_data.view_distance
            ends = [gesture.centre - along, gesture.centre + along]
            overlays.draw_lines(ends, axis_colours()[axis], 1.0)
        overlays.draw_lines(drag.segments(), BLUE, 3.5)
        overlays.draw_lines(drag.unmet(), RED, 2.0)


def _draw_limits(bone: Any) -> None:
    from ...scene.dragging.cones import limit_rim

    rig = bone.id_data
    try:
        rim = limit_rim(rig, bone.name)
    except PosewrightError:
        return  # The limits are half edited. A drag says what is wrong with them.
    if rim is not None:
        head = tuple(rig.matrix_world @ bone.head)
        overlays.draw_triangles([(head, *edge) for edge in pairwise(rim)], (*AMBER[:3], 0.13))
        edges = [(head, rim[0]), *pairwise(rim), (rim[-1], head)]
        overlays.draw_lines(edges, (*AMBER[:3], 0.7), 1.0)


def _draw_on_screen() -> None:
    context: Any = bpy.context
    if context.mode != "POSE":
        return
    if context.window_manager.posewright_show_pins:
        for rig in context.objects_in_mode:
            _draw_pins(rig)
    for drag, _ in _dragging:
        for at in _on_screen(goal for _, goal in drag.unmet()):
            _draw_ring(at, 5, RED)
        for name in drag.at_limit:
            for at in _on_screen([drag.rig.matrix_world @ drag.rig.pose.bones[name].head]):
                _draw_ring(at, 8, AMBER)
                overlays.draw_label(name, (at.x + 13 * overlays.ui_scale(), at.y - 4))


def _draw_pins(rig: Any) -> None:
    """A dot holds the position, and a ring the rotation."""
    if all(bone.posewright_pin == "NONE" for bone in rig.pose.bones):
        return
    from ...scene.dragging.handles import pins_of

    for pin in pins_of(rig):
        for at in _on_screen([pin.matrix(rig)[:3, 3]]):
            if pin.position:
                overlays.draw_triangles([(at, *edge) for edge in _circle(at, 5.5)], GREEN)
            if pin.rotation:
                _draw_ring(at, 10, GREEN)


def _draw_ring(at: Vector, radius: float, colour: Colour) -> None:
    overlays.draw_lines(_circle(at, radius), colour, 2.0)


def _circle(at: Vector, radius: float) -> list[tuple[Vector, Vector]]:
    angles = (math.tau * step / 20 for step in range(21))
    radius *= overlays.ui_scale()
    return list(pairwise(at + Vector((math.cos(a), math.sin(a), 0.0)) * radius for a in angles))


def _on_screen(points: Iterable[Any]) -> list[Vector]:
    context: Any = bpy.context
    places = (location_3d_to_region_2d(context.region, context.region_data, p) for p in points)
    return [place.to_3d() for place in places if place is not None]


_OVERLAYS = (Overlay(_draw_in_world), Overlay(_draw_on_screen, stage="POST_PIXEL"))
_SWITCHES = {
    "posewright_show_pins": ("Show Pins", "Mark pinned bones in the viewport"),
    "posewright_show_limits": ("Show Limits", "Draw where the active bone's limits let it point"),
}


def register() -> None:
    for key, (name, description) in _SWITCHES.items():
        switch = BoolProperty(
            name=name, description=description, default=True, update=lambda _, c: redraw(c)
        )
        setattr(bpy.types.WindowManager, key, switch)
    for overlay in _OVERLAYS:
        overlay.show()


def unregister() -> None:
    release()
    for overlay in _OVERLAYS:
        overlay.hide()
    for key in _SWITCHES:
        delattr(bpy.types.WindowManager, key)
