"""Squad: a curve through rotation keys with no jump in angular velocity.

Shoemake's construction, with control points set from a velocity at each key, so that the keys
may be unevenly spaced. On even keys it is the classic curve.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from . import quaternion
from .arcs import Arcs, blocks, columns
from .checks import unit_quaternions

_TINY = 1e-100


class Squad:
    """The squad curves through `keys`, of shape (keys, ..., 4), at increasing `times`.

    `times` has shape (keys,), or (keys, ...) to give each curve its own. Each step takes the short
    way. With `closed`, the last key is the first of the next lap, and the curve leaves the first
    key as it arrives at the last. `guard` slows the curve at keys where it would overshoot.
    """

    def __init__(
        self, times: ArrayLike, keys: ArrayLike, *, closed: bool = False, guard: bool = True
    ) -> None:
        keys = unit_quaternions("keys", keys)
        if keys.ndim < 2 or len(keys) < 2:
            raise ValueError("keys must hold at least two rotations")
        self.times = _checked_times(times, keys.shape[:-1])
        self.keys = quaternion.continuous(keys)
        self.closed = closed
        # The control points: one after the start of each segment and one before its end.
        self.leaving, self.arriving = _control_points(self.times, self.keys, closed, guard)
        self._chords = Arcs.between(columns(self.keys[:-1]), columns(self.keys[1:]))
        self._controls = Arcs.between(columns(self.leaving), columns(self.arriving))

    def __call__(self, at: ArrayLike) -> Floats:
        """The rotations at the times `at`, with shape at.shape + (..., 4).

        Outside its keys an open curve holds still and a closed one repeats.
        """
        at = finite_array("at", at)
        if self.times.ndim > 1:
            raise ValueError("times differ from curve to curve, so use along() instead")
        first, last = self.times[0], self.times[-1]
        if self.closed:
            at = np.where((at < first) | (at > last), first + (at - first) % (last - first), at)
        position = np.interp(at, self.times, np.arange(len(self.times)))
        return self.along(np.reshape(position, at.shape + (1,) * (self.keys.ndim - 2)))

    def along(self, position: ArrayLike) -> Floats:
        """The rotations at positions counted in keys: 1.5 is midway from the second to the third.

        `position` broadcasts against the curves' batch axes.
        """
        batch = self.keys.shape[1:-1]
        count = int(np.prod(batch))
        position, curve = np.broadcast_arrays(
            finite_array("position", position), np.arange(count).reshape(batch)
        )
        result = np.empty((*position.shape, 4))
        rows, position, curve = result.reshape(-1, 4), position.reshape(-1), curve.reshape(-1)
        for block in blocks(len(rows)):
            segment = np.clip(position[block], 0, len(self.keys) - 2).astype(np.intp)
            t = position[block] - segment
            index = segment * count + curve[block]
            chord, control = self._chords.take(index).at(t), self._controls.take(index).at(t)
            rows[block] = Arcs.between(chord, control).at(2.0 * t * (1.0 - t)).T
        return result


def squad(times: ArrayLike, keys: ArrayLike, at: ArrayLike, *, closed: bool = False) -> Floats:
    """Sample the `Squad` curves through `keys` at the times `at`."""
    return Squad(times, keys, closed=closed)(at)


def _checked_times(values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    times = finite_array("times", values)
    if times.shape not in (shape[:1], shape):
        raise ValueError(f"times must have one entry for each key, not shape {times.shape}")
    if (np.diff(times, axis=0) <= 0.0).any():
        raise ValueError("times must increase")
    return times


def _control_points(
    times: Floats, keys: Floats, closed: bool, guard: bool
) -> tuple[Floats, Floats]:
    spans = np.diff(times, axis=0)
    spans = spans.reshape(spans.shape + (1,) * (keys.ndim - spans.ndim))
    steps = quaternion.log(quaternion.multiply(quaternion.conjugate(keys[:-1]), keys[1:]))
    velocity = _key_velocities(steps / spans, spans, closed, guard)
    leaving = quaternion.exp(0.5 * (velocity[:-1] * spans - steps))
    arriving = quaternion.exp(0.5 * (steps - velocity[1:] * spans))
    return quaternion.multiply(keys[:-1], leaving), quaternion.multiply(keys[1:], arriving)


def _key_velocities(slopes: Floats, spans: Floats, closed: bool, guard: bool) -> Floats:
    """At each key, the velocity of the parabola through it and its two neighbours."""
    segments = np.arange(-1, len(slopes) + 1)
    padded = segments % len(slopes) if closed else segments.clip(0, len(slopes) - 1)
    before, after = slopes[padded[:-1]], slopes[padded[1:]]
    share = spans[padded[:-1]] / (spans[padded[:-1]] + spans[padded[1:]])
    velocity = before + share * (after - before)
    return _guarded(velocity, before, after, np.abs(2.0 * share - 1.0)) if guard else velocity


def _guarded(velocity: Floats, before: Floats, after: Floats, unevenness: Floats) -> Floats:
    """Cut back velocities that would carry the curve past a key.

    A cubic stays between its ends up to three times its mean speed, which stops it at a hold.
    Next to a short step, a long one magnifies any velocity, so uneven keys are allowed less
    speed, and none that points against either step.
    """
    for slope in (before, after):
        against = np.minimum(_dot(velocity, slope), 0.0) / (_dot(slope, slope) + _TINY)
        velocity = velocity - np.minimum(3.0 * unevenness, 1.0) * against * slope
    slower = np.sqrt(np.minimum(_dot(before, before), _dot(after, after)))
    speed = np.sqrt(_dot(velocity, velocity))
    return velocity * np.minimum((3.0 - 2.0 * unevenness) * slower / (speed + _TINY), 1.0)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)[..., None]
