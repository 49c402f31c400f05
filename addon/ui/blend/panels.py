"""The Blend panel, with a part for each tool."""

from typing import Any

import bpy

from ...scene import settings
from ..common import reports
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, SidebarPanel, draw_report, draw_text
from . import tween
from .options import CrossfadeOptions, InterpolateOptions, LoopOptions, OffsetOptions, fill


class POSEWRIGHT_PT_blend(SidebarPanel):
    bl_label = "Blend"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.mode != "EDIT"

    def draw(self, context: Any) -> None:
        if context.object.type != "ARMATURE":
            return
        layout: Any = self.layout
        options = context.window_manager.posewright_blend.tween
        column = layout.column()
        column.enabled = context.object.mode == "POSE"
        row = column.row(align=True)
        row.scale_y = 1.2
        row.prop(options, "factor", text="Tween")
        button = row.operator("posewright.tween", text="", icon="MOUSE_MOVE")
        fill(button, options, tween.TweenOptions)
        column.row().prop(options, "method", expand=True)
        row = column.row()
        row.prop(options, "long_way")
        row.prop(settings.stored(context.object).blend, "hold_pins")
        if not column.enabled:
            draw_text(layout, context, "Switch to Pose Mode to tween", "INFO")
        elif problem := reports.last(tween.TOPIC, context.object):
            draw_text(layout, context, str(problem), "ERROR")


class _Part:
    bl_parent_id = "POSEWRIGHT_PT_blend"


class POSEWRIGHT_PT_pose_mixer(_Part, ArmaturePanel):
    bl_label = "Pose Mixer"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        mixer = settings.stored(context.object).blend
        row = layout.row(align=True)
        row.operator("posewright.capture_pose", text="Capture", icon="ADD")
        row.menu("POSEWRIGHT_MT_add_pose", text="", icon="DOWNARROW_HLT")
        row.separator()
        row.operator("posewright.remove_pose", text="", icon="REMOVE")
        layout.template_list(
            "POSEWRIGHT_UL_poses", "", mixer, "poses", mixer, "active_pose", rows=3
        )
        row = layout.row(align=True)
        row.enabled = any(pose.weight for pose in mixer.poses)
        row.operator("posewright.apply_mix", text="Apply", icon="CHECKMARK")
        row.operator("posewright.reset_mix", text="Reset", icon="LOOP_BACK")


class POSEWRIGHT_PT_interpolate(_Part, SidebarPanel):
    bl_label = "Interpolate"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        options = context.window_manager.posewright_blend.interpolate
        layout.row().prop(options, "method", expand=True)
        layout.prop(options, "tolerance")
        draw_bake_options(layout, context, overwrite=False)
        split = layout.split(factor=0.65, align=True)
        fill(bake_button(split, context, "posewright.interpolate"), options, InterpolateOptions)
        bake_button(split, context, "posewright.clear_inbetweens", text="Clear")
        draw_report(layout, context, "interpolate", details=False)


class POSEWRIGHT_PT_crossfade(_Part, SidebarPanel):
    bl_label = "Crossfade"

    def draw(self, context: Any) -> None:
        layout, options = self.properties_layout(), context.window_manager.posewright_blend
        column = layout.column()
        column.prop_search(options, "first", bpy.data, "actions")
        column.prop_search(options, "second", bpy.data, "actions")
        for name in ("overlap", "easing", "align"):
            column.prop(options, name)
        if context.object.pose and options.align != "NONE":
            column.prop_search(options, "root", context.object.pose, "bones")
        fill(layout.operator("posewright.crossfade"), options, CrossfadeOptions)
        draw_report(layout, context, "crossfade")


class POSEWRIGHT_PT_make_loop(_Part, SidebarPanel):
    bl_label = "Loop"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        options = context.window_manager.posewright_blend
        draw_bake_options(layout, context, overwrite=False)
        layout.prop(options, "keep_travel")
        fill(bake_button(layout, context, "posewright.make_loop"), options, LoopOptions)
        draw_report(layout, context, "loop", details=False)


class POSEWRIGHT_PT_offset(_Part, ArmaturePanel):
    bl_label = "Offset"

    def draw(self, context: Any) -> None:
        layout, options = self.properties_layout(), context.window_manager.posewright_blend
        draw_text(layout, context, "Turn bones without keying, or give angles:")
        column = layout.column()
        for name in OffsetOptions.__annotations__:
            column.prop(options, name)
        draw_bake_options(layout, context)
        button = bake_button(layout, context, "posewright.offset", text="Spread Offset")
        fill(button, options, OffsetOptions)
        draw_report(layout, context, "offset", details=False)


CLASSES = (
    POSEWRIGHT_PT_blend,
    POSEWRIGHT_PT_pose_mixer,
    POSEWRIGHT_PT_interpolate,
    POSEWRIGHT_PT_crossfade,
    POSEWRIGHT_PT_make_loop,
    POSEWRIGHT_PT_offset,
)
