"""Filters over time, which runs along the first axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Bools, Floats


def runs(mask: Bools) -> list[tuple[int, int]]:
    """The start and stop of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def on_frames(steps: Bools) -> Bools:
    """The frames at either end of the marked steps between frames."""
    frames = np.zeros((len(steps) + 1, *steps.shape[1:]), dtype=bool)
    frames[:-1] = steps
    frames[1:] |= steps
    return frames


def smooth(values: Floats, radius: int) -> Floats:
    kernel = np.hanning(2 * radius + 3)[1:-1]
    return _windows(values, radius) @ (kernel / kernel.sum())


def running_max(values: Floats, radius: int) -> Floats:
    highest: Floats = _windows(values, radius).max(axis=-1)
    return highest


def envelope(values: Floats, radius: int) -> Floats:
    """A smooth curve that is nowhere under `values`, and feels them two radii away."""
    return smooth(running_max(values, radius), radius)


def ease(values: Floats, known: Bools, frames: Floats | int, slope_frames: int = 0) -> Floats:
    """Keep the `known` vectors, and let them die away over `frames` on either side.

    `frames` may differ from one frame to the next. Their slope carries on too, and dies away over
    `slope_frames`. Across a shorter gap, one side turns smoothly into the other.
    """
    eased = np.where(known[:, None], values, 0.0)
    spans = np.broadcast_to(frames, known.shape)
    for start, stop in runs(~known):
        room = stop - start if start > 0 and stop < len(known) else np.inf
        for edge, away in ((start - 1, 1), (stop, -1)):
            if not 0 <= edge < len(known):
                continue
            steps = np.arange(1, min(int(spans[edge]), stop - start) + 1)[:, None]
            t = steps / (min(spans[edge], room) + 1)
            tail = (1 - t) ** 2 * (1 + 2 * t) * values[edge]
            if 0 <= edge - away < len(known) and known[edge - away]:
                fading = np.maximum(1 - steps / (min(slope_frames, room) + 1), 0.0) ** 2
                tail += fading * steps * (values[edge] - values[edge - away])
            eased[edge + away * steps[:, 0]] += tail
    return eased


def _windows(values: Floats, radius: int) -> Floats:
    padded = values[np.clip(np.arange(-radius, len(values) + radius), 0, len(values) - 1)]
    return sliding_window_view(padded, 2 * radius + 1, axis=0)
