"""Key a rotation in any mode, with only the keys that a tolerance needs.

Each segment is a cubic with the motion's true slope at both ends. That is exactly a Bezier
segment whose handles reach a third of the way, so the error found here is the error on playback.
"""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints, finite_array
from . import modes, quaternion
from .slerp import slerp

CONSTANT, LINEAR, BEZIER = 0, 1, 2
"""How a segment is interpolated, by Blender's numbers."""

SAME_FRAME = 0.011
"""Blender merges keys that are closer than this."""

_LARGEST_STEP = np.radians(30.0)
_ARC_TOLERANCE = np.radians(15.0)
_PROBE = 1.0 / 64.0  # Frames. A power of two, so that adding it to a float32 frame is exact.
_HEADROOM = 0.98  # For keys being stored as float32.


@dataclasses.dataclass(frozen=True)
class FittedKeys:
    """Keys at the same frames on every channel. Arrays have a row for each key."""

    frames: Floats
    values: Floats
    slopes_in: Floats
    slopes_out: Floats
    interpolation: Ints
    """Of the segment that starts at the key."""
    added: Bools
    """Which keys were not asked for."""
    error: float
    """The largest miss, in radians, on the frames and keys that were asked for."""

    @property
    def smooth(self) -> Bools:
        """Which keys have their handles in line."""
        return (self.slopes_in == self.slopes_out).all(axis=1)

    def handles(self, channel: int) -> tuple[Floats, Floats]:
        """The left and the right handles of one channel, as rows of frame and value."""
        gaps = np.diff(self.frames) if len(self.frames) > 1 else np.ones(1)
        reach = np.concatenate([gaps[:1], gaps, gaps[-1:]]) / 3.0
        before, after = reach[: len(self.frames)], reach[-len(self.frames) :]

        def handle(offsets: Floats, slopes: Floats) -> Floats:
            frames = _as_stored(self.frames + offsets)
            values = self.values[:, channel] + (frames - self.frames) * slopes[:, channel]
            return np.stack([frames, values], axis=1)

        return handle(-before, self.slopes_in), handle(after, self.slopes_out)


def fit_keys(
    rotation_at: Callable[[Floats], Floats],
    keys: ArrayLike,
    mode: str,
    tolerance: float,
    *,
    frames: ArrayLike | None = None,
    interpolation: ArrayLike = BEZIER,
    near: ArrayLike | None = None,
) -> FittedKeys:
    """Keys in the rotation mode `mode` that follow a motion within `tolerance` radians.

    `rotation_at` gives the motion's unit quaternions at an array of fractional frames, all within
    the range of `keys`: the rising frames that are keyed in any case. The tolerance holds at
    `frames`, by default every whole frame between them, and keys are added only there. Between
    frames the result takes the short way.

    `interpolation` is for the segment after each of `keys`. CONSTANT is kept as it is, and LINEAR
    wherever it is close enough. The first key's values are those nearest `near`.
    """
    keys = finite_array("keys", keys)
    if keys.ndim != 1 or len(keys) == 0 or (np.diff(keys) <= 0.0).any():
        raise ValueError("keys must be one or more rising frames")
    if not tolerance > 0.0:
        raise ValueError(f"tolerance must be above zero, not {tolerance}")
    frames = whole_frames(keys[0], keys[-1]) if frames is None else finite_array("frames", frames)
    kinds = np.broadcast_to(np.asarray(interpolation, dtype=np.intp), keys.shape)

    fit = _Fit(rotation_at, keys, kinds, merge_frames(keys, frames), mode, tolerance, near)
    fit.curve_loose_lines()
    fit.add_keys()
    fit.drop_spare_keys()
    return fit.result()


def whole_frames(first: float, last: float) -> Floats:
    return np.arange(np.ceil(first), np.floor(last) + 1.0)


def merge_frames(keys: Floats, frames: Floats) -> Floats:
    """The rising `keys`, and those `frames` between them that are not as good as on one."""
    frames = frames[(frames > keys[0]) & (frames < keys[-1])]
    after = np.searchsorted(keys, frames)
    gaps = np.minimum(keys[after] - frames, frames - keys[after - 1])
    return np.union1d(keys, frames[gaps > SAME_FRAME])


def fill_arcs(times: Floats, rotations: Floats, moving: Bools) -> tuple[Floats, Floats]:
    """Add samples along the shortest arc of each large step, of those that are `moving`."""
    cosines = np.abs(np.einsum("ij,ij->i", rotations[:-1], rotations[1:]))
    large = moving & (cosines < np.cos(0.5 * _LARGEST_STEP))
    if not large.any():
        return times, rotations
    pieces = np.ceil(2.0 * np.arccos(np.minimum(cosines, 1.0)) / _LARGEST_STEP)
    times, step, fractions = subdivide(times, np.where(large, pieces, 1.0))
    on_arcs = slerp(rotations[step], rotations[step + 1], fractions)
    return times, np.insert(rotations, step + 1, on_arcs, axis=0)


