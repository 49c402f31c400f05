from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty

from ..common.deferred import api
from ..common.operators import JobOperator, ReportingOperator

if TYPE_CHECKING:
    from ...api import Report
    from ...core.steps import Steps

TOPIC = "limits"


class POSEWRIGHT_OT_auto_limits(JobOperator):
    bl_idname = "posewright.auto_limits"
    bl_label = "Auto Limits"
    bl_description = (
        "Limit the limbs, spine and neck of a humanoid or a quadruped. Knees and elbows become "
        "hinges, found from the rest pose and the animation"
    )
    topic = TOPIC

    overwrite: BoolProperty(
        name="Overwrite Limits",
        description="Also replace the limits that bones already have",
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Any) -> "Steps[Report]":
        return api.auto_limits.steps(context.object, overwrite=self.overwrite)


class POSEWRIGHT_OT_mirror_limits(ReportingOperator):
    bl_idname = "posewright.mirror_limits"
    bl_label = "Mirror Limits"
    bl_description = (
        "Copy the selected bones' limits to their twins on the other side. With both sides or "
        "nothing selected, copy left to right"
    )
    topic = TOPIC

    def run(self, context: Any) -> "Report":
        return api.mirror_limits(context.object, bones=_selected(context))


class POSEWRIGHT_OT_clear_limits(ReportingOperator):
    bl_idname = "posewright.clear_limits"
    bl_label = "Clear Limits"
    bl_description = "Take the limits off the selected bones, or off all if none is selected"
    topic = TOPIC

    def run(self, context: Any) -> "Report":
        return api.clear_limits(context.object, bones=_selected(context))


def _selected(context: Any) -> list[str] | None:
    return [bone.name for bone in context.selected_pose_bones_from_active_object or ()] or None
