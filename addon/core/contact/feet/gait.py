"""The motion of a figure's legs, and its structure in time: cuts and cycles."""

import dataclasses
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ...arrays import Bools, Floats, finite_array
from ...linear import length

HIP, KNEE, HEEL, TOE, TIP = range(5)
SOLE = slice(HEEL, TOE + 1)
"""The points that can be planted."""
FOOT = slice(HEEL, TIP + 1)

_SHORTEST_CUT = 0.1  # leg lengths in one frame
_CUT_OVER_NEIGHBOURS = 6.0
_SAME_POSE = 0.005  # leg lengths


@dataclasses.dataclass(frozen=True, eq=False)
class Gait:
    joints: Floats
    """(frames, feet, 5, 3) in the world: hip, knee, heel, toe and the toe's tip.

    The ankle stands for the heel. A point that a limb lacks repeats the one before it. A foot with
    a tip but no toe stands on its heel alone, and turns to keep its tip out of the ground.
    """
    fps: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "joints", finite_array("joints", self.joints, (5, 3)))
        if self.joints.ndim != 4 or not self.joints.size:
            raise ValueError(
                "joints must have shape (frames, feet, 5, 3), with at least one of each"
            )
        if not self.fps > 0:
            raise ValueError("fps must be positive")

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, frames: slice) -> Self:
        return type(self)(self.joints[frames], self.fps)

    @cached_property
    def segments(self) -> Floats:
        """(frames, feet, 4) lengths of thigh, shin, foot and toe."""
        return length(np.diff(self.joints, axis=2))

    @cached_property
    def leg(self) -> float:
        """The length of the longest leg: the unit of every threshold."""
        return float(np.median(self.segments[..., :2].sum(axis=-1), axis=0).max())

    @cached_property
    def has_toe(self) -> Bools:
        return np.asarray(self.segments[..., 2].min(axis=0) > 1e-3 * self.leg)

    @cached_property
    def body(self) -> Floats:
        """(frames, 3) midway between the hips."""
        middle: Floats = self.joints[:, :, HIP].mean(axis=1)
        return middle

    @cached_property
    def soles(self) -> Floats:
        """(frames, feet) the height of the lower of heel and toe."""
        heights: Floats = self.joints[:, :, SOLE, 2].min(axis=-1)
        return heights

    @cached_property
    def jitter(self) -> float:
        """The speed that noise alone gives the soles, in leg lengths a second.

        Noise reverses its acceleration on every frame, and motion does not.
        """
        if len(self) < 8:
            return 0.0
        jolts = np.diff(self.joints[:, :, SOLE], 2, axis=0)
        reversal = np.median(-(jolts[1:] * jolts[:-1]).sum(axis=-1))
        return float(np.sqrt(max(reversal, 0.0) / 2) * self.fps / self.leg)

    def frames_in(self, seconds: float) -> int:
        return round(seconds * self.fps)

    def shots(self) -> list[slice]:
        """The stretches between cuts. A T-pose on the first frame is a shot of its own."""
        if len(self) < 3:
            return [slice(0, len(self))]
        # One foot may well leap in a frame; at a cut most of the figure does.
        moves = length(np.diff(self.joints[:, :, : HEEL + 1], axis=0))
        steps = np.median(moves.reshape(len(moves), -1), axis=1)
        widest = np.pad(moves.max(axis=(1, 2)), 1)
        neighbours = np.maximum(widest[:-2], widest[2:])
        steps[0] = widest[1]
        cuts = (steps > _SHORTEST_CUT * self.leg) & (steps > _CUT_OVER_NEIGHBOURS * neighbours)
        edges = [0, *(np.flatnonzero(cuts) + 1).tolist(), len(self)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def lone_frames(self) -> Bools:
        """Frames with a cut on either side, which are no part of the motion."""
        lone = np.zeros(len(self), dtype=bool)
        for shot in self.shots():
            lone[shot] = shot.stop - shot.start == 1 < len(self)
        return lone

    def cycle(self) -> "Cycle | None":
        """How the clip repeats, if its last frame is its first again or leads into it."""
        if len(self) < 5:
            return None
        first, second, before, last = self.joints[[0, 1, -2, -1]].reshape(4, -1, 3)
        step = (second - first + last - before) / 2
        stride = float(length(step - step.mean(axis=0)).max())
        for period, again, slack in (
            (len(self) - 1, last, 0),
            (len(self), last + step, stride / 4),
        ):
            cycle = Cycle.carrying(first, again, period)
            if length(cycle.carry(first) - again).max() <= _SAME_POSE * self.leg + slack:
                return cycle if self._steps_along(cycle) else None
        return None

    def _steps_along(self, cycle: "Cycle") -> bool:
        """A figure that is carried off in one pose repeats it, but is not walking."""
        heels = self.joints[:, :, HEEL]
        travel = length(cycle.carry(heels[0]) - heels[0])
        swing = length(np.ptp(heels - self.joints[:, :, HIP], axis=0)[:, :2])
        return bool(((travel < _SAME_POSE * self.leg) | (swing > 0.1 * self.leg)).all())


@dataclasses.dataclass(frozen=True, eq=False)
class Cycle:
    """After `period` frames the motion repeats, turned about Z and shifted."""

    period: int
    turn: Floats
    shift: Floats

    @classmethod
    def carrying(cls, points: Floats, onto: Floats, period: int) -> Self:
        """The turn and shift that best take one set of points onto another."""
        spread = (onto - onto.mean(axis=0)).T @ (points - points.mean(axis=0))
        angle = np.arctan2(spread[1, 0] - spread[0, 1], spread[0, 0] + spread[1, 1])
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return cls(period, turn, onto.mean(axis=0) - turn @ points.mean(axis=0))

    def carry(self, points: Floats) -> Floats:
        return points @ self.turn.T + self.shift

    def unroll(self, gait: Gait) -> Gait:
        """The clip with one more period before it and one after."""
        before = (gait.joints[: self.period] - self.shift) @ self.turn
        after = self.carry(gait.joints[len(gait) - self.period :])
        return Gait(np.concatenate([before, gait.joints, after]), gait.fps)

    def unroll_steps(self, held: Bools) -> Bools:
        """The same for marks on the steps between frames."""
        if len(held) < self.period:
            period = np.concatenate([held, held[:1] & held[-1:]])
            return np.concatenate([period, period, held])
        return np.concatenate([held] * 3)
