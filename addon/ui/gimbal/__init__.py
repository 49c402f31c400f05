"""The Gimbal Lock panel, the rings in the viewport and the risk strip in the timeline."""

from . import operators, panels, state

CLASSES: tuple[type, ...] = (
    state.PosewrightGimbalState,
    operators.POSEWRIGHT_OT_scan_rotations,
    operators.POSEWRIGHT_OT_show_finding,
    operators.POSEWRIGHT_OT_convert_rotations,
    operators.POSEWRIGHT_OT_repair_flips,
    panels.POSEWRIGHT_PT_gimbal,
    panels.POSEWRIGHT_PT_gimbal_scan,
    panels.POSEWRIGHT_PT_gimbal_fix,
    panels.POSEWRIGHT_PT_gimbal_options,
)

register = state.register
unregister = state.unregister
