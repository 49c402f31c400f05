from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, StringProperty

from ...core.steps import Steps
from ...scene.settings.ik import GOAL_KINDS, GOAL_POINTS
from ..common import reports
from ..common.deferred import api
from ..common.operators import JobOperator, ReportingOperator
from ..common.options import BakeOptions

if TYPE_CHECKING:
    from ...api import Report


def has_goals(obj: Any) -> bool:
    return any(bone.posewright_has_goal for bone in obj.pose.bones)


class _OnGoals(ReportingOperator):
    topic = "ik"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Add a goal to a bone first")
        return has_goals(context.object)


class _OnActiveGoal(ReportingOperator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Select a bone that has a goal")
        active = context.object.data.bones.active
        return active is not None and context.object.pose.bones[active.name].posewright_has_goal


class POSEWRIGHT_OT_add_goal(ReportingOperator):
    """Make the active bone reach for the other selected object, or else for a new empty"""

    bl_idname = "posewright.add_goal"
    bl_label = "Add Goal"
    needs = "BONE"

    kind: EnumProperty(name="Goal", items=GOAL_KINDS)
    point: EnumProperty(name="Point", items=GOAL_POINTS, default="TAIL")

    def run(self, context: Any) -> "Report":
        bone = context.active_pose_bone or context.selected_pose_bones[0]
        reports.forget("ik", bone.id_data)
        target = _selected_target(context, bone.id_data)
        return api.add_goal(bone.id_data, bone.name, target, kind=self.kind, point=self.point)


def _selected_target(context: Any, rig: Any) -> Any:
    """The one selected object that is neither part of the character nor a target already."""
    goals = [bone.posewright_goal for bone in rig.pose.bones if bone.posewright_has_goal]
    taken = {rig, *rig.children_recursive}
    taken |= {reference.object for goal in goals for reference in (goal.target, goal.pole)}
    others = [
        obj
        for obj in context.selected_objects
        if obj not in taken
        and obj.type != "ARMATURE"
        and obj.find_armature() != rig
        and rig not in obj.children_recursive
    ]
    return others[0] if len(others) == 1 else None


class POSEWRIGHT_OT_remove_goal(_OnActiveGoal):
    """Remove the active bone's goal. Its target stays in the scene"""

    bl_idname = "posewright.remove_goal"
    bl_label = "Remove Goal"

    def run(self, context: Any) -> "Report":
        reports.forget("ik", context.object)
        return api.remove_goal(context.object, context.object.data.bones.active.name)


class POSEWRIGHT_OT_add_pole(_OnActiveGoal):
    """Make a pole where the knee or elbow already points"""

    bl_idname = "posewright.add_pole"
    bl_label = "Add Pole"

    def run(self, context: Any) -> "Report":
        return api.add_pole(context.object, context.object.data.bones.active.name)


class POSEWRIGHT_OT_select_goal(ReportingOperator):
    """Make this goal's bone the active one, to show its settings"""

    bl_idname = "posewright.select_goal"
    bl_label = "Select Goal"
    bl_options = {"UNDO", "INTERNAL"}

    bone: StringProperty()

    def run(self, context: Any) -> None:
        from ...scene import selection

        selection.select_only(context.object, self.bone)


class POSEWRIGHT_OT_goals_from_constraints(ReportingOperator):
    """Make a goal for each of the rig's IK constraints. Bake then mutes those constraints"""

    bl_idname = "posewright.goals_from_constraints"
    bl_label = "Goals From IK Constraints"
    topic = "ik"

    def run(self, context: Any) -> "Report":
        return api.goals_from_constraints(context.object)


class POSEWRIGHT_OT_solve_pose(_OnGoals):
    """Pose the rig to meet its goals on this frame, and key it if auto-keying is on"""

    bl_idname = "posewright.solve_pose"
    bl_label = "Solve"

    def run(self, context: Any) -> "Report":
        return api.solve_pose(context.object)


class POSEWRIGHT_OT_bake_ik(BakeOptions, _OnGoals, JobOperator):
    """Key the chains on every frame, so that they meet their goals without the add-on"""

    bl_idname = "posewright.bake_ik"
    bl_label = "Bake IK"

    def steps(self, context: Any) -> "Steps[Report]":
        frames = self.frames(context)
        return api.bake_ik.steps(context.object, frames=frames, overwrite=self.overwrite)


class POSEWRIGHT_OT_compare_solvers(_OnGoals, JobOperator):
    """Try every solver on these goals and this pose. Nothing is changed"""

    bl_idname = "posewright.compare_solvers"
    bl_label = "Compare Solvers"
    bl_options = {"REGISTER"}
    topic = "solvers"

    def steps(self, context: Any) -> "Steps[Report]":
        return api.compare_solvers.steps(context.object)


CLASSES = (
    POSEWRIGHT_OT_add_goal,
    POSEWRIGHT_OT_remove_goal,
    POSEWRIGHT_OT_add_pole,
    POSEWRIGHT_OT_select_goal,
    POSEWRIGHT_OT_goals_from_constraints,
    POSEWRIGHT_OT_solve_pose,
    POSEWRIGHT_OT_bake_ik,
    POSEWRIGHT_OT_compare_solvers,
)
