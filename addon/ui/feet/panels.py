from typing import Any

from ...scene import settings
from ...scene.settings.feet import active_plant, is_edited, plants_of
from ..common.fields import ItemList, draw_optional, main_row
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, draw_report, draw_text


class POSEWRIGHT_UL_plants(ItemList):
    add_operator = "posewright.add_plant"
    remove_operator = "posewright.remove_plant"

    def draw_row(self, layout: Any, item: Any) -> None:
        row = layout.split(factor=0.62)
        row.alert = item.last <= item.first
        row.label(text=f"{item.foot.bone} {item.part.lower()}", translate=False)
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{item.first}-{item.last}")


class POSEWRIGHT_UL_feet(ItemList):
    add_operator = "posewright.add_foot"
    remove_operator = "posewright.remove_foot"

    def draw_row(self, layout: Any, item: Any) -> None:
        layout.alert = item.foot.bone not in item.id_data.pose.bones
        layout.label(text=item.foot.bone, icon="BONE_DATA", translate=False)


class POSEWRIGHT_PT_feet(ArmaturePanel):
    bl_label = "Feet"

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        draw_bake_options(layout, context)
        bake_button(main_row(layout), context, "posewright.lock_feet", icon="MOD_DYNAMICPAINT")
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
        POSEWRIGHT_UL_plants.show(layout, clip, "plants", rows=5)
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
        POSEWRIGHT_UL_feet.show(layout, stored, "feet")
        layout.prop(stored, "find_feet")
        draw_optional(layout, "Floor", stored, "use_floor", "floor")
        if not stored.use_floor and (clip := plants_of(context.object)):
            found = layout.row()
            found.enabled = False
            found.prop(clip, "floor", text="Found")
        draw_optional(layout, "Blend", stored, "use_blend", "blend")
        layout.prop(stored, "sensitivity")
