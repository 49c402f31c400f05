"""The toolbar tool and its gizmo."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from ..common.deferred import api
from . import overlay
from .modal import POSEWRIGHT_OT_drag

_DEFAULT_TOOL = "builtin.select_box"


class POSEWRIGHT_GGT_drag(bpy.types.GizmoGroup):
    bl_label = "Pin and Drag"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.active_pose_bone in (context.selected_pose_bones or ())

    def setup(self, context: Any) -> None:
        self._arrows, self._dials = [], []
        for axis, colour in zip("XYZ", overlay.axis_colours(), strict=True):
            arrow = self._add("GIZMO_GT_arrow_3d", colour, axis=axis)
            arrow.length = 0.75
            arrow.matrix_offset = Matrix.Translation((0.0, 0.0, 0.25))
            self._arrows.append(arrow)
            dial = self._add("GIZMO_GT_dial_3d", colour, axis=axis, turning=True)
            dial.draw_options = {"CLIP"}
            dial.scale_basis = 0.6
            self._dials.append(dial)
        self._ring = self._add("GIZMO_GT_move_3d", (1.0, 1.0, 1.0))
        self._ring.draw_options = {"ALIGN_VIEW", "FILL_SELECT"}
        self._ring.scale_basis = 0.2
        self._ring.select_bias = 10.0

    def draw_prepare(self, context: Any) -> None:
        bone = context.active_pose_bone
        handle = Matrix.Translation(api.handle_position(bone.id_data, bone.name).tolist())
        head = Matrix.Translation(bone.id_data.matrix_world @ bone.head)
        self._ring.matrix_basis = handle
        for axis, (arrow, dial) in enumerate(zip(self._arrows, self._dials, strict=True)):
            facing = Vector((0, 0, 1)).rotation_difference(Matrix.Identity(3)[axis])
            arrow.matrix_basis = handle @ facing.to_matrix().to_4x4()
            dial.matrix_basis = head @ facing.to_matrix().to_4x4()
        for gizmo in self.gizmos:
            gizmo.hide = overlay.is_dragging() and not gizmo.is_modal

    def _add(self, kind: str, colour: Any, **options: Any) -> Any:
        gizmo: Any = self.gizmos.new(kind)
        gizmo.color = gizmo.color_highlight = colour[:3]
        gizmo.alpha, gizmo.alpha_highlight = 0.7, 1.0
        gizmo.line_width = 2.0
        properties = gizmo.target_set_operator(POSEWRIGHT_OT_drag.bl_idname)
        for name, value in {"release_confirm": True, **options}.items():
            setattr(properties, name, value)
        return gizmo


class DragTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "POSE"
    bl_idname = "posewright.drag_tool"
    bl_label = "Pin and Drag"
    bl_description = "Drag a bone, and the body follows while pinned bones stay"
    bl_icon = "ops.pose.relax"
    bl_widget = "POSEWRIGHT_GGT_drag"
    bl_keymap = (
        (
            POSEWRIGHT_OT_drag.bl_idname,
            {"type": "LEFTMOUSE", "value": "CLICK_DRAG"},
            {"properties": [("release_confirm", True), ("pick", True)]},
        ),
    )

    @staticmethod
    def draw_settings(context: Any, layout: Any, tool: Any) -> None:
        row = layout.row(align=True)
        row.operator("posewright.pin", text="Pin", icon="PINNED").kind = "BOTH"
        row.operator("posewright.pin", text="Unpin", icon="UNPINNED").kind = "NONE"


def register() -> None:
    bpy.utils.register_tool(DragTool, after={"builtin.transform"}, separator=True)


def unregister() -> None:
    # A workspace would go on naming the tool, and looking for its gizmo.
    context: Any = bpy.context
    for window in context.window_manager.windows:
        tool = window.workspace.tools.from_space_view3d_mode("POSE")
        with context.temp_override(window=window):
            if tool and tool.idname == DragTool.bl_idname and context.mode == "POSE":
                bpy.ops.wm.tool_set_by_id(name=_DEFAULT_TOOL, space_type="VIEW_3D")
    for workspace in bpy.data.workspaces:
        tool = workspace.tools.from_space_view3d_mode("POSE")
        if tool and tool.idname == DragTool.bl_idname:
            tool.idname = _DEFAULT_TOOL
    bpy.utils.unregister_tool(DragTool)
