from typing import Any

from ...scene import settings
from ..common.fields import ItemList, draw_optional
from ..common.panels import ArmaturePanel


class POSEWRIGHT_UL_colliders(ItemList):
    add_operator = "posewright.add_colliders"
    remove_operator = "posewright.remove_collider"

    def draw_row(self, layout: Any, item: Any) -> None:
        shape = layout.enum_item_icon(item, "shape", item.shape)
        name = item.object.name if item.object else "No object"
        layout.label(text=name, icon_value=shape, translate=False)
        tick = "CHECKBOX_HLT" if item.enabled else "CHECKBOX_DEHLT"
        layout.prop(item, "enabled", text="", icon=tick, emboss=False)


class POSEWRIGHT_PT_colliders(ArmaturePanel):
    bl_label = "Colliders"

    def draw(self, context: Any) -> None:
        layout, stored = self.properties_layout(), settings.stored(context.object).colliders
        POSEWRIGHT_UL_colliders.show(layout, stored, "objects")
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
