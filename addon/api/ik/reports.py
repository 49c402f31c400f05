"""What Solve and Bake achieved."""

import dataclasses
import math

import numpy as np

from ...core.arrays import Floats
from ...scene.goals.reaching import Outcome
from ..report import Report, counted


@dataclasses.dataclass(kw_only=True)
class GoalResult:
    """One goal at its worst, in scene units and degrees."""

    bone: str
    target: str
    met: bool
    miss: float
    miss_before: float
    angle: float
    pole_met: bool
    pole_angle: float
    frame: float
    """The frame on which it is furthest from being met."""
    unmet_frames: int
    limits: list[str]
    """What stands in the way on that frame, such as `shin X`."""
    out_of_reach: bool
    """Whether it is unmet with no limit or collider in the way."""

    @classmethod
    def of(cls, outcome: Outcome, frames: Floats) -> "GoalResult":
        unmet = ~(outcome.met & outcome.pole_met)
        misses = (outcome.pole_angle, outcome.angle, outcome.distance * ~outcome.met, unmet)
        worst = np.lexsort((outcome.distance, *misses))[-1]
        limits = [
            f"{bone} {'/'.join(np.array(list('XYZ'))[axes[worst]])}"
            for bone, axes in outcome.at_limit.items()
            if unmet[worst] and axes[worst].any()
        ]
        return cls(
            bone=outcome.goal.bone,
            target=str(outcome.goal.target),
            met=bool(outcome.met.all()),
            miss=float(outcome.distance.max()),
            miss_before=float(outcome.distance_before.max()),
            angle=math.degrees(outcome.angle.max()),
            pole_met=bool(outcome.pole_met.all()),
            pole_angle=math.degrees(outcome.pole_angle.max()),
            frame=float(frames[worst]),
            unmet_frames=int(unmet.sum()),
            limits=limits,
            out_of_reach=not (outcome.met.all() or limits or outcome.is_obstructed),
        )

    def describe(self, *, is_clip: bool) -> str:
        figures = [f"{self.miss:.3g}"] if self.miss else []
        figures += [f"{self.angle:.1f}°"] if self.angle else []
        text = f"{self.bone}: {'met' if self.met else 'misses by ' + ' and '.join(figures)}"
        if not self.pole_met:
            text += f"; its pole is {self.pole_angle:.1f}° off"
        if is_clip and self.unmet_frames:
            text += f" ({counted(self.unmet_frames, 'frame')}, worst on {self.frame:g})"
        if self.out_of_reach:
            text += "; out of reach"
        if self.limits:
            text += f"; at the limit: {', '.join(self.limits)}"
        return text


@dataclasses.dataclass(kw_only=True)
class IkReport(Report):
    goals: list[GoalResult]
    bones: list[str]
    """The bones that were posed or keyed."""
    frames: tuple[int, int] | None = None
    """The baked range; None for Solve."""
    action: str | None = None
    muted: list[str] = dataclasses.field(default_factory=list)
    """The bones whose IK constraints the bake muted."""

    @property
    def met(self) -> bool:
        return all(goal.met and goal.pole_met for goal in self.goals)

    def summary(self) -> str:
        met = sum(goal.met and goal.pole_met for goal in self.goals)
        text = f"{met} of {counted(len(self.goals), 'goal')} met"
        if far := sum(goal.out_of_reach for goal in self.goals):
            text += f", {far} {'at times ' if self.frames else ''}out of reach"
        if self.frames and self.action:
            first, last = self.frames
            bones = counted(len(self.bones), "bone")
            text += f"; {bones} baked on frames {first} to {last} into '{self.action}'"
        return text

    def details(self) -> list[str]:
        worst_first = sorted(self.goals, key=lambda goal: (goal.met, goal.pole_met, -goal.miss))
        return [goal.describe(is_clip=self.frames is not None) for goal in worst_first]
