"""Solving poses, each on its own."""

from collections.abc import Sequence

import numpy as np

from ..contact.separation import Contacts
from . import easing
from .goals import Goal
from .search import Search, Settings
from .skeleton import Pose, Skeleton
from .solution import Solution
from .task import Answer, Task


def solve_pose(
    skeleton: Skeleton,
    goals: Sequence[Goal],
    start: Pose | None = None,
    *,
    solver: str = "newton",
    contacts: Contacts | None = None,
    restarts: int = 20,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
    history: bool = False,
    rough: bool = False,
) -> Solution:
    """The pose near `start`, by default the rest pose, that meets the goals within the limits.

    The batch axes of the links, the goals, `start` and the colliders broadcast together. A goal
    that cannot be met is no error: the solution has the closest pose, and says what it missed by.

    `solver` is one of `SOLVERS`. Where it ends against a limit short of the goals, up to
    `restarts` other starts are tried, each for at most `max_iterations` steps. A goal is met
    within `tolerance` times the length of the chain, or ten times `tolerance` in radians.

    With `rough`, a goal that cannot be met gets nearly as close as it could, in far fewer steps.
    That suits a caller who soon solves again from the result, such as a drag.
    """
    settings = Settings(solver, restarts, max_iterations, history, rough)
    task = Task(skeleton, goals, start, contacts, tolerance)
    answers = []
    for part in task.parts:
        objective = easing.influenced(part, settings)
        search = Search(part.group, easing.softened(part, objective), part.start, settings).run()
        answers.append(Answer(objective, search.states, search.iterations, search.history))
    return task.solution(answers, history)


def project(skeleton: Skeleton, pose: Pose, reference: Pose | None = None) -> Pose:
    """`pose` brought within the limits.

    What a joint holds or keeps, and the whole of a fixed joint, comes from `reference` if given.
    """
    if reference is not None:
        skeleton.batch_shape(pose, reference=reference.rotations.shape[:-2])
    task = Task(skeleton, (), pose, None, 1e-4)
    answers = []
    for part in task.parts:
        mechanism, states = part.group.mechanism, part.start
        if reference is not None:
            states = mechanism.coordinates.hold(states, mechanism.encode(reference, task.batch))
        search = Search(part.group, part.objective, states, Settings(restarts=0)).run()
        answers.append(Answer(part.objective, search.states, search.iterations))
    inside = task.solution(answers).pose
    if reference is None:
        return inside
    turns = np.array([joint.turns for joint in skeleton.joints])[:, None]
    return Pose(np.where(turns, inside.rotations, reference.rotations), inside.translations)
