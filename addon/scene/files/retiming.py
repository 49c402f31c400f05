"""Moves imported keys to the frames that they were made on."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import curves


def is_whole(frames: Floats) -> Any:
    """Which are whole frames, as far as float32 times can tell."""
    return np.abs(frames - np.round(frames)) <= 2e-3 + 3e-7 * np.abs(frames)


def stretch(curve: bpy.types.FCurve, factor: float, about: float = 0.0) -> None:
    keys = curves.read_field(curve, "co")
    frames = about + (keys[:, 0] - about) * factor
    keys[:, 0] = np.where(is_whole(frames), np.round(frames), frames)
    curve.keyframe_points.foreach_set("co", keys.astype(np.float32).ravel())
    curve.update()
