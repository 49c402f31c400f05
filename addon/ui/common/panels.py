"""The base of every sidebar panel, and text that fits one."""

from typing import Any

import blf
import bpy

from . import reports

_MOST_DETAILS = 8


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Posewright"
    bl_options = {"DEFAULT_CLOSED"}

    def properties_layout(self) -> Any:
        """The panel's layout, with labels to the left of their fields."""
        layout: Any = self.layout
        layout.use_property_split = True
        layout.use_property_decorate = False
        return layout


class ArmaturePanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and obj.type == "ARMATURE" and obj.mode != "EDIT"


def draw_text(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps, which Blender's own do not."""
    scale = context.preferences.system.ui_scale or 1.0
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    room = context.region.width - (68 if icon == "NONE" else 92) * scale
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines):
        shown = icon if number == 0 or icon == "NONE" else "BLANK1"
        column.label(text=line, icon=shown, translate=False)


def draw_report(
    layout: Any, context: Any, topic: str, *, details: bool = True, obj: Any = None
) -> None:
    """The last report of a job on `obj` or the active object, if there is one."""
    report = reports.last(topic, obj or context.object)
    if report is None:
        return
    box = layout.box()
    draw_text(box, context, report.summary())
    lines = report.details() if details else []
    for line in lines[:_MOST_DETAILS]:
        draw_text(box, context, line, "DOT")
    if len(lines) > _MOST_DETAILS:
        box.label(text=f"and {len(lines) - _MOST_DETAILS} more", icon="BLANK1")
    for note in report.notes[:_MOST_DETAILS]:
        draw_text(box, context, note, "INFO")


def format_length(context: Any, length: float) -> str:
    """A distance in the scene's units, to three figures, with rounding noise as 0."""
    units = context.scene.unit_settings
    length = round(length, 5)
    if units.system == "NONE":
        return f"{length:.3g}"
    return bpy.utils.units.to_string(
        units.system, "LENGTH", length * units.scale_length, precision=3
    )
