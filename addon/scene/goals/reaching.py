"""Solving a rig's stored goals, over frames or on the current pose, and measuring the result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core import ik, linear, transforms
from ...core.arrays import Bools, Floats
from ...core.steps import Steps, span
from ...errors import PosewrightError
from .. import colliders, sampling
from ..chains import Chains, orientations
from ..motion import Changes, Motion
from ..sampling import Place
from ..solving import ClipSolver, PoseSolver, Solved, Solver
from . import editing, poles
from .stages import GoalPlan
from .stored import PLACING, TURNING, Goal

_MET_DISTANCE = 2e-4
"""As a share of the chain's length: twice what the core stops at, for Blender's rounding."""
_MET_ANGLE = 2e-3


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the goals are solved from. Arrays have a row for each frame."""

    motion: Motion
    places: dict[Place, Floats]
    values: dict[str, Floats]
    obstacles: Sequence[Any]
    graph: Any = None
    """The dependency graph that a current pose was read from, if not the viewport's."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """How one goal came out on each frame. Angles are radians."""

    goal: Goal
    distance_before: Floats
    distance: Floats
    angle: Floats
    pole_angle: Floats
    met: Bools
    pole_met: Bools
    at_limit: dict[str, Bools]
    """For each bone of the chain, (frames, 3)."""
    iterations: Floats
    is_obstructed: bool
    """Whether a collider is what keeps it from its target."""


def sample_inputs(plan: GoalPlan, frames: Floats) -> Steps[Inputs]:
    obj, places, paths = plan.rig.obj, _outside_places(plan), _paths(plan)
    motion = yield from span(sampling.sample_motion(plan.rig, frames, plan.ignored), 0.0, 0.6)
    matrices = yield from span(sampling.sample_places(places, frames), 0.6, 0.9)
    obstacles = yield from span(colliders.sample_colliders(obj, frames), 0.9, 1.0)
    values = dict(zip(paths, sampling.sample_values(obj, paths, frames), strict=True))
    return Inputs(motion, dict(zip(places, matrices, strict=True)), values, obstacles)


def current_inputs(plan: GoalPlan, graph: Any = None) -> Inputs:
    """The scene as it stands. A handler passes its own dependency `graph`."""
    obj = plan.rig.obj
    motion = sampling.current_motion(plan.rig, plan.ignored, graph)
    seen = graph or bpy.context.evaluated_depsgraph_get()
    places = {
        place: sampling.world_matrix(Place(place.obj.evaluated_get(seen), place.bone))[None]
        for place in _outside_places(plan)
    }
    # A setting changed from Python does not reach the evaluated copy at once.
    holder: Any = obj if graph is None else obj.evaluated_get(graph)
    values = {path: np.array([holder.path_resolve(path)]) for path in _paths(plan)}
    return Inputs(motion, places, values, colliders.current_colliders(obj, graph=graph), graph)


def reach(
    plan: GoalPlan, inputs: Inputs, solver: str, *, is_clip: bool
) -> Steps[tuple[Changes, list[Outcome]]]:
    """The channel values that meet the goals, and how well. The scene stays as it is."""
    kind: type[Solver] = ClipSolver if is_clip else PoseSolver
    solving = kind(inputs.motion, plan.ignored, inputs.obstacles, solver, inputs.graph)
    outcomes = []
    for number, stage in enumerate(plan.stages):
        places = _targets(plan, inputs, solving.motion)
        parts = [list(_core_goals(goal, places, inputs, solving.motion)) for goal in stage.goals]
        steps = solving.solve(stage.skeleton, [core for part in parts for core in part])
        count = len(plan.stages)
        solved = yield from span(steps, number / count, (number + 1) / count)
        ends = np.cumsum([len(part) for part in parts])
        for goal, part, end in zip(stage.goals, parts, ends, strict=True):
            outcomes.append(_outcome(goal, dict(enumerate(part, end - len(part))), solved))
    return _where_wanted(solving.changes, plan, inputs), outcomes


def _outside_places(plan: GoalPlan) -> list[Place]:
    """The targets that are not bones of the rig, and the bones that carry any of those."""
    outside = [place for place in plan.places if not plan.owns(place)]
    carriers = [Place(plan.rig.obj, plan.carriers[p]) for p in outside if p in plan.carriers]
    return list(dict.fromkeys(outside + carriers))


def _paths(plan: GoalPlan) -> list[str]:
    return [path for goal in plan.goals for path in (*goal.influences, goal.pole_angle) if path]


def _targets(plan: GoalPlan, inputs: Inputs, now: Motion) -> dict[Place, Floats]:
    """The targets and poles, after earlier stages have moved the bones that carry them."""
    places = {}
    for place in plan.places:
        matrices = now.world(place.bone) if plan.owns(place) else inputs.places[place]
        if not np.isfinite(matrices).all():
            frame = now.frames[(~np.isfinite(matrices)).any(axis=(1, 2)).argmax()]
            raise PosewrightError(
                f"The target '{place}' has a transform that is not a number on frame {frame:g}. "
                "Fix that key or value."
            )
        if not plan.owns(place) and (carrier := plan.carriers.get(place)):
            sampled = inputs.places[Place(plan.rig.obj, carrier)]
            matrices = now.world(carrier) @ np.linalg.inv(sampled) @ matrices
        places[place] = matrices
    return places


def _influence(goal: Goal, inputs: Inputs) -> Floats:
    influence = np.prod([inputs.values[path] for path in goal.influences], axis=0)
    if np.isnan(influence).any():
        raise PosewrightError(
            f"The influence of the goal on '{goal.bone}' is not a number. Fix it."
        )
    return np.clip(influence, 0.0, 1.0)


def _core_goals(
    goal: Goal, places: dict[Place, Floats], inputs: Inputs, motion: Motion
) -> Iterator[ik.Goal]:
    target, influence = places[goal.target], _influence(goal, inputs)
    at = target[:, :3, 3]
    if goal.kind in PLACING:
        yield ik.Position(
            goal.bone, at, along=goal.along, softness=goal.softness, influence=influence
        )
    if goal.kind in TURNING:
        if not transforms.determinant(target[:, :3, :3]).all():
            raise PosewrightError(
                f"The target '{goal.target}' of '{goal.bone}' has a scale of zero, and so no "
                "rotation to match. Give it a scale."
            )
        yield ik.Orientation(goal.bone, orientations(target), influence=influence)
    if goal.kind == "AIM":
        yield ik.Aim(goal.bone, at, influence=influence)
    if goal.kind == "BALANCE":
        lengths = linear.length(motion.tails()[0] - motion.heads()[0])
        masses = {n: lengths[motion.rig.index[n]] for n in editing.weighty_bones(motion.rig.obj)}
        # Planted feet come first: balance is found with what freedom they leave.
        yield ik.Balance(at, masses=masses, influence=influence, priority=-1)
    if goal.pole:
        pole, angle = places[goal.pole][:, :3, 3], None
        if goal.pole_angle:
            pole, angle = poles.in_bend_plane(
                goal, motion, at, pole, inputs.values[goal.pole_angle]
            )
        root = goal.chain[-1]
        yield ik.Pole(root, goal.bone, pole, along=goal.along, angle=angle, influence=influence)


def _outcome(goal: Goal, parts: dict[int, ik.Goal], solved: Solved) -> Outcome:
    solution, skeleton = solved.solution, solved.before.skeleton
    joint = skeleton.index(goal.bone)
    before, distance, angle, pole_angle = np.zeros((4, len(solved.drift)))
    met, pole_met = np.ones((2, len(solved.drift)), dtype=bool)

    def point(chains: Chains) -> Floats:
        return (chains.tails if goal.along else chains.heads)[:, joint]

    for column, part in parts.items():
        is_on = np.asarray(part.influence) > 0
        if isinstance(part, ik.Pole):
            pole_angle, pole_met = solution.angle[:, column], solution.met[:, column]
            continue
        met &= solution.met[:, column]
        if isinstance(part, ik.Position):
            # Measured on what Blender plays, not on the core's model of it.
            way = (part.target - point(solved.before)) * np.asarray(part.influence)[:, None]
            before = linear.length(way)
            distance = linear.length(point(solved.before) + way - point(solved.after)) * is_on
            allowed = _MET_DISTANCE * _length(goal, solved.after)
            met &= (solved.drift[:, joint] <= allowed) | ~is_on
        elif part.angular:
            angle = (solution.angle[:, column] + solved.twist[:, joint]) * is_on
            met &= (solved.twist[:, joint] <= _MET_ANGLE) | ~is_on
        else:
            distance = solution.distance[:, column]
    at_limit = {name: solution.at_limit[:, skeleton.index(name)] for name in goal.chain}
    iterations = solution.iterations.astype(np.float64)
    touching = solved.touching[:, [skeleton.index(name) for name in (goal.bone, *goal.chain)]]
    is_obstructed = bool((touching.any(axis=1) & ~met).any())
    return Outcome(
        goal,
        before,
        distance,
        angle,
        pole_angle,
        met,
        pole_met,
        at_limit,
        iterations,
        is_obstructed,
    )


def _length(goal: Goal, chains: Chains) -> Floats:
    joints = [chains.skeleton.index(name) for name in (goal.bone, *goal.chain)]
    points = np.concatenate([chains.tails[:, joints[:1]], chains.heads[:, joints]], axis=1)
    return linear.length(np.diff(points, axis=1)).sum(axis=1)


def _where_wanted(changes: Changes, plan: GoalPlan, inputs: Inputs) -> Changes:
    """With all its goals off a bone keeps its own animation, even outside its limits."""
    motion, kept = inputs.motion, Changes()
    for tracks, into, original in (
        (changes.rotations, kept.rotations, motion.rotations),
        (changes.locations, kept.locations, motion.locations),
    ):
        for name, track in tracks.items():
            influence = sum(_influence(goal, inputs) for goal in plan.goals if name in goal.chain)
            if name is not None and np.any(influence):
                is_on = np.asarray(influence)[:, None] > 0
                into[name] = np.where(is_on, track, original[:, motion.rig.index[name]])
    return kept
