"""Scan, go to a finding, convert and repair."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty

from ...errors import PosewrightError
from ..common import reports
from ..common.deferred import api
from ..common.operators import JobOperator, Outcome, ReportingOperator
from .state import FIX, SCAN, STRIP, ConvertOptions


class POSEWRIGHT_OT_scan_rotations(JobOperator):
    """Look for gimbal lock, flips and detours in every bone and on every frame"""

    bl_idname = "posewright.scan_rotations"
    bl_label = "Scan Rotations"
    bl_options = {"REGISTER"}
    needs = "OBJECT"
    topic = SCAN

    def steps(self, context: Any) -> Any:
        return api.scan_rotations.steps(context.object)

    def show(self, context: Any, report: Any) -> Outcome:
        context.window_manager.posewright_gimbal.page = 1
        reports.forget(FIX, context.object)
        STRIP.show()
        return super().show(context, report)


class POSEWRIGHT_OT_show_finding(ReportingOperator):
    """Select the bone and go to the frame"""

    bl_idname = "posewright.show_finding"
    bl_label = "Show Finding"
    bl_options = {"UNDO", "INTERNAL"}
    needs = "OBJECT"

    index: IntProperty(min=0)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        report = reports.last(SCAN, context.object)
        lines = report.details()[properties.index :][:1] if report else []
        return ".\n".join([*lines, "Click to select it and go to the frame"])

    def run(self, context: Any) -> None:
        obj = context.object
        report = reports.last(SCAN, obj)
        if report is None or self.index >= len(report.findings):
            raise PosewrightError("That finding is out of date. Scan again.")
        finding = report.findings[self.index]
        if finding.bone is not None:
            from ...scene import selection

            selection.select_only(obj, finding.bone)
            if obj.mode != "POSE" and obj.is_editable and obj.visible_get():
                bpy.ops.object.mode_set(mode="POSE")
        context.scene.frame_set(math.floor(finding.frame + 0.5))


class _Fix(JobOperator):
    needs = "OBJECT"
    topic = FIX

    def show(self, context: Any, report: Any) -> Outcome:
        if reports.last(SCAN, context.object):
            reports.remember(SCAN, context.object, api.scan_rotations(context.object))
        return super().show(context, report)


def _chosen_bones(context: Any, scope: str) -> list[str] | None:
    """None for all. Outside Pose Mode no bone is chosen, which leaves the object."""
    if scope == "ALL":
        return None
    if context.mode != "POSE":
        return []
    bones = context.selected_pose_bones if scope == "SELECTED" else [context.active_pose_bone]
    names = [bone.name for bone in bones if bone and bone.id_data == context.object]
    if not names:
        raise PosewrightError("Select a bone first.")
    return names


class POSEWRIGHT_OT_convert_rotations(ConvertOptions, _Fix):
    """Change the rotation mode and keep the motion, in every action that the bones use"""

    bl_idname = "posewright.convert_rotations"
    bl_label = "Convert Rotations"

    def steps(self, context: Any) -> Any:
        bones = _chosen_bones(context, self.scope)
        return api.convert_rotations.steps(
            context.object,
            self.to,
            bones=bones,
            include_object=bones == [],
            tolerance=math.degrees(self.tolerance),
            bake=self.bake,
        )


class POSEWRIGHT_OT_repair_flips(_Fix):
    """Remove Euler flips and quaternion sign flips. Keyed poses and spins stay"""

    bl_idname = "posewright.repair_flips"
    bl_label = "Repair Flips"

    only_selected: BoolProperty(name="Only Selected", description="Leave the other bones alone")
    overwrite: BoolProperty(
        name="Overwrite Action",
        description="Write into the current action. Otherwise it is kept, and a copy is changed",
    )

    def steps(self, context: Any) -> Any:
        is_limited = self.only_selected and context.mode == "POSE"
        bones = _chosen_bones(context, "SELECTED" if is_limited else "ALL")
        return api.repair_flips.steps(context.object, bones=bones, overwrite=self.overwrite)
