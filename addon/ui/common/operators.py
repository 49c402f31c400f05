"""The base of every operator: it calls one `api` function and shows its report or its error."""

import time
from typing import TYPE_CHECKING, Any

import bpy

from ...core.steps import Steps, finish
from ...errors import PosewrightError
from . import reports

if TYPE_CHECKING:
    from ...api import Report

Outcome = set[Any]
"""What `execute`, `invoke` and `modal` return."""

_LEAST_SLICE, _MOST_SLICE = 0.05, 0.5
"""The seconds that a job works between two redraws."""
_WORK_PER_REDRAW = 4


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class ReportingOperator(bpy.types.Operator):
    """Subclasses write `run`. A report is kept under `topic`, if given, for `draw_report`."""

    bl_options = {"REGISTER", "UNDO"}
    topic = ""
    needs = "ARMATURE"
    """OBJECT, ARMATURE, POSE (Pose Mode) or BONE (Pose Mode, with an active or selected bone)."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if obj is None or (cls.needs != "OBJECT" and obj.type != "ARMATURE"):
            missing = "Select an object" if cls.needs == "OBJECT" else "Select an armature"
        elif obj.mode == "EDIT":
            missing = "Leave Edit Mode"
        elif cls.needs in {"POSE", "BONE"} and obj.mode != "POSE":
            missing = "Switch to Pose Mode"
        elif cls.needs == "BONE" and not (context.selected_pose_bones or context.active_pose_bone):
            missing = "Select a bone"
        else:
            return True
        cls.poll_message_set(missing)
        return False

    def run(self, context: Any) -> "Report | None":
        raise NotImplementedError

    def execute(self, context: Any) -> Outcome:
        try:
            return self.show(context, self.run(context))
        except PosewrightError as error:
            return self.refuse(error)

    def show(self, context: Any, report: "Report | None") -> Outcome:
        if report is not None:
            if self.topic:
                reports.remember(self.topic, context.object, report)
            for note in report.notes:
                self.report({"WARNING"}, note)
            self.report({"INFO"}, report.summary())
        redraw(context)
        return {"FINISHED"}

    def refuse(self, error: PosewrightError) -> Outcome:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class JobOperator(ReportingOperator):
    """Subclasses write `steps`. From a button it shows a progress bar, and Esc cancels."""

    def steps(self, context: Any) -> "Steps[Report]":
        raise NotImplementedError

    def run(self, context: Any) -> "Report":
        return finish(self.steps(context))

    def invoke(self, context: Any, event: Any) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        try:
            self._object, self._steps = context.object, self.steps(context)
        except PosewrightError as error:
            return self.refuse(error)
        self._paused_at = time.perf_counter()
        outcome = self._advance(context)
        if outcome == {"RUNNING_MODAL"}:
            manager = context.window_manager
            self._timer = manager.event_timer_add(0.001, window=context.window)
            manager.modal_handler_add(self)
        return outcome

    def modal(self, context: Any, event: Any) -> Outcome:
        # Other events are swallowed: the scene must not change under a job.
        outcome: Outcome = {"RUNNING_MODAL"}
        if event.type == "ESC":
            self.report({"INFO"}, f"{self.bl_label} cancelled. Nothing was changed")
            outcome = {"CANCELLED"}
        elif event.type == "TIMER":
            try:
                outcome = self._advance(context)
            except BaseException:
                self.cancel(context)
                raise
        if outcome != {"RUNNING_MODAL"}:
            self.cancel(context)
        return outcome

    def cancel(self, context: Any) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        context.workspace.status_text_set(None)

    def _advance(self, context: Any) -> Outcome:
        # In a scene that is slow to draw, short slices would spend most of the time drawing.
        now = time.perf_counter()
        wanted = _WORK_PER_REDRAW * (now - self._paused_at)
        deadline = now + min(max(wanted, _LEAST_SLICE), _MOST_SLICE)
        try:
            done = next(self._steps)
            while time.perf_counter() < deadline:
                done = next(self._steps)
        except StopIteration as stop:
            # A panel may have run the job on another object than the active one.
            with context.temp_override(object=self._object):
                return self.show(context, stop.value)
        except PosewrightError as error:
            return self.refuse(error)
        self._paused_at, label = time.perf_counter(), self.bl_label

        def draw_progress(header: Any, _: Any) -> None:
            bar = header.layout.row()
            bar.ui_units_x = 14
            bar.progress(factor=done, text=f"{label} {done:.0%}")
            header.layout.label(text="Cancel", icon="EVENT_ESC")

        context.workspace.status_text_set(draw_progress)
        return {"RUNNING_MODAL"}
