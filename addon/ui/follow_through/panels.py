import math
from typing import Any

from ...scene.settings.follow_through import PRESETS
from ..common.fields import draw_optional, main_row
from ..common.options import bake_button, draw_bake_options
from ..common.panels import ArmaturePanel, draw_report
from .operators import TOPIC


class POSEWRIGHT_PT_follow_through(ArmaturePanel):
    bl_label = "Follow Through"

    def draw(self, context: Any) -> None:
        layout, stored = self.properties_layout(), context.object.posewright.follow_through
        layout.operator_menu_enum(
            "posewright.follow_through_preset", "preset", text=_preset_name(stored), icon="PRESET"
        )
        column = layout.column(align=True)
        for name in ("stiffness", "damping", "gravity", "friction"):
            column.prop(stored, name)
        draw_optional(layout, "Radius", stored, "use_radius", "radius")
        draw_optional(layout, "Floor", context.object.posewright.colliders, "use_floor", "floor")
        column = layout.column()
        for name in ("influence", "pre_roll", "loop"):
            column.prop(stored, name)

        draw_bake_options(layout, context)
        column = layout.column(align=True)
        bake_button(main_row(column), context, "posewright.follow_through", icon="FORCE_HARMONIC")
        column.operator("posewright.settle", icon="TRIA_DOWN_BAR")
        draw_report(layout, context, TOPIC)


class POSEWRIGHT_PT_follow_through_solver(ArmaturePanel):
    bl_label = "Solver"
    bl_parent_id = "POSEWRIGHT_PT_follow_through"

    def draw(self, context: Any) -> None:
        layout, stored = self.properties_layout(), context.object.posewright.follow_through
        layout.prop(stored, "quality")
        draw_optional(layout, "One Metre", stored, "use_metre", "metre")


def _preset_name(stored: Any) -> str:
    for name, values in PRESETS.items():
        if all(math.isclose(getattr(stored, k), v, abs_tol=1e-6) for k, v in values.items()):
            return name.title()
    return "Custom"


CLASSES = (POSEWRIGHT_PT_follow_through, POSEWRIGHT_PT_follow_through_solver)
