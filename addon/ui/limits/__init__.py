from .operators import (
    POSEWRIGHT_OT_auto_limits,
    POSEWRIGHT_OT_clear_limits,
    POSEWRIGHT_OT_mirror_limits,
)
from .panels import POSEWRIGHT_PT_limits, POSEWRIGHT_PT_limits_advanced

CLASSES = (
    POSEWRIGHT_OT_auto_limits,
    POSEWRIGHT_OT_mirror_limits,
    POSEWRIGHT_OT_clear_limits,
    POSEWRIGHT_PT_limits,
    POSEWRIGHT_PT_limits_advanced,
)
