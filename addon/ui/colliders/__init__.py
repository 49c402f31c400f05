"""The Colliders panel."""

from . import operators, panels

CLASSES: tuple[type, ...] = (
    operators.POSEWRIGHT_OT_add_colliders,
    operators.POSEWRIGHT_OT_remove_collider,
    panels.POSEWRIGHT_UL_colliders,
    panels.POSEWRIGHT_PT_colliders,
)
