"""Arm, Tail and Body beside the best outside libraries and Blender's own IK.

A peer solves one target at a time, so it is timed on the first of our targets only.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from . import blender_ik
from .harness import Row, run_peer, timed
from .problems import (
    ANGLE_TOLERANCE,
    ARM,
    BODY,
    POSITION_TOLERANCE,
    TAIL,
    Problem,
    Targets,
    from_angles,
)

PEER_NAMES = {
    "toolbox_ik": "Robotics Toolbox `ik_LM`",
    "mink_ik": "mink",
    "momentum_ik": "Momentum",
}
COLD_POSES = 20


class Contest(NamedTuple):
    problem: Problem
    count: int
    least_solved: float
    peers: dict[str, float | None]
    """Each peer's module, and the target against it."""


class Result(NamedTuple):
    seconds: float
    """For one target."""
    solved: float


CONTESTS = (
    Contest(ARM, 10_000, 0.999, {"toolbox_ik": 2, "momentum_ik": None, "mink_ik": None}),
    Contest(TAIL, 10_000, 1.0, {"mink_ik": 8, "momentum_ik": None, "toolbox_ik": None}),
    Contest(BODY, 1_000, 0.995, {"momentum_ik": 2, "mink_ik": None}),
)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    batches = []
    for problem, count, least_solved, peers in CONTESTS:
        targets = problem.draw(rng, count)
        problem.solve(_first(targets, 2))
        ours = _judged(problem, targets, *timed(partial(problem.solve, targets)))
        row = partial(_row, f"{problem.name}, each of {count:,} in one call", ours, least_solved)
        batches.append((problem, _first(targets, count // 10), peers, row))
        sample = _first(targets, COLD_POSES if problem is BODY else count // 10)
        theirs = _judged(problem, sample, *blender_ik.solve(problem, sample))
        yield row("Blender's IK", theirs, 1)
        if problem is BODY:
            cold = partial(_row, "Body, one cold pose", _one_at_a_time(BODY, sample), least_solved)
            # Blender solves chains that share a bone as one system, even if that bone is locked.
            rooted = BODY.on_one_root()
            joined = _judged(rooted, sample, *blender_ik.solve(rooted, sample))
            yield cold("Blender's IK, chains up to one locked root", joined, 50)
            yield cold("Blender's IK, legs and trunk apart", theirs, None)

    for problem, sample, peers, row in batches:
        for module, target in peers.items():
            yield row(PEER_NAMES[module], _outside(module, problem, sample), target)


def _one_at_a_time(problem: Problem, targets: Targets) -> Result:
    singles = [Targets(*single) for single in zip(*targets, strict=True)]
    seconds, poses = timed(lambda: np.array([problem.solve(single) for single in singles]))
    return _judged(problem, targets, seconds, poses)


def _outside(module: str, problem: Problem, targets: Targets) -> Result:
    limits = problem.limits
    # A joint that turns all the way round has no limit to pay for.
    free = np.ptp(limits, axis=-1) >= 2 * np.pi
    answer = run_peer(
        f"{module}:solve",
        **targets._asdict(),
        parents=problem.parents,
        offsets=problem.offsets,
        rests=problem.rest,
        lengths=problem.lengths,
        lower=np.where(free, -np.inf, limits[..., 0]),
        upper=np.where(free, np.inf, limits[..., 1]),
        start=problem.start_angles,
        goals=problem.goals,
        oriented=problem.oriented,
        position_tolerance=POSITION_TOLERANCE * problem.size,
        angle_tolerance=ANGLE_TOLERANCE,
    )
    angles = answer["angles"]
    poses = from_angles(angles.reshape(-1, 3)).reshape(*angles.shape[:2], 4)
    return _judged(problem, targets, answer["seconds"], poses, euler_box=True)


def _judged(
    problem: Problem, targets: Targets, seconds: float, poses: np.ndarray, euler_box: bool = False
) -> Result:
    return Result(seconds / len(poses), float(problem.solved(poses, targets, euler_box).mean()))


def _first(targets: Targets, count: int) -> Targets:
    return Targets(targets.positions[:count], targets.rotations[:count])


def _row(
    work: str, ours: Result, least_solved: float, peer: str, theirs: Result, target: float | None
) -> Row:
    note = f"solved {ours.solved:.2%}; the peer {theirs.solved:.1%}"
    return Row(work, ours.seconds, peer, theirs.seconds, target, note, ours.solved >= least_solved)
