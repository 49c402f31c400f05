"""The corrections that hold planted points still and keep feet above the ground."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from ...arrays import Bools, Floats
from ...linear import length, unit
from ...rotation import quaternion
from ..colliders import Plane
from .floor import Ground
from .gait import FOOT, HEEL, HIP, Cycle, Gait
from .reach import easiest_shift, fit_legs, longest_spans
from .signals import ease, envelope, on_frames, runs

_BLEND_TIMES = (0.125, 0.5)  # seconds, for small and for large corrections
_BLEND_SPEED = 0.25  # leg lengths a second
_DEAD_STILL = 0.005  # leg lengths a second
_STEEPEST_TILT = 0.9  # sine of a foot's pitch
_SAME_DEPTH = 0.005  # leg lengths
_UP = np.array([0.0, 0.0, 1.0])

Depths = Callable[[Floats], Floats]


@dataclasses.dataclass(frozen=True, eq=False)
class Correction:
    """Changes in the world on each frame. Turns are rotation vectors."""

    hips: Floats
    """(frames, 3)"""
    ankles: Floats
    """(frames, feet, 3)"""
    feet: Floats
    """(frames, feet, 3) turns about the ankles."""
    toes: Floats
    """(frames, feet, 3) further turns about the toes' joints."""

    @classmethod
    def none(cls, frames: int, feet: int) -> Self:
        return cls(np.zeros((frames, 3)), *np.zeros((3, frames, feet, 3)))

    def parts(self) -> tuple[Floats, ...]:
        return self.hips, self.ankles, self.feet, self.toes

    def sizes(self, leg: float) -> Floats:
        """(frames,) the largest change on each frame, in leg lengths or radians."""
        parts = (self.hips[:, None] / leg, self.ankles / leg, self.feet, self.toes)
        sizes: Floats = length(np.concatenate(parts, axis=1)).max(axis=1)
        return sizes

    def scaled(self, weights: Floats) -> Self:
        """With a weight for each frame."""
        return type(self)(*((part.T * weights).T for part in self.parts()))


def shortest_blend(gait: Gait, blend: int | None) -> int:
    """The frames over which a small correction eases in or out: `blend`, if that is given."""
    return max(int(_BLEND_TIMES[0] * gait.fps + 0.01), 1) if blend is None else int(blend)


def lock(
    gait: Gait, held: Bools, ground: Ground, blend: int | None = None, rise: float = 0.0
) -> Correction:
    """Corrections for a clip. They ease over `blend` frames, by default more if they are large.

    The whole figure first goes up by `rise`. A cycle stays a cycle, and a lone frame between cuts
    is left as it is.
    """
    whole = Correction.none(*gait.joints.shape[:2])
    for frames in gait.shots():
        shot = Gait(gait.joints[frames] + rise * _UP, gait.fps)
        rows = np.arange(frames.start, frames.stop)
        if len(shot) == 1 < len(gait):
            continue
        steps = held[frames.start : frames.stop - 1]
        cycle = shot.cycle()
        if cycle and _ground_repeats(shot, cycle, ground.take(rows[:1])):
            found = _lock_cycle(shot, cycle, steps, ground.take(rows), blend)
        else:
            found = _lock_shot(shot, steps, ground.take(rows), blend)
        for part, values in zip(whole.parts(), found.parts(), strict=True):
            part[frames] = values
        whole.hips[frames, 2] += rise
        whole.ankles[frames, :, 2] += rise
    return whole


def _ground_repeats(gait: Gait, cycle: Cycle, ground: Ground) -> bool:
    if not all(isinstance(collider, Plane) for collider in ground.colliders):
        return False
    points = gait.joints[:, 0, FOOT]
    now, next_time = (np.maximum(ground.depths(0, p), 0) for p in (points, cycle.carry(points)))
    return bool(np.abs(now - next_time).max() < _SAME_DEPTH * gait.leg)


def _lock_cycle(
    gait: Gait, cycle: Cycle, held: Bools, ground: Ground, blend: int | None
) -> Correction:
    period, count = cycle.period, len(gait)
    rows = np.r_[0:period, 0:count, count - period : count]
    unrolled = _lock_shot(cycle.unroll(gait), cycle.unroll_steps(held), ground.take(rows), blend)
    # A foot that never lifts can creep from one period to the next: share that out.
    ramp = np.arange(count) / period
    closed = [
        part[period : period + count]
        - np.multiply.outer(ramp, part[2 * period] - part[period] @ cycle.turn.T)
        for part in unrolled.parts()
    ]
    return Correction(*closed)


def _lock_shot(gait: Gait, held: Bools, ground: Ground, blend: int | None) -> Correction:
    result = Correction.none(*gait.joints.shape[:2])
    furthest = longest_spans(gait)
    for foot, joints in enumerate(gait.joints.swapaxes(0, 1)):
        locker = _Foot(
            gait,
            points=joints[:, FOOT],
            has_toe=bool(gait.has_toe[foot]),
            legs=joints[:, HEEL] - joints[:, HIP],
            furthest=furthest[:, foot],
            held=held[:, foot],
            depths=partial(ground.depths, foot),
            blend=blend,
        )
        result.ankles[:, foot], result.feet[:, foot], result.toes[:, foot] = locker.correction()
    planted = on_frames(held.any(axis=-1))
    heels = gait.joints[:, :, HEEL]
    result.hips[:], ankles = fit_legs(gait, heels + result.ankles, planted)
    result.ankles[:] = ankles - heels
    return result


