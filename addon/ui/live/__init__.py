from typing import Any

from ...scene.live import switch
from ...scene.live.switch import register, unregister
from ..common.panels import ArmaturePanel, draw_text

__all__ = ["CLASSES", "register", "unregister"]


class POSEWRIGHT_PT_live(ArmaturePanel):
    bl_label = "Live"
    bl_parent_id = "POSEWRIGHT_PT_ik"

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(context.object.posewright.ik, "live", text="")

    def draw(self, context: Any) -> None:
        rig = context.object
        if not rig.posewright.ik.live:
            draw_text(self.layout, context, "Follow the targets as they move. No key changes.")
            return
        problems = switch.problems(rig)
        for problem in problems:
            draw_text(self.layout, context, problem, "ERROR")
        if not problems:
            draw_text(self.layout, context, "Every goal is met.", "CHECKMARK")


CLASSES = (POSEWRIGHT_PT_live,)
