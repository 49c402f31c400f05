"""The order in which goals are solved, and the skeleton that each round needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core import ik
from ...errors import PosewrightError
from .. import colliders, constraints, timing
from ..chains import plan_chains
from ..lineage import Lineage
from ..rig import Rig, read_rig
from ..sampling import Place
from . import editing
from .stored import Goal


@dataclass(frozen=True, eq=False)
class Stage:
    """Goals that are solved together."""

    goals: list[Goal]
    skeleton: ik.Skeleton


@dataclass(frozen=True, eq=False)
class GoalPlan:
    """Sample `rig` without the `ignored` constraints, then solve the stages in turn."""

    rig: Rig
    ignored: constraints.Ignored
    stages: list[Stage]
    carriers: dict[Place, str]
    """The bone that carries each target or pole that another goal moves."""

    @property
    def goals(self) -> list[Goal]:
        return [goal for stage in self.stages for goal in stage.goals]

    @property
    def places(self) -> list[Place]:
        return [place for goal in self.goals for place in (goal.target, goal.pole) if place]

    def owns(self, place: Place) -> bool:
        return place.obj == self.rig.obj and bool(place.bone)


def plan_goals(goals: Sequence[Goal], lineage: Lineage) -> GoalPlan:
    turning = {name for goal in goals for name in goal.chain}
    carriers = {
        place: carrier
        for goal in goals
        if goal.sources & turning
        for place in (goal.target, goal.pole)
        if place and (carrier := _carrier(lineage, lineage.sources(*place, always=True), turning))
    }
    stages, ignored, bones = [], set(lineage.ignored), list(carriers.values())
    places = [place for goal in goals for place in (goal.target, goal.pole) if place]
    bones += [place.bone for place in places if place.obj == lineage.obj and place.bone]
    for group in _in_order(goals, lineage):
        weighed = any(goal.kind == "BALANCE" for goal in group)
        plan = plan_chains(
            lineage,
            dict.fromkeys(name for goal in group for name in reversed(goal.chain)),
            [goal.bone for goal in group] + (editing.weighty_bones(lineage.obj) if weighed else []),
            movable=[goal.chain[-1] for goal in group if goal.move_root],
        )
        stages.append(Stage(group, plan.skeleton))
        ignored.update(plan.ignored)
        bones += plan.rig.names
    return GoalPlan(read_rig(lineage.obj, bones), ignored, stages, carriers)


def whole_range(plan: GoalPlan, lineage: Lineage) -> timing.FrameRange:
    """The frames over which the rig, a target, a collider or what carries one is animated."""
    obj = plan.rig.obj
    others = [*(place.obj for place in plan.places), *colliders.collider_objects(obj)]
    return timing.animation_range(obj, [o for other in others for o in lineage.objects(other)])


def _carrier(lineage: Lineage, sources: set[str], turning: set[str]) -> str | None:
    """The lowest bone that moves a place, if any goal moves that bone."""
    moved = [line for name in sorted(sources) if turning & set(line := lineage.line(name))]
    return max(moved, key=len)[0] if moved else None


def _in_order(goals: Sequence[Goal], lineage: Lineage) -> list[list[Goal]]:
    """A goal waits for those that carry its chain or its target. Shared bones are solved as one."""
    above = {goal.bone: set(lineage.line(goal.chain[-1])) for goal in goals}

    def together(a: Goal, b: Goal) -> bool:
        # A moving root must respect the goals below it, such as planted feet.
        carries = a.move_root and a.chain[-1] in above[b.bone]
        return carries or not set(a.chain).isdisjoint(b.chain)

    def lag(goal: Goal, other: Goal) -> int | None:
        if not goal.sources.isdisjoint(other.chain):
            return 1
        if together(goal, other) or together(other, goal):
            return 0
        return None if above[goal.bone].isdisjoint(other.chain) else 1

    lags = [(a.bone, b.bone, n) for a in goals for b in goals if (n := lag(a, b)) is not None]
    stage = dict.fromkeys((goal.bone for goal in goals), 0)
    while late := [(a, b, n) for a, b, n in lags if stage[a] < stage[b] + n]:
        for bone, other, steps in late:
            stage[bone] = max(stage[bone], stage[other] + steps)
            if stage[bone] >= len(goals):
                raise PosewrightError(
                    f"The goals on '{bone}' and '{other}' each move the other's target or chain. "
                    "Unparent one of the targets, or shorten a chain."
                )
    return [[goal for goal in goals if stage[goal.bone] == n] for n in sorted(set(stage.values()))]
