"""What the panel remembers while Blender runs. None of it is saved."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty

from ..common.operators import redraw
from ..common.options import tolerance_property
from ..common.overlays import Overlay, timeline_overlay

SCAN, FIX = "gimbal scan", "gimbal fix"
"""The topics of the reports."""

_ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")


def active_owner(context: Any) -> Any:
    """The active bone in Pose Mode, and else the active object."""
    return context.active_pose_bone if context.mode == "POSE" else context.object


def _draw_rings() -> None:
    from . import rings

    rings.draw(bpy.context, active_owner(bpy.context))


def _draw_strip() -> None:
    from . import strip

    strip.draw(bpy.context)


RINGS = Overlay(_draw_rings, stage="POST_PIXEL")
STRIP = timeline_overlay(_draw_strip)


def _switch(overlay: Overlay, name: str, description: str) -> Any:
    return BoolProperty(
        name=name,
        description=description,
        get=lambda self: overlay.is_shown,
        set=lambda self, shown: overlay.show(shown),
        update=lambda self, context: redraw(context),
    )


class ConvertOptions:
    to: EnumProperty(
        name="To",
        items=(
            ("BEST", "Best", "Move whatever comes near lock to its safest mode, and nothing else"),
            ("QUATERNION", "Quaternion", "Never locks, but its curves are hard to edit"),
            *((order, f"{order} Euler", f"Locks when {order[1]} is 90°") for order in _ORDERS),
            ("AXIS_ANGLE", "Axis Angle", "An angle about an axis"),
        ),
    )
    scope: EnumProperty(
        name="Bones",
        items=(
            ("ALL", "All Animated", "Every bone with animated rotation, and the object itself"),
            ("SELECTED", "Selected", "The selected bones; outside Pose Mode, the object itself"),
            ("ACTIVE", "Active", "The active bone; outside Pose Mode, the object itself"),
        ),
    )
    tolerance: tolerance_property("How far the motion may change")
    bake: BoolProperty(
        name="Bake Modifiers",
        description=(
            "Where the new mode cannot repeat curve modifiers or extrapolation, key their motion "
            "over the scene's range. Otherwise such bones are left alone"
        ),
    )


class PosewrightGimbalState(ConvertOptions, bpy.types.PropertyGroup):
    show_rings: _switch(RINGS, "Rings", "Draw the gimbal rings, and mark other bones near lock")
    show_strip: _switch(STRIP, "Timeline", "Draw the risk that Scan found in the timeline")
    page: IntProperty(name="Page", description="Which findings to list", default=1, min=1)


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.posewright_gimbal = PointerProperty(type=PosewrightGimbalState)


def unregister() -> None:
    RINGS.hide()
    STRIP.hide()
    manager: Any = bpy.types.WindowManager
    del manager.posewright_gimbal
