"""The operators that write keys: Interpolate, Crossfade, Make Loop and Offset."""

import math
from typing import Any

from ...core.steps import Steps
from ..common.deferred import api
from ..common.operators import JobOperator
from ..common.options import BakeOptions
from .options import CrossfadeOptions, InterpolateOptions, LoopOptions, OffsetOptions


class _RangeOperator(BakeOptions, JobOperator):
    needs = "OBJECT"
    topic = "interpolate"

    def bones(self, context: Any) -> list[str] | None:
        selected = context.selected_pose_bones_from_active_object or ()
        return [bone.name for bone in selected] or None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        shown = ["method", "tolerance", "keep_travel", "range"]
        for name in shown + ["frame_start", "frame_end"] * (self.range == "CUSTOM"):
            if hasattr(self, name):
                layout.prop(self, name)


class POSEWRIGHT_OT_interpolate(InterpolateOptions, _RangeOperator):
    """Rebuild the rotations between keys along true arcs. Your own keys stay as they are"""

    bl_idname = "posewright.interpolate"
    bl_label = "Interpolate"

    def steps(self, context: Any) -> "Steps[api.Report]":
        return api.interpolate_rotations.steps(
            context.object,
            self.method,
            frames=self.frames(context),
            bones=self.bones(context),
            tolerance=math.degrees(self.tolerance),
        )


class POSEWRIGHT_OT_clear_inbetweens(_RangeOperator):
    """Remove the keys that Interpolate added, and restore the curves"""

    bl_idname = "posewright.clear_inbetweens"
    bl_label = "Clear In-Betweens"

    def steps(self, context: Any) -> "Steps[api.Report]":
        return api.clear_inbetweens.steps(
            context.object, frames=self.frames(context), bones=self.bones(context)
        )


class POSEWRIGHT_OT_crossfade(CrossfadeOptions, JobOperator):
    """Make a new action that plays one action and fades into another"""

    bl_idname = "posewright.crossfade"
    bl_label = "Crossfade"
    needs = "OBJECT"
    topic = "crossfade"

    def steps(self, context: Any) -> "Steps[api.Report]":
        return api.crossfade.steps(
            context.object,
            self.first,
            self.second,
            overlap=self.overlap,
            easing=self.easing,
            align=self.align,
            root=self.root or None,
        )


class POSEWRIGHT_OT_make_loop(LoopOptions, _RangeOperator):
    """Make a new action that repeats this one with no seam in pose or in speed"""

    bl_idname = "posewright.make_loop"
    bl_label = "Make Loop"
    topic = "loop"

    def steps(self, context: Any) -> "Steps[api.Report]":
        return api.make_loop.steps(
            context.object, frames=self.frames(context), keep_travel=self.keep_travel
        )


class POSEWRIGHT_OT_offset(OffsetOptions, BakeOptions, JobOperator):
    """Spread the turn that you gave the selected bones on this frame over a range of frames"""

    bl_idname = "posewright.offset"
    bl_label = "Spread Offset"
    # No redo panel: its undo would drop the unkeyed turn that the offset is measured from.
    bl_options = {"UNDO"}
    topic = "offset"

    def steps(self, context: Any) -> "Steps[api.Report]":
        return api.offset_rotations.steps(
            context.object,
            [math.degrees(angle) for angle in self.turn],
            frames=self.frames(context),
            falloff=self.falloff,
            space=self.space,
            overwrite=self.overwrite,
        )


CLASSES = (
    POSEWRIGHT_OT_interpolate,
    POSEWRIGHT_OT_clear_inbetweens,
    POSEWRIGHT_OT_crossfade,
    POSEWRIGHT_OT_make_loop,
    POSEWRIGHT_OT_offset,
)
