"""Actions that repeat through Cycles modifiers."""

from collections.abc import Iterable

import bpy
import numpy as np

from ..core.arrays import Floats
from . import curves
from .actions import Clip


def repeats(clip: Clip | None) -> bool:
    every = clip.curves() if clip else []
    return any(m.type == "CYCLES" for curve in every for m in curves.active_modifiers(curve))


def repeat_with_the_rest(clip: Clip, loops: Iterable[bpy.types.FCurve], frames: Floats) -> None:
    """In an action whose other curves repeat, repeat the `loops` that were keyed on `frames`."""
    if repeats(clip):
        for curve in loops:
            if not curve.modifiers and np.allclose(curve.range()[:], frames[[0, -1]]):
                curve.modifiers.new("CYCLES")
