"""The keys that make one rotation's curves follow slerp or squad between the animator's keys."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..rotation import modes
from ..rotation.fitting import SAME_FRAME, FittedKeys, fit_keys
from ..rotation.flips import find_flips
from ..rotation.slerp import slerp
from ..rotation.squad import Squad

METHODS = ("SLERP", "SQUAD")

_STEP = 1.0 / 32.0  # Frames: too short to see, and long enough for Blender to keep two keys.
_SPIN = np.radians(269.0)
_SAME_AXIS = 0.1
_SAME_VALUE = 2e-5
_SPANS_AT_ONCE = 64  # Each respelt key starts a new fit, which this keeps from being quadratic.

RotationAt = Callable[[Floats], Floats]


class Piece(NamedTuple):
    """Fitted keys from the animator's key `first` to the key `last`.

    The same rotation can be written with other numbers: 190 degrees as -170, or q as -q. Where the
    animator's numbers are not those of the path, the fit stops a sliver of a frame short of that
    key, and the gap is to be stepped. That way the key keeps its numbers, and nothing spins.
    """

    first: int
    last: int
    keys: FittedKeys


def has_inbetweens(frames: Floats) -> Bools:
    """Which spans between keys have a whole frame inside."""
    return np.floor(frames[:-1] + SAME_FRAME) + 1.0 < frames[1:] - SAME_FRAME


def find_spins(frames: Floats, values: Floats, mode: str) -> Bools:
    """Which spans turn most of a circle on purpose. The shortest arc would lose that."""
    if mode == "QUATERNION":
        return np.zeros(len(frames) - 1, dtype=bool)
    steps = np.abs(np.diff(values, axis=0))
    if mode == "AXIS_ANGLE":
        return (steps[:, 0] > _SPIN) & (steps[:, 1:].max(axis=1) < _SAME_AXIS)
    spins = steps.max(axis=1) > _SPIN
    if spins.any():
        channels = [(frames, channel) for channel in values.T]
        for flip in find_flips(channels, lambda at: values[np.searchsorted(frames, at)], mode):
            spins[(frames[:-1] >= flip.start) & (frames[1:] <= flip.end)] = False
    return spins


def runs(spans: Bools) -> Iterator[tuple[int, int]]:
    """The first and the last key of each unbroken run of the chosen `spans`."""
    edges = np.flatnonzero(np.diff(spans, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def fit_inbetweens(
    frames: Floats,
    values: Floats,
    mode: str,
    spans: Bools,
    method: str,
    tolerance: float,
    *,
    breaks: Bools,
    cyclic: bool = False,
) -> Iterator[Piece]:
    """Fit the chosen `spans` between keys with these channel `values`.

    The path does not flow through the spans that are `breaks`, and none of those may be chosen.
    """
    rotations = modes.to_quaternion(values, mode)
    for start, end in runs(~breaks):
        keys = slice(start, end + 1)
        if not spans[start:end].any():
            continue
        closed = cyclic and end - start == len(spans)
        path = _path(frames[keys], rotations[keys], method, closed)
        for first, last in runs(spans[start:end]):
            yield from _fit_run(path, frames, values, start + first, start + last, mode, tolerance)


def _path(frames: Floats, rotations: Floats, method: str, closed: bool) -> RotationAt:
    if method == "SQUAD":
        return Squad(frames, rotations, closed=closed)

    def along_arcs(at: Floats) -> Floats:
        span = np.clip(np.searchsorted(frames, at) - 1, 0, len(frames) - 2)
        t = (at - frames[span]) / (frames[span + 1] - frames[span])
        return slerp(rotations[span], rotations[span + 1], t)

    return along_arcs


def _fit_run(
    path: RotationAt,
    frames: Floats,
    values: Floats,
    first: int,
    end: int,
    mode: str,
    tolerance: float,
) -> Iterator[Piece]:
    while first < end:
        window = slice(first, min(first + _SPANS_AT_ONCE, end) + 1)
        keys = frames[window].copy()
        fit = fit_keys(path, keys, mode, tolerance, near=values[first])
        differs = ~np.isclose(fit.values[~fit.added], values[window], 2e-7, _SAME_VALUE).all(axis=1)
        if differs.any():
            count = 1 + int(np.append(differs[1:-1], True).argmax())
            keys = keys[: count + 1]
            keys[0] += _STEP * differs[0]
            keys[-1] -= _STEP * differs[count]
            fit = fit_keys(path, keys, mode, tolerance, near=values[first])
        yield Piece(first, first + len(keys) - 1, fit)
        first += len(keys) - 1
