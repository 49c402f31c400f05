"""Blending poses and clips on the sphere, whatever each bone's rotation mode."""

from .crossfade import CrossfadeReport, can_crossfade, crossfade
from .interpolate import InterpolateReport, clear_inbetweens, interpolate_rotations
from .loop import LoopReport, make_loop
from .mixer import (
    CaptureReport,
    apply_mix,
    blend_poses,
    capture_pose,
    preview_mix,
    remove_pose,
    reset_mix,
)
from .offset import OffsetReport, offset_rotations
from .reports import PoseReport
from .tween import Tween, tween

__all__ = [
    "CaptureReport",
    "CrossfadeReport",
    "InterpolateReport",
    "LoopReport",
    "OffsetReport",
    "PoseReport",
    "Tween",
    "apply_mix",
    "blend_poses",
    "can_crossfade",
    "capture_pose",
    "clear_inbetweens",
    "crossfade",
    "interpolate_rotations",
    "make_loop",
    "offset_rotations",
    "preview_mix",
    "remove_pose",
    "reset_mix",
    "tween",
]
