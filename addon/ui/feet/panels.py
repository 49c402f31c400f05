from typing import Any

import bpy

from ...scene import settings
from ...scene.settings.feet import active_plant, is_edited, plants_of
from ..common.fields import draw_optional
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, draw_report, draw_text


class POSEWRIGHT_UL_plants(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: Any,
        active_data: Any,
        active_property: Any,
        index: Any,
        flt_flag: Any,
    ) -> None:
        row = layout.split(factor=0.62)
        row.alert = item.last <= item.first
        row.label(text=f"{item.foot.bone} {item.part.lower()}", translate=False)
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{item.first}-{item.last}")


class POSEWRIGHT_UL_feet(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: Any,
        active_data: Any,
        active_property: Any,
        index: Any,
        flt_flag: Any,
    ) -> None:
        layout.alert = item.foot.bone not in item.id_data.pose.bones
        layout.label(text=item.foot.bone, icon="BONE_DATA", translate=False)


class POSEWRIGHT_PT_feet(ArmaturePanel):
    bl_label = "Feet"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        row = layout.row()
        row.scale_y = 1.3
        bake_button(row, context, "posewright.lock_feet", icon="MOD_DYNAMICPAINT")
        draw_bake_options(layout, context)
        draw_report(layout, context, "feet")


class POSEWRIGHT_PT_plants(ArmaturePanel):
    bl_label = "Plants"
    bl_parent_id = "POSEWRIGHT_PT_feet"

    def draw(self, context: Any) -> None:
        layout, clip = self.properties_layout(), plants_of(context.object)
        row = layout.row(align=True)
        row.use_property_split = False
        row.operator("posewright.find_plants", icon="VIEWZOOM")
        row.prop(context.window_manager, "posewright_show_plants", text="", icon="OVERLAY")
        if clip is None:
            layout.operator("posewright.add_plant", icon="ADD")
            return
        _draw_list(layout, clip, "plants", "plant", rows=5)
        if plant := active_plant(context.object):
            column = layout.column(align=True)
            column.row().prop(plant, "part", expand=True)
            column.separator()
            for end in ("first", "last"):
                row = column.row(align=True)
                row.prop(plant, end)
                row.operator("posewright.trim_plant", text="", icon="TIME").end = end.upper()
        if is_edited(clip):
            draw_text(layout, context, "Edited: Lock Feet keeps to this list", "INFO")


class POSEWRIGHT_PT_feet_settings(ArmaturePanel):
    bl_label = "Feet and Floor"
    bl_parent_id = "POSEWRIGHT_PT_feet"

    def draw(self, context: Any) -> None:
        layout, stored = self.properties_layout(), settings.stored(context.object).feet
        _draw_list(layout, stored, "feet", "foot", rows=2)
        layout.prop(stored, "find_feet")
        draw_optional(layout, "Floor", stored, "use_floor", "floor")
        if not stored.use_floor and (clip := plants_of(context.object)):
            found = layout.row()
            found.enabled = False
            found.prop(clip, "floor", text="Found")
        draw_optional(layout, "Blend", stored, "use_blend", "blend")
        layout.prop(stored, "sensitivity")


def _draw_list(layout: Any, data: Any, items: str, item: str, rows: int) -> None:
    row = layout.row()
    row.template_list(f"POSEWRIGHT_UL_{items}", "", data, items, data, "active_index", rows=rows)
    buttons = row.column(align=True)
    buttons.operator(f"posewright.add_{item}", text="", icon="ADD")
    buttons.operator(f"posewright.remove_{item}", text="", icon="REMOVE")
