"""Find the keys whose numbers jump although the rotation does not, and work out the right ones.

There are three kinds of flip: an Euler angle that wraps by whole turns, Euler angles that swap to
their twin, and a quaternion that changes sign. Channels may be keyed on different frames.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..arrays import Bools, Floats
from . import euler, modes, quaternion
from .gimbal import middle_axis

_SLACK = np.radians(1.0)
_HALF_TURN = np.pi + _SLACK
_SMALL_TURN = np.radians(90.0)
"""A flip hides a turn smaller than this. A larger one may be a real move."""
_CLEAR_SIGN_FLIP = np.radians(125.0)
_NEAR_WHOLE_TURN = np.radians(5.0)
_ONE_FRAME = 1.01

Channel = tuple[Floats, Floats]
"""The frames and the values of one channel's keys."""
ValuesAt = Callable[[Floats], Floats]
"""Gives the value of every channel at the given frames."""


@dataclasses.dataclass(frozen=True)
class Flip:
    """A jump between two frames. `scale * value + offset` undoes it for all later keys."""

    start: float
    end: float
    scale: Floats
    offset: Floats
    detour: float
    """How much further, in radians, the numbers travel than they need to."""
    certain: bool
    """False if the animator may have meant it."""

    @property
    def channels(self) -> Bools:
        """Which channels it changes."""
        return (self.scale != 1.0) | (self.offset != 0.0)


def find_flips(channels: Sequence[Channel], values_at: ValuesAt, mode: str) -> list[Flip]:
    """All flips of a rotation, by their end. Spins that are clearly meant are not among them."""
    if mode == "QUATERNION":
        return list(_sign_flips(channels, values_at))
    if mode not in euler.ORDERS:
        return []
    twins = list(_twin_flips(channels, values_at, mode))
    spans = np.array([(twin.start, twin.end) for twin in twins]).reshape(-1, 2)
    wraps = [
        flip
        for axis, channel in enumerate(channels)
        for flip in _wraps(*channel, axis)
        if not ((spans[:, 0] < flip.end) & (flip.start < spans[:, 1])).any()
    ]
    return sorted(twins + wraps, key=lambda flip: flip.end)


def corrections(
    flips: Sequence[Flip], channel: int, frames: Floats, values: Floats
) -> tuple[Floats, Floats]:
    """The scale and the offset that undo `flips` for each key of one channel.

    The channel must have keys at the start and the end of each flip that changes it.
    """
    flips = [flip for flip in flips if flip.channels[channel]]
    scales = np.cumprod([1.0, *(flip.scale[channel] for flip in flips)])
    offsets = np.cumsum([0.0, *(scales[:-1] * [flip.offset[channel] for flip in flips])])
    passed = np.searchsorted([flip.end for flip in flips], frames + 1e-3)
    for count, flip in enumerate(flips):
        first, last = np.searchsorted(frames, (flip.start - 1e-3, flip.end - 1e-3))
        if last - first > 1:
            # A key in the middle of a flip belongs to whichever side leaves it more in line.
            inside = slice(first + 1, last)
            before, after = (scales[side] * values + offsets[side] for side in (count, count + 1))
            line = np.interp(frames[inside], (flip.start, flip.end), (before[first], after[last]))
            passed[inside] += np.abs(after[inside] - line) < np.abs(before[inside] - line)
    return scales[passed], offsets[passed]


def _wraps(frames: Floats, values: Floats, axis: int) -> Iterator[Flip]:
    steps, gaps = np.diff(values), np.diff(frames)
    speeds = steps / gaps
    for at in np.flatnonzero(np.abs(steps) > _HALF_TURN):
        beside = np.concatenate([speeds[max(at - 1, 0) : at], speeds[at + 1 : at + 2]])
        certain = _judge_wrap(values[at], values[at + 1], gaps[at], beside)
        if certain is not None:
            offset = np.zeros(3)
            offset[axis] = -euler.TURN * np.rint(steps[at] / euler.TURN)
            detour = abs(steps[at]) - abs(steps[at] + offset[axis])
            yield Flip(frames[at], frames[at + 1], np.ones(3), offset, detour, certain)