def subdivide(times: Floats, pieces: Floats) -> tuple[Floats, Ints, Floats]:
    """Cut each step into equal pieces, or as many as could still be keyed apart.

    Returns all the times, and of each new one its step and how far along that it is.
    """
    gaps = np.diff(times)
    pieces = np.minimum(pieces, gaps // (2.0 * SAME_FRAME)).clip(1.0)
    step, rank = _spread(pieces.astype(np.intp) - 1)
    added = _as_stored(times[step] + gaps[step] * (rank + 1) / pieces[step])
    return np.insert(times, step + 1, added), step, (added - times[step]) / gaps[step]


def _as_stored(frames: Floats) -> Floats:
    """Blender keeps frames as float32, which is coarse late in a long clip."""
    return frames.astype(np.float32).astype(np.float64)


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """For groups of the given sizes laid end to end: each member's group, and its rank in it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]


class _Fit:
    """The samples of a motion, and which of them are keyed so far."""

    def __init__(
        self,
        rotation_at: Callable[[Floats], Floats],
        keys: Floats,
        kinds: Ints,
        frames: Floats,
        mode: str,
        tolerance: float,
        near: ArrayLike | None,
    ) -> None:
        def kinds_at(times: Floats) -> Ints:
            return kinds[np.searchsorted(keys, times, side="right") - 1]

        moving = kinds_at(frames[:-1]) != CONSTANT
        self.mode = mode
        self.times, self.rotations = fill_arcs(frames, rotation_at(frames), moving)
        self.values = modes.track(self.rotations, mode, near)
        self.kinds = kinds_at(self.times)
        self.asked = self._mask(frames)
        self.required = self._mask(keys)
        self.keyed = self.required.copy()
        self.slopes_in, self.slopes_out = self._slopes(rotation_at)
        # Blender finds its place on a curve in float32, which blurs fast motion on late frames.
        blur = np.abs(self.slopes_out).max(axis=1) * np.abs(self.times) * np.finfo(np.float32).eps
        strict = np.maximum(_HEADROOM * tolerance - blur, 0.5 * tolerance)
        self.allowed = np.where(self.asked, strict, max(tolerance, _ARC_TOLERANCE))

    def curve_loose_lines(self) -> None:
        starts, ends = self._segments()
        lines = self.kinds[starts] == LINEAR
        loose = np.zeros(len(starts) + 1, dtype=bool)
        loose[:-1][lines] = self._worst(starts[lines], ends[lines])[0] > 1.0
        self.kinds[loose[np.cumsum(self.keyed) - 1]] = BEZIER

    def add_keys(self) -> None:
        """Split each segment at its worst sample until all of them fit."""
        starts, ends = self._segments()
        while len(starts):
            excess, worst = self._worst(starts, ends)
            loose = excess > 1.0
            self.keyed[worst[loose]] = True
            starts = np.concatenate([starts[loose], worst[loose]])
            ends = np.concatenate([worst[loose], ends[loose]])

    def drop_spare_keys(self) -> None:
        """Later splits can make an early one needless. Neighbours are tried in separate rounds."""
        untried = self.keyed & ~self.required
        while untried.any():
            keys = np.flatnonzero(self.keyed)
            trial = np.flatnonzero(untried[keys])[::2]
            spare = self._worst(keys[trial - 1], keys[trial + 1])[0] <= 1.0
            untried[keys[trial]] = False
            self.keyed[keys[trial[spare]]] = False

    def result(self) -> FittedKeys:
        samples, _, misses = self._misses(*self._segments())
        keyed = self.keyed
        return FittedKeys(
            frames=self.times[keyed],
            values=self.values[keyed],
            slopes_in=self.slopes_in[keyed],
            slopes_out=self.slopes_out[keyed],
            interpolation=self.kinds[keyed],
            added=~self.required[keyed],
            error=float(misses[self.asked[samples]].max(initial=0.0)),
        )

    def _mask(self, times: Floats) -> Bools:
        mask = np.zeros(len(self.times), dtype=bool)
        mask[np.searchsorted(self.times, times)] = True
        return mask

    def _segments(self) -> tuple[Ints, Ints]:
        """The first and the last sample of each segment."""
        keys = np.flatnonzero(self.keyed)
        return keys[:-1], keys[1:]

    def _misses(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Floats]:
        """Each sample inside the segments, its segment, and the angle by which that misses it."""
        segment, rank = _spread(np.where(self.kinds[starts] == CONSTANT, 0, ends - starts - 1))
        start, end = starts[segment], ends[segment]
        samples = start + 1 + rank
        length = (self.times[end] - self.times[start])[:, None]
        t = (self.times[samples] - self.times[start])[:, None] / length
        rise = self.values[end] - self.values[start]
        bow = (1.0 - t) * (self.slopes_out[start] * length - rise)
        bow -= t * (self.slopes_in[end] * length - rise)
        bow[self.kinds[start] == LINEAR] = 0.0
        played = modes.to_quaternion(self.values[start] + t * (rise + (1.0 - t) * bow), self.mode)
        return samples, segment, quaternion.angle_between(played, self.rotations[samples])

    def _worst(self, starts: Ints, ends: Ints) -> tuple[Floats, Ints]:
        """Each segment's worst miss, as a multiple of what is allowed, and its sample."""
        excess, worst = np.zeros(len(starts)), (starts + ends) // 2
        samples, segment, misses = self._misses(starts, ends)
        ratios = misses / self.allowed[samples]
        ranked = np.lexsort((ratios, segment))
        highest = ranked[np.diff(segment, append=-1) != 0]
        excess[segment[highest]], worst[segment[highest]] = ratios[highest], samples[highest]
        if self.mode == "QUATERNION":
            # Keys in opposite hemispheres could fit, but every other tool takes them for a flip.
            opposed = np.einsum("ij,ij->i", self.values[starts], self.values[ends]) < 0.0
            excess[opposed & (ends - starts > 1)] = np.inf
        return excess, worst

    def _slopes(self, rotation_at: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The rate of each channel into and out of each sample."""
        if len(self.times) == 1:
            return np.zeros_like(self.values), np.zeros_like(self.values)
        gaps = np.diff(self.times)
        chords = np.diff(self.values, axis=0) / gaps[:, None]
        chords[self.kinds[:-1] == CONSTANT] = 0.0
        chords_in, chords_out = np.vstack([chords[:1], chords]), np.vstack([chords, chords[-1:]])
        slopes_in = 0.5 * (chords_in + chords_out)
        slopes_out = slopes_in.copy()

        # Where every frame is a key already, the estimate from the neighbours is all it takes.
        asked = np.flatnonzero(self.asked)
        is_free = ~self.required[asked] & (self.kinds[asked] != CONSTANT)
        probed = asked[is_free | np.roll(is_free, 1) | np.roll(is_free, -1)]
        if len(probed):
            slopes_in[probed], slopes_out[probed] = self._probe(rotation_at, probed)

        # A slope over three times its chord overshoots between samples, where no check would see.
        scale_in, scale_out = _limit(slopes_in, chords_in), _limit(slopes_out, chords_out)
        smooth = (slopes_in == slopes_out).all(axis=1, keepdims=True)
        both = np.minimum(scale_in, scale_out)
        return (
            slopes_in * np.where(smooth, both, scale_in),
            slopes_out * np.where(smooth, both, scale_out),
        )

    def _probe(
        self, rotation_at: Callable[[Floats], Floats], samples: Ints
    ) -> tuple[Floats, Floats]:
        """True slopes, from the motion just before and just after `samples`."""
        times, values = self.times[samples], self.values[samples]
        around = np.clip(times + np.array([[-_PROBE], [_PROBE]]), self.times[0], self.times[-1])
        rotations = rotation_at(around.ravel()).reshape(2, -1, 4)
        before, after = modes.from_quaternion(rotations, self.mode, near=values)
        slopes_in, slopes_out = (values - before) / _PROBE, (after - values) / _PROBE
        slopes_in[samples == 0] = slopes_out[samples == 0]
        at_end = samples == len(self.times) - 1
        slopes_out[at_end] = slopes_in[at_end]

        mean = 0.5 * (slopes_in + slopes_out)
        kink = np.linalg.norm(slopes_in - slopes_out, axis=1)
        corner = self.required[samples] & (kink > 0.002 + 0.02 * np.linalg.norm(mean, axis=1))
        corner = corner[:, None]
        return np.where(corner, slopes_in, mean), np.where(corner, slopes_out, mean)


def _limit(slopes: Floats, chords: Floats) -> Floats:
    """One factor for all channels, because near lock they only cancel in proportion."""
    size = np.linalg.norm(slopes, axis=1, keepdims=True)
    most = 3.0 * np.linalg.norm(chords, axis=1, keepdims=True)
    return np.divide(most, size, out=np.ones_like(size), where=size > most)
