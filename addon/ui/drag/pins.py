"""Pinning, and the panel."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty

from ...scene.settings.drag import PIN_KINDS
from ..common.deferred import api
from ..common.fields import main_row
from ..common.operators import ReportingOperator
from ..common.panels import ArmaturePanel, draw_report, draw_text
from .tool import DragTool

if TYPE_CHECKING:
    from ...api import Report

_MOST_LISTED = 12


class POSEWRIGHT_OT_pin(ReportingOperator):
    """Hold the selected bones while others are dragged"""

    bl_idname = "posewright.pin"
    bl_label = "Pin"
    needs = "BONE"

    kind: EnumProperty(name="Hold", items=PIN_KINDS, options={"SKIP_SAVE"})
    toggle: BoolProperty(
        name="Toggle",
        description="Unpin the bones if all of them are pinned this way already",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for kind, _, text in PIN_KINDS if kind == properties.kind)

    def run(self, context: Any) -> "Report":
        bones = context.selected_pose_bones_from_active_object
        is_set = self.toggle and all(bone.posewright_pin == self.kind for bone in bones)
        kind = "NONE" if is_set else self.kind
        return api.pin_bones(
            context.object,
            [bone.name for bone in bones],
            position=kind in {"POSITION", "BOTH"},
            rotation=kind in {"ROTATION", "BOTH"},
        )


class POSEWRIGHT_OT_unpin_all(ReportingOperator):
    """Remove every pin from the armature"""

    bl_idname = "posewright.unpin_all"
    bl_label = "Unpin All"

    def run(self, context: Any) -> "Report":
        return api.unpin_bones(context.object)


class POSEWRIGHT_PT_drag(ArmaturePanel):
    bl_label = "Pin and Drag"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        if context.mode != "POSE":
            draw_text(layout, context, "Switch to Pose Mode to pin and drag bones.", "INFO")
            return
        tool = context.workspace.tools.from_space_view3d_mode("POSE")
        is_active = tool is not None and tool.idname == DragTool.bl_idname
        main_row(layout).operator(
            "wm.tool_set_by_id", text="Drag Tool", icon="VIEW_PAN", depress=is_active
        ).name = DragTool.bl_idname
        column = layout.column(align=True)
        column.operator("posewright.pin", text="Pin Selected", icon="PINNED").kind = "BOTH"
        row = column.row(align=True)
        for kind, text in (("POSITION", "Position"), ("ROTATION", "Rotation"), ("NONE", "Unpin")):
            row.operator("posewright.pin", text=text).kind = kind
        self._draw_pins(layout, context.object)
        draw_report(layout, context, "drag")

    def _draw_pins(self, layout: Any, rig: Any) -> None:
        pinned = [bone for bone in rig.pose.bones if bone.posewright_pin != "NONE"]
        if not pinned:
            return
        column = layout.box().column(align=True)
        column.use_property_split = False
        for bone in pinned[:_MOST_LISTED]:
            row = column.split(factor=0.4)
            row.label(text=bone.name, translate=False)
            row.prop(bone, "posewright_pin", text="")
        if len(pinned) > _MOST_LISTED:
            column.label(text=f"and {len(pinned) - _MOST_LISTED} more")
        column.separator()
        column.operator("posewright.unpin_all", icon="X")


class POSEWRIGHT_PT_drag_options(ArmaturePanel):
    bl_label = "Options"
    bl_parent_id = "POSEWRIGHT_PT_drag"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        if context.active_pose_bone:
            layout.prop(context.active_pose_bone, "posewright_handle")
        column = layout.column()
        column.use_property_split = False
        column.prop(context.object.posewright.drag, "guess_hinges")
        column.prop(context.window_manager, "posewright_show_pins")
        column.prop(context.window_manager, "posewright_show_limits")
