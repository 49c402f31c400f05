from typing import Any

from ...scene import settings
from ..common.deferred import api
from ..common.operators import ReportingOperator


class POSEWRIGHT_OT_add_colliders(ReportingOperator):
    """Add the selected objects as colliders, or an entry to pick an object for"""

    bl_idname = "posewright.add_colliders"
    bl_label = "Add Colliders"

    def run(self, context: Any) -> Any:
        rig = context.object
        reports = [
            api.add_collider(rig, other)
            for other in context.selected_objects
            if other != rig and other.find_armature() != rig
        ]
        if reports:
            return reports[-1]
        stored = settings.editable(rig).colliders
        stored.objects.add()
        stored.active_index = len(stored.objects) - 1
        return None


class POSEWRIGHT_OT_remove_collider(ReportingOperator):
    """Take the active collider off the list. The object stays in the scene"""

    bl_idname = "posewright.remove_collider"
    bl_label = "Remove Collider"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        stored = settings.stored(context.object).colliders
        cls.poll_message_set("Pick a collider in the list")
        return bool(stored.active_index < len(stored.objects))

    def run(self, context: Any) -> Any:
        stored = settings.stored(context.object).colliders
        return api.remove_collider(context.object, stored.objects[stored.active_index].object)