@dataclasses.dataclass(frozen=True, eq=False)
class _Foot:
    gait: Gait
    points: Floats
    """(frames, 3, 3) heel, toe and tip."""
    has_toe: bool
    legs: Floats
    """(frames, 3) from hip to ankle."""
    furthest: Floats
    held: Bools
    depths: Depths
    blend: int | None

    def correction(self) -> tuple[Floats, Floats, Floats]:
        """The ankle's shift, the foot's turn and the toe's."""
        turns = self._steadying_turns()
        tilts = self._tilts(self._placed(turns))
        turns = quaternion.multiply(quaternion.from_rotvec(tilts), turns)
        points = self._placed(turns)
        points[..., 2] += self._lift(points)[:, None]
        bends = _raising(points[:, 2] - points[:, 1], np.maximum(self.depths(points)[:, 2], 0))
        if not self.has_toe:
            turns, bends = quaternion.multiply(quaternion.from_rotvec(bends), turns), 0 * bends
        return points[:, 0] - self.points[:, 0], quaternion.to_rotvec(turns), bends

    def _steadying_turns(self) -> Floats:
        """While heel and toe are both planted, the foot points one way."""
        direction = self.points[:, 1] - self.points[:, 0]
        steady, both = direction.copy(), self.held.all(axis=1)
        for start, stop in runs(both):
            steady[start : stop + 1] = direction[start : stop + 1].mean(axis=0)
        turns = quaternion.to_rotvec(quaternion.between_vectors(direction, steady))
        blend = self._shortest_blend()
        return quaternion.from_rotvec(ease(turns, on_frames(both), blend, blend))

    def _placed(self, turns: Floats) -> Floats:
        """The turned foot, moved so that whichever end is planted stays where it is."""
        ankle = self.points[:, :1]
        points = ankle + (self.points - ankle) @ quaternion.to_matrix(turns).swapaxes(1, 2)
        slides = np.diff(points[:, :2], axis=0)
        undone = -np.where(self.held[:, 1:], slides[:, 1], slides[:, 0])
        stances = self.held.any(axis=1)
        shifts = np.zeros((len(points), 3))
        for start, stop in runs(stances):
            path = np.cumsum(np.vstack([np.zeros(3), undone[start:stop]]), axis=0)
            frames = slice(start, stop + 1)
            shifts[frames] = path - self._resting_place(path)
            shifts[frames] += easiest_shift(
                self.legs[frames] + shifts[frames], self.furthest[frames]
            )

        depths = self.depths(points + shifts[:, None])[:, :2]
        depths = np.where(on_frames(self.held), depths, 0.0)
        for start, stop in runs(stances):
            shifts[start : stop + 1, 2] += max(depths[start : stop + 1].max(), 0.0)
        eased = ease(shifts, on_frames(stances), self._blends(shifts), self._shortest_blend())
        return points + eased[:, None]

    def _resting_place(self, path: Floats) -> Floats:
        """Where a plant is dead still for long, so that those frames stay; or else its middle."""
        still = length(np.diff(path, axis=0)) * self.gait.fps < _DEAD_STILL * self.gait.leg
        rests = [slice(*run) for run in runs(still) if run[1] - run[0] > len(path) / 4]
        place: Floats = path[rests[0] if rests else slice(None)].mean(axis=0)
        return place

    def _tilts(self, points: Floats) -> Floats:
        """Turns about the planted end that take the other end out of the ground."""
        heel, toe = on_frames(self.held).T
        depths = np.maximum(self.depths(points), 0.0)
        direction = points[:, 1] - points[:, 0]
        tilts = _raising(direction, np.where(heel & ~toe, depths[:, 1], 0.0))
        tilts += _raising(-direction, np.where(toe & ~heel, depths[:, 0], 0.0))
        return ease(tilts, heel | toe, self._shortest_blend())

    def _lift(self, points: Floats) -> Floats:
        """A smooth rise that takes a swinging foot over the ground, and fades at each plant."""
        needed = np.maximum(self.depths(points)[:, :2].max(axis=1), 0.0)
        planted, blend = on_frames(self.held.any(axis=1)), self._shortest_blend()
        free = 1 - ease(np.ones((len(points), 1)), planted, blend)[:, 0]
        lift: Floats = np.maximum(needed, free * envelope(needed, blend // 2))
        return lift

    def _shortest_blend(self) -> int:
        return shortest_blend(self.gait, self.blend)

    def _blends(self, shifts: Floats) -> Floats | int:
        if self.blend is not None:
            return self.blend
        seconds = np.minimum(length(shifts) / (_BLEND_SPEED * self.gait.leg), _BLEND_TIMES[1])
        return np.maximum(np.floor(seconds * self.gait.fps), self._shortest_blend())


def _raising(vectors: Floats, rises: Floats) -> Floats:
    """The rotation vectors that raise the far ends of `vectors` by `rises`."""
    lengths = np.maximum(length(vectors), 1e-300)
    now = np.clip(vectors[:, 2] / lengths, -1.0, 1.0)
    wanted = np.maximum(np.minimum(vectors[:, 2] + rises, _STEEPEST_TILT * lengths) / lengths, now)
    angles = np.where(rises > 0, np.arcsin(wanted) - np.arcsin(now), 0.0)
    return unit(np.cross(vectors, _UP)) * angles[:, None]
