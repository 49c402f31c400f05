"""The Feet panel, and plants as timeline bars and footprints."""

from . import operators, overlays, panels

CLASSES: tuple[type, ...] = (
    operators.POSEWRIGHT_OT_lock_feet,
    operators.POSEWRIGHT_OT_find_plants,
    operators.POSEWRIGHT_OT_add_plant,
    operators.POSEWRIGHT_OT_trim_plant,
    operators.POSEWRIGHT_OT_remove_plant,
    operators.POSEWRIGHT_OT_add_foot,
    operators.POSEWRIGHT_OT_remove_foot,
    panels.POSEWRIGHT_UL_plants,
    panels.POSEWRIGHT_UL_feet,
    panels.POSEWRIGHT_PT_feet,
    panels.POSEWRIGHT_PT_plants,
    panels.POSEWRIGHT_PT_feet_settings,
)

register = overlays.register
unregister = overlays.unregister
