from typing import Any

from bpy.props import EnumProperty

from ...errors import PosewrightError
from ...scene import settings
from ...scene.settings.feet import active_plant, plants_of
from ..common.deferred import api
from ..common.operators import JobOperator, Outcome, ReportingOperator
from ..common.options import BakeOptions

_NEW_PLANT_SECONDS = 0.25


class _FeetJob(JobOperator):
    topic = "feet"

    def show(self, context: Any, report: Any) -> Outcome:
        if len(plants_of(context.object).plants):
            context.window_manager.posewright_show_plants = True
        return super().show(context, report)


class POSEWRIGHT_OT_lock_feet(BakeOptions, _FeetJob):
    """Stop planted feet from sliding, and keep them out of the floor"""

    bl_idname = "posewright.lock_feet"
    bl_label = "Lock Feet"

    def steps(self, context: Any) -> Any:
        frames = self.frames(context)
        return api.lock_feet.steps(context.object, frames=frames, overwrite=self.overwrite)


class POSEWRIGHT_OT_find_plants(_FeetJob):
    """Find the feet, the floor and the plants without changing the clip. Replaces edited plants"""

    bl_idname = "posewright.find_plants"
    bl_label = "Find Plants"

    def steps(self, context: Any) -> Any:
        return api.find_plants.steps(context.object)


class POSEWRIGHT_OT_add_plant(ReportingOperator):
    """Plant the selected bone, or else the foot picked in the Feet list, from this frame on"""

    bl_idname = "posewright.add_plant"
    bl_label = "Add Plant"

    def run(self, context: Any) -> Any:
        frame = context.scene.frame_current
        last = frame + max(round(_NEW_PLANT_SECONDS * context.scene.render.fps), 1)
        selected = context.active_pose_bone in (context.selected_pose_bones or ())
        foot = context.active_pose_bone.name if selected else _listed_foot(context)
        context.window_manager.posewright_show_plants = True
        return api.add_plant(context.object, foot, (frame, last))


class _OnPlant(ReportingOperator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Pick a plant in the list")
        return active_plant(context.object) is not None


class POSEWRIGHT_OT_trim_plant(_OnPlant):
    """Move this end of the plant to the current frame"""

    bl_idname = "posewright.trim_plant"
    bl_label = "Trim Plant"

    end: EnumProperty(name="End", items=(("FIRST", "Start", ""), ("LAST", "End", "")))

    def run(self, context: Any) -> Any:
        rig, frame = context.object, context.scene.frame_current
        plant = active_plant(rig)
        frames = (frame, plant.last) if self.end == "FIRST" else (plant.first, frame)
        return api.trim_plant(rig, plants_of(rig).active_index, frames)


class POSEWRIGHT_OT_remove_plant(_OnPlant):
    """Remove the plant, so that the foot moves freely there"""

    bl_idname = "posewright.remove_plant"
    bl_label = "Remove Plant"

    def run(self, context: Any) -> Any:
        return api.remove_plant(context.object, plants_of(context.object).active_index)


class POSEWRIGHT_OT_add_foot(ReportingOperator):
    """Add the selected feet or hands. A shin stands for its knee"""

    bl_idname = "posewright.add_foot"
    bl_label = "Add Foot"
    needs = "BONE"

    def run(self, context: Any) -> Any:
        bones = context.selected_pose_bones_from_active_object or [context.active_pose_bone]
        return api.add_foot(context.object, *(bone.name for bone in bones))


class POSEWRIGHT_OT_remove_foot(ReportingOperator):
    """Leave this foot alone"""

    bl_idname = "posewright.remove_foot"
    bl_label = "Remove Foot"

    def run(self, context: Any) -> Any:
        return api.remove_foot(context.object, _listed_foot(context))


def _listed_foot(context: Any) -> str:
    stored = settings.stored(context.object).feet
    if stored.active_index >= len(stored.feet):
        raise PosewrightError("No foot is picked. Press Find Plants, or select a foot bone.")
    return str(stored.feet[stored.active_index].foot.bone)
