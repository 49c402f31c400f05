from typing import Any

from ..common.fields import main_row
from ..common.panels import ArmaturePanel, draw_report, draw_text
from .operators import TOPIC

_AXES = ("Bend X", "Twist Y", "Side Z")


class POSEWRIGHT_PT_limits(ArmaturePanel):
    bl_label = "Limits"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        buttons = layout.column(align=True)
        main_row(buttons).operator("posewright.auto_limits", icon="CON_ROTLIMIT")
        row = buttons.row(align=True)
        row.operator("posewright.mirror_limits", text="Mirror", icon="MOD_MIRROR")
        row.operator("posewright.clear_limits", text="Clear", icon="X")
        draw_report(layout, context, TOPIC, details=False)

        bone = context.active_pose_bone
        if bone is None:
            draw_text(layout, context, "Select a bone in Pose Mode to edit its limits.")
            return
        layout.label(text=bone.name, icon="BONE_DATA", translate=False)
        for axis in range(3):
            _draw_axis(layout.column(align=True), bone, axis)


class POSEWRIGHT_PT_limits_advanced(ArmaturePanel):
    bl_label = "Axes and Bend"
    bl_parent_id = "POSEWRIGHT_PT_limits"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.active_pose_bone is not None

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        own = context.active_pose_bone.posewright_range
        layout.column().prop(own, "axes")
        layout.column().prop(own, "preferred", text="Preferred")
        layout.use_property_split = False
        layout.prop(own, "keep_off_axis")


def _draw_axis(layout: Any, bone: Any, axis: int) -> None:
    own = bone.posewright_range
    heading = layout.row()
    heading.prop(own, "use", index=axis, text=_AXES[axis])
    heading.label(text=_state(bone, axis))
    if own.use[axis]:
        row = layout.row(align=True)
        row.alert = own.min[axis] > own.max[axis]
        row.prop(own, "min", index=axis, text="")
        row.prop(own, "max", index=axis, text="")


def _state(bone: Any, axis: int) -> str:
    own, letter = bone.posewright_range, "xyz"[axis]
    if bone.lock_rotation[axis] or (own.use[axis] and own.min[axis] == own.max[axis] == 0):
        return "Locked"
    if own.use[axis]:
        return ""
    if getattr(bone, f"lock_ik_{letter}"):
        return "IK lock"
    return "IK limit" if getattr(bone, f"use_ik_limit_{letter}") else ""