def _judge_wrap(start: float, end: float, gap: float, speeds_beside: Floats) -> bool | None:
    """Whether a step of over half a turn is a flip for certain, or may be. None for a spin."""
    step = end - start
    short_step = step - euler.TURN * round(step / euler.TURN)
    if (np.abs(speeds_beside * gap / step - 1.0) < 0.4).any():
        return None  # It carries on at the speed of its neighbour.
    is_small = abs(short_step) < _SMALL_TURN
    is_sudden = gap < 2.0 * _ONE_FRAME
    if is_small and is_sudden and (speeds_beside * gap / step > 1.0 / 3.0).any():
        return None  # A fast spin that is speeding up or slowing down.
    in_stride = (np.abs(speeds_beside * gap - short_step) < 0.5 * abs(short_step)).any()
    if gap < _ONE_FRAME or (is_sudden and is_small and in_stride):
        return bool(is_small or in_stride)
    if max(abs(start), abs(end)) < _HALF_TURN:  # Where tools leave the angles that they wrap.
        return bool(is_small and abs(short_step) > _SLACK)
    if abs(short_step) < _NEAR_WHOLE_TURN:
        return False if is_sudden else None
    if is_small and (is_sudden or abs(step) < euler.TURN):
        return bool(is_sudden and abs(short_step) < 0.5 * _SMALL_TURN)
    return None


def _twin_flips(channels: Sequence[Channel], values_at: ValuesAt, order: str) -> Iterator[Flip]:
    middle = middle_axis(order)
    outer = [channel for axis, channel in enumerate(channels) if axis != middle]
    spans = _overlaps(*(_half_turn_spans(*channel) for channel in outer))
    if len(spans) == 0:
        return
    before, after = values_at(spans.ravel()).reshape(-1, 2, 3).swapaxes(0, 1)
    corrected = before + euler.wrap(euler.twin(after, order) - before)
    as_keyed = np.linalg.norm(euler.wrap(after - before), axis=1)
    as_twin = np.linalg.norm(corrected - before, axis=1)
    turn = quaternion.angle_between(*euler.to_quaternion([before, after], order))
    is_slow = spans[:, 1] - spans[:, 0] > _ONE_FRAME
    spins = is_slow & (np.abs(after - before).max(axis=1) > euler.TURN)
    certain = (as_twin < 0.5 * as_keyed) & (turn < _SMALL_TURN) & ~spins
    scale = np.where(np.arange(3) == middle, -1.0, 1.0)
    for at in np.flatnonzero(certain | (is_slow & (as_twin < 0.6 * as_keyed))):
        offset = np.pi * np.rint((corrected[at] - scale * after[at]) / np.pi)
        start, end = spans[at]
        yield Flip(start, end, scale, offset, as_keyed[at] - as_twin[at], bool(certain[at]))


def _half_turn_spans(frames: Floats, values: Floats) -> Floats:
    at = np.flatnonzero(np.abs(euler.wrap(np.diff(values))) > 0.5 * np.pi)
    return np.stack([frames[at], frames[at + 1]], axis=1)


def _overlaps(these: Floats, those: Floats) -> Floats:
    """The joint span of each overlapping pair, none overlapping the one before."""
    spans: list[tuple[float, float]] = []
    for (start, end), at in zip(
        these, np.searchsorted(those[:, 1], these[:, 0], side="right"), strict=True
    ):
        if at < len(those) and those[at, 0] < end:
            span = min(start, those[at, 0]), max(end, those[at, 1])
            if not spans or spans[-1][1] <= span[0]:
                spans.append(span)
    return np.array(spans).reshape(-1, 2)


def _sign_flips(channels: Sequence[Channel], values_at: ValuesAt) -> Iterator[Flip]:
    frames, counts = np.unique(np.concatenate([keyed for keyed, _ in channels]), return_counts=True)
    values = values_at(frames)
    # A lone key in the middle of a flip is no pose: there the quaternion shrinks towards zero.
    lengths = np.linalg.norm(values, axis=1)
    is_whole = (lengths > 0.0) & (counts >= sum(len(keyed) > 1 for keyed, _ in channels))
    usual = np.median(lengths[is_whole]) if is_whole.any() else 1.0
    is_pose = is_whole | (lengths > 0.9 * usual)
    frames, q = frames[is_pose], modes.to_quaternion(values[is_pose], "QUATERNION")
    cosines = np.einsum("ij,ij->i", q[:-1], q[1:])
    for at in np.flatnonzero(cosines < -1e-6):
        turn = 2.0 * np.arccos(min(-cosines[at], 1.0))
        certain = turn < _CLEAR_SIGN_FLIP or frames[at + 1] - frames[at] < _ONE_FRAME
        detour = euler.TURN - 2.0 * turn
        yield Flip(frames[at], frames[at + 1], -np.ones(4), np.zeros(4), detour, bool(certain))
