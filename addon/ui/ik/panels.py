from typing import Any

from ...scene.settings.ik import SOLVERS
from ..common import reports
from ..common.fields import draw_optional, main_row
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, draw_report, draw_text, format_length


def _reaching_for(context: Any) -> Any:
    """The rig that has the active object as a target or a pole, so that the panel stays in view."""
    active = context.object
    rigs = (obj for obj in context.scene.objects if obj.pose) if active else ()
    for rig in rigs:
        for goal in (bone.posewright_goal for bone in rig.pose.bones if bone.posewright_has_goal):
            if active in (goal.target.object, goal.pole.object):
                return rig
    return None


class POSEWRIGHT_PT_ik(ArmaturePanel):
    bl_label = "IK Goals"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) or _reaching_for(context) is not None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig = context.object if ArmaturePanel.poll(context) else _reaching_for(context)
        layout.context_pointer_set("object", rig)
        bones = [bone for bone in rig.pose.bones if bone.posewright_has_goal]
        if bones:
            column = layout.box().column(align=True)
            for bone in bones:
                _draw_goal_row(column, context, bone)
        else:
            draw_text(layout, context, "Select a bone in Pose Mode, then give it a goal.")
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("posewright.add_goal", icon="ADD")
        row.operator("posewright.remove_goal", text="", icon="REMOVE")
        column.operator(
            "posewright.goals_from_constraints", text="From IK Constraints", icon="CON_KINEMATIC"
        )
        draw_bake_options(layout, context)
        row = main_row(layout)
        row.operator("posewright.solve_pose", icon="POSE_HLT")
        bake_button(row, context, "posewright.bake_ik", text="Bake", icon="ACTION")
        report = reports.last("ik", rig)
        draw_report(layout, context, "ik", details=not getattr(report, "met", True), obj=rig)


def _draw_goal_row(layout: Any, context: Any, bone: Any) -> None:
    from ...scene.goals.gauge import current_miss

    miss, goal = current_miss(bone), bone.posewright_goal
    figures, icon = [], "DOT"
    if miss is not None and miss.is_met:
        icon = "CHECKMARK"
    elif miss is not None:
        if miss.distance is not None:
            figures.append(format_length(context, miss.distance))
        if miss.degrees is not None:
            figures.append(f"{miss.degrees:.1f}°")
        if bone.posewright_influence == 1:
            icon = "ERROR"
    elif goal.target.object is None:
        figures, icon = ["No target"], "ERROR"
    is_active = bone.bone == bone.id_data.data.bones.active
    row = layout.row(align=True)
    name = row.row()
    name.alignment = "LEFT"
    name.operator(
        "posewright.select_goal",
        text=bone.name,
        depress=is_active,
        emboss=is_active,
        translate=False,
    ).bone = bone.name
    status = row.row()
    status.alignment, status.alert = "RIGHT", icon == "ERROR"
    status.label(text=", ".join(figures))
    status.label(icon=icon)


def _active_goal_bone(context: Any) -> Any:
    active = context.object.data.bones.active
    bone = active and context.object.pose.bones.get(active.name)
    return bone if bone and bone.posewright_has_goal else None


class POSEWRIGHT_PT_ik_goal(ArmaturePanel):
    bl_label = "Active Goal"
    bl_parent_id = "POSEWRIGHT_PT_ik"
    bl_options = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and _active_goal_bone(context) is not None

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        bone = _active_goal_bone(context)
        goal = bone.posewright_goal
        is_placing = goal.kind in {"POSITION", "POSE"}
        layout.prop(goal, "kind")
        if is_placing:
            layout.row().prop(goal, "point", expand=True)
        _draw_reference(layout, goal.target, "Target")
        if is_placing:
            row = _draw_reference(layout, goal.pole, "Pole")
            if goal.pole.object is None:
                row.operator("posewright.add_pole", text="", icon="ADD")
            else:
                draw_optional(layout, "Pole Angle", goal, "use_pole_angle", "pole_angle")
        layout.prop(goal, "chain_length", text="Chain" if goal.chain_length else "Chain (Auto)")
        if is_placing:
            layout.prop(goal, "softness")
            layout.prop(goal, "move_root", text="Move Root")
        layout.prop(bone, "posewright_influence")


def _draw_reference(layout: Any, reference: Any, label: str) -> Any:
    column = layout.column(align=True)
    row = column.row(align=True)
    row.prop(reference, "object", text=label)
    if reference.object and reference.object.type == "ARMATURE":
        column.prop_search(reference, "bone", reference.object.data, "bones")
    return row


class POSEWRIGHT_PT_ik_solver(ArmaturePanel):
    bl_label = "Solver"
    bl_parent_id = "POSEWRIGHT_PT_ik"
    bl_order = 10

    def draw(self, context: Any) -> None:
        layout = self.properties_layout()
        layout.prop(context.object.posewright.ik, "solver")
        layout.operator("posewright.compare_solvers", icon="TIME")
        report = reports.last("solvers", context.object)
        if report is None:
            return
        labels = {name: label for name, label, *_ in SOLVERS}
        box = layout.box()
        for result in report.solvers:
            column = box.column(align=True)
            column.scale_y = 0.8
            row = column.row()
            row.label(text=labels[result.solver], icon="CHECKMARK" if result.met else "ERROR")
            time = row.row()
            time.alignment = "RIGHT"
            time.label(text=f"{result.seconds * 1000:.1f} ms")
            miss = f"{format_length(context, result.miss)}, {result.angle:.1f}°"
            column.label(text=f"{miss}, {result.iterations:.0f} steps", icon="BLANK1")


CLASSES = (POSEWRIGHT_PT_ik, POSEWRIGHT_PT_ik_goal, POSEWRIGHT_PT_ik_solver)
