"""Curves from 0 to 1, named as in Blender's proportional editing where it has them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

EASINGS: dict[str, Callable[[Floats], Floats]] = {
    "SMOOTH": lambda t: t * t * (3.0 - 2.0 * t),
    "LINEAR": lambda t: t,
    "EASE_IN": lambda t: t * t,
    "EASE_OUT": lambda t: t * (2.0 - t),
}
FALLOFFS: dict[str, Callable[[Floats], Floats]] = {
    "SMOOTH": EASINGS["SMOOTH"],
    "LINEAR": EASINGS["LINEAR"],
    "SHARP": EASINGS["EASE_IN"],
    "CONSTANT": np.ones_like,
}


def falloff_weights(
    frames: ArrayLike, first: float, peak: float, last: float, falloff: str
) -> Floats:
    """Weights that are 1 at `peak`, fall off towards `first` and `last`, and are 0 beyond."""
    frames = np.asarray(frames, dtype=np.float64)
    reach = np.where(frames < peak, peak - first, last - peak)
    nearness = 1.0 - np.abs(frames - peak) / np.maximum(reach, 1e-9)
    return np.where((frames >= first) & (frames <= last), FALLOFFS[falloff](nearness), 0.0)
