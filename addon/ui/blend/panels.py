"""The Blend panel, with a part for each tool."""

from typing import Any

import bpy

from ...scene import settings
from ..common import reports
from ..common.fields import main_row
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, SidebarPanel, draw_report, draw_text
from . import tween
from .mixer import POSEWRIGHT_UL_poses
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
        row = main_row(column)
        row.prop(options, "factor", text="Tween")
        button = row.operator("posewright.tween", text="", icon="ARROW_LEFTRIGHT")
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
        buttons = POSEWRIGHT_UL_poses.show(layout, mixer, "poses", "active_pose", rows=3)
        buttons.separator()
        buttons.menu("POSEWRIGHT_MT_add_pose", text="", icon="DOWNARROW_HLT")
        row = main_row(layout)
        row.enabled = any(pose.weight for pose in mixer.poses)
        row.operator("posewright.apply_mix", text="Apply", icon="CHECKMARK")
        row.operator("posewright.reset_mix", text="Reset", icon="LOOP_BACK")


class POSEWRIGHT_PT_interpolate(_Part, SidebarPanel):
    bl_label = "Interpolate"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        options = context.window_manager.posewright_blend.interpolate
        layout.row().prop(options, "method", expand=True)
        layout.prop(options, "tolerance")
        draw_bake_options(layout, context, overwrite=False)
        split = main_row(layout).split(factor=0.65, align=True)
        button = bake_button(split, context, "posewright.interpolate", icon="IPO_BEZIER")
        fill(button, options, InterpolateOptions)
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
        button = main_row(layout).operator("posewright.crossfade", icon="NLA")
        fill(button, options, CrossfadeOptions)
        draw_report(layout, context, "crossfade")


class POSEWRIGHT_PT_make_loop(_Part, SidebarPanel):
    bl_label = "Loop"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        options = context.window_manager.posewright_blend
        layout.prop(options, "keep_travel")
        draw_bake_options(layout, context, overwrite=False)
        button = bake_button(main_row(layout), context, "posewright.make_loop", icon="FILE_REFRESH")
        fill(button, options, LoopOptions)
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
        button = bake_button(main_row(layout), context, "posewright.offset", icon="SMOOTHCURVE")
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
