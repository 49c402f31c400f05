from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty

from ...core.steps import Steps
from ...scene import settings
from ...scene.settings.follow_through import PRESETS
from ..common.deferred import api
from ..common.operators import JobOperator, ReportingOperator
from ..common.options import BakeOptions

if TYPE_CHECKING:
    from ...api import Report

TOPIC = "follow_through"


def _selected(context: Any) -> list[str]:
    return [bone.name for bone in context.selected_pose_bones_from_active_object or ()]


class POSEWRIGHT_OT_follow_through(BakeOptions, JobOperator):
    bl_idname = "posewright.follow_through"
    bl_label = "Follow Through"
    bl_description = "Let the selected bones swing, sag and drag behind the animation, and key them"
    topic = TOPIC
    needs = "BONE"

    def steps(self, context: Any) -> "Steps[Report]":
        return api.follow_through.steps(
            context.object,
            _selected(context),
            frames=self.frames(context),
            overwrite=self.overwrite,
        )


class POSEWRIGHT_OT_settle(JobOperator):
    bl_idname = "posewright.settle"
    bl_label = "Settle"
    bl_description = "On this frame, let the selected bones fall limp onto the floor and colliders"
    topic = TOPIC
    needs = "BONE"

    def steps(self, context: Any) -> "Steps[Report]":
        return api.settle.steps(context.object, _selected(context))


class POSEWRIGHT_OT_follow_through_preset(ReportingOperator):
    bl_idname = "posewright.follow_through_preset"
    bl_label = "Follow Through Preset"
    bl_description = "Set stiffness, damping, gravity and friction for this kind of chain"
    bl_options = {"UNDO", "INTERNAL"}

    preset: EnumProperty(name="Preset", items=[(n.upper(), n.title(), "") for n in PRESETS])

    def run(self, context: Any) -> None:
        stored = settings.editable(context.object).follow_through
        for name, value in PRESETS[self.preset.lower()].items():
            setattr(stored, name, value)


CLASSES = (POSEWRIGHT_OT_follow_through, POSEWRIGHT_OT_settle, POSEWRIGHT_OT_follow_through_preset)
