"""The Gimbal Lock panel: the present pose, then the scan, then the fixes."""

import math
from typing import Any

from ..common import reports
from ..common.fields import main_row
from ..common.panels import SidebarPanel, draw_report, draw_text
from .state import FIX, SCAN, ConvertOptions, active_owner

_PAGE_LENGTH = 3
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
            _draw_warning(layout.column(align=True), context, owner)
            _draw_orders(layout, context, owner)
        else:
            draw_text(layout, context, "Select a bone to see how near lock it is.")
        row = layout.row(align=True)
        row.prop(state, "show_rings", icon="ORIENTATION_GIMBAL")
        row.prop(state, "show_strip", icon="TIME")


def _draw_warning(layout: Any, context: Any, owner: Any) -> None:
    from ...api.gimbal.wording import mode_label
    from ...core.rotation import euler, gimbal
    from ...scene.rotations import live

    margin, mode = live.margin(owner), owner.rotation_mode
    icon = "BONE_DATA" if context.mode == "POSE" else "OBJECT_DATA"
    layout.label(text=owner.name, icon=icon, translate=False)
    if margin is None:
        kind = "A hinge" if mode in euler.ORDERS else mode_label(mode)
        layout.label(text=f"{kind} cannot lock", icon="CHECKMARK")
        return
    layout.alert = bool(margin < gimbal.DANGER)
    icon, verb = (
        ("ERROR", "are merging") if margin < gimbal.CAUTION else ("CHECKMARK", "would merge")
    )
    layout.label(text=f"{math.degrees(margin):.0f}° from lock", icon=icon)
    layout.label(text=f"{mode[0]} and {mode[2]} {verb}", icon="BLANK1")


def _draw_orders(layout: Any, context: Any, owner: Any) -> None:
    """A bar for each order in the present pose, and the scan's advice for the whole clip."""
    from ...api.gimbal.wording import mode_label
    from ...scene.rotations import live

    margins, best = live.order_margins(owner)
    column = layout.column(align=True)
    for order, margin in margins.items():
        row = column.row(align=True)
        name = row.row(align=True)
        name.ui_units_x = 2.2
        button = _convert_button(name, context, text=order, depress=order == owner.rotation_mode)
        button.to, button.scope = order, "ACTIVE"
        row.progress(factor=margin / (0.5 * math.pi), text=f"{math.degrees(margin):.0f}° free")
        row.label(icon="SOLO_ON" if order == best else "BLANK1")

    report = reports.last(SCAN, context.object)
    bone = owner.name if context.mode == "POSE" else None
    for survey in report.rotations if report else ():
        if survey.bone == bone:
            layout.label(text=f"Best for the clip: {mode_label(survey.advice)}", icon="ACTION")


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
        main_row(layout).operator("posewright.scan_rotations", text="Scan", icon="VIEWZOOM")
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
        column.prop(state, "to")
        column.prop(state, "scope")
        buttons = layout.column(align=True)
        icon = "DRIVER_ROTATIONAL_DIFFERENCE"
        _convert_button(main_row(buttons), context, text="Convert", icon=icon)
        repair = buttons.operator("posewright.repair_flips", icon="ARROW_LEFTRIGHT")
        repair.only_selected = state.scope != "ALL"
        draw_report(layout, context, FIX, details=False)


class POSEWRIGHT_PT_gimbal_options(SidebarPanel):
    bl_label = "Convert Options"
    bl_parent_id = "POSEWRIGHT_PT_gimbal"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        state = context.window_manager.posewright_gimbal
        layout.prop(state, "tolerance")
        layout.prop(state, "bake")
