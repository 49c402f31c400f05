from typing import Any

import bpy

from ...scene import settings
from ..common.fields import draw_optional
from ..common.panels import ArmaturePanel


class POSEWRIGHT_UL_colliders(bpy.types.UIList):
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
        shape = layout.enum_item_icon(item, "shape", item.shape)
        name = item.object.name if item.object else "No object"
        layout.label(text=name, icon_value=shape, translate=False)
        tick = "CHECKBOX_HLT" if item.enabled else "CHECKBOX_DEHLT"
        layout.prop(item, "enabled", text="", icon=tick, emboss=False)


class POSEWRIGHT_PT_colliders(ArmaturePanel):
    bl_label = "Colliders"

    def draw(self, context: Any) -> None:
        layout, stored = self.properties_layout(), settings.stored(context.object).colliders
        row = layout.row()
        row.template_list(
            "POSEWRIGHT_UL_colliders", "", stored, "objects", stored, "active_index", rows=2
        )
        buttons = row.column(align=True)
        buttons.operator("posewright.add_colliders", text="", icon="ADD")
        buttons.operator("posewright.remove_collider", text="", icon="REMOVE")
        if stored.active_index < len(stored.objects):
            column = layout.column()
            column.prop(stored.objects[stored.active_index], "object")
            column.prop(stored.objects[stored.active_index], "shape")

        layout.separator()
        draw_optional(layout, "Floor", stored, "use_floor", "floor")
        layout.prop(stored, "radius")
        if bone := context.active_pose_bone:
            box = layout.box()
            box.label(text=bone.name, icon="BONE_DATA", translate=False)
            own = bone.posewright_collision
            box.prop(own, "collides")
            draw_optional(box, "Radius", own, "use_radius", "radius").active = own.collides
