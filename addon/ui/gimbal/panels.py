"""The Gimbal Lock panel: the present pose, then the scan, then the fixes."""

import math
from typing import Any

from ..common import reports
from ..common.panels import SidebarPanel, draw_report, draw_text
from .state import FIX, SCAN, ConvertOptions, active_owner

_PAGE_LENGTH = 5
_MOST_NOTES = 3
_ICONS = {"near lock": "ERROR", "detour": "SPHERECURVE"}


class POSEWRIGHT_PT_gimbal(SidebarPanel):
    bl_label = "Gimbal Lock"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.mode in {"OBJECT", "POSE"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state = context.window_manager.posewright_gimbal
        if owner := active_owner(context):
            _draw_pose(layout, context, owner)
        else:
            layout.label(text="Select a bone", icon="BONE_DATA")
        row = layout.row(align=True)
        row.prop(state, "show_rings", icon="ORIENTATION_GIMBAL")
        row.prop(state, "show_strip", icon="TIME")


def _draw_pose(layout: Any, context: Any, owner: Any) -> None:
    from ...api.gimbal.wording import mode_label
    from ...core.rotation import gimbal
    from ...scene.rotations import live

    status, mode = live.status(owner), owner.rotation_mode
    column = layout.column(align=True)
    icon = "BONE_DATA" if context.mode == "POSE" else "OBJECT_DATA"
    column.label(text=owner.name, icon=icon, translate=False)
    if status.margin is None:
        kind = "A hinge" if mode in status.margins else mode_label(mode)
        column.label(text=f"{kind} cannot lock", icon="CHECKMARK")
    else:
        warning = column.column(align=True)
        warning.alert = bool(status.margin < gimbal.DANGER)
        is_near = status.margin < gimbal.CAUTION
        text = f"{math.degrees(status.margin):.0f}° from lock"
        warning.label(text=text, icon="ERROR" if is_near else "CHECKMARK")
        verb = "are merging" if is_near else "would merge"
        warning.label(text=f"{mode[0]} and {mode[2]} {verb}", icon="BLANK1")

    column = layout.column(align=True)
    for order, margin in status.margins.items():
        row = column.row(align=True)
        name = row.row(align=True)
        name.ui_units_x = 2.2
        button = _convert_button(name, context, text=order, depress=order == mode)
        button.to, button.scope = order, "ACTIVE"
        row.progress(factor=margin / (0.5 * math.pi), text=f"{math.degrees(margin):.0f}° free")
        row.label(icon="SOLO_ON" if order == status.best else "BLANK1")

    report = reports.last(SCAN, context.object)
    bone = owner.name if context.mode == "POSE" else None
    for survey in report.rotations if report else ():
        if survey.bone == bone:
            layout.label(text=f"Whole clip: {mode_label(survey.advice)}", icon="ACTION")


def _convert_button(layout: Any, context: Any, **look: Any) -> Any:
    button = layout.operator("posewright.convert_rotations", **look)
    for name in ConvertOptions.__annotations__:
        setattr(button, name, getattr(context.window_manager.posewright_gimbal, name))
    return button


class POSEWRIGHT_PT_gimbal_scan(SidebarPanel):
    bl_label = "Findings"
    bl_parent_id = "POSEWRIGHT_PT_gimbal"
    bl_options: set[Any] = set()

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("posewright.scan_rotations", text="Scan", icon="VIEWZOOM")
        report = reports.last(SCAN, context.object)
        if report is None:
            return
        draw_text(layout, context, report.summary())
        state = context.window_manager.posewright_gimbal
        pages = math.ceil(len(report.findings) / _PAGE_LENGTH)
        first = (min(state.page, pages) - 1) * _PAGE_LENGTH
        for index, finding in enumerate(report.findings[first : first + _PAGE_LENGTH], first):
            _draw_finding(layout, index, finding)
        if pages > 1:
            layout.prop(state, "page", text=f"Page (of {pages})")
        for note in report.notes[:_MOST_NOTES]:
            draw_text(layout, context, note, "INFO")


def _draw_finding(layout: Any, index: int, finding: Any) -> None:
    from ...api.gimbal.wording import frames_label

    column = layout.column(align=True)
    icon = _ICONS.get(finding.kind, "ARROW_LEFTRIGHT")
    button = column.operator(
        "posewright.show_finding", text=finding.name, icon=icon, translate=False
    )
    button.index = index
    what = f"{finding.degrees:.0f}° from lock" if finding.kind == "near lock" else finding.kind
    caption = column.row()
    caption.scale_y, caption.alignment = 0.8, "CENTER"
    caption.label(text=f"{what}, {frames_label(*finding.frames)}")


class POSEWRIGHT_PT_gimbal_fix(SidebarPanel):
    bl_label = "Fix"
    bl_parent_id = "POSEWRIGHT_PT_gimbal"
    bl_options: set[Any] = set()

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        state = context.window_manager.posewright_gimbal
        column = layout.column()
        for name in ("to", "scope", "tolerance"):
            column.prop(state, name)
        row = column.row()
        row.use_property_split = False
        row.prop(state, "bake")
        _convert_button(layout, context, text="Convert", icon="DRIVER_ROTATIONAL_DIFFERENCE")
        repair = layout.operator("posewright.repair_flips", icon="ARROW_LEFTRIGHT")
        repair.only_selected = state.scope != "ALL"
        draw_report(layout, context, FIX, details=False)
