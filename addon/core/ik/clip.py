"""Solving the frames of a clip, so that the result is continuous in time."""

from collections.abc import Sequence

from ..contact.separation import Contacts
from ..steps import Steps, finish, span
from . import easing
from .goals import Goal
from .search import Settings
from .skeleton import Pose, Skeleton
from .solution import Solution
from .task import Answer, Task
from .tracking import Track


def solve_clip(
    skeleton: Skeleton,
    goals: Sequence[Goal],
    start: Pose | None = None,
    *,
    solver: str = "newton",
    contacts: Contacts | None = None,
    restarts: int = 20,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
) -> Solution:
    """As `solve_pose`, for consecutive frames along the one batch axis.

    The result follows an animated `start`, and does not flip from one frame to the next unless a
    goal would otherwise be lost. Frames that already meet their goals stay exactly as they are.
    """
    steps = solve_clip_steps(
        skeleton,
        goals,
        start,
        solver=solver,
        contacts=contacts,
        restarts=restarts,
        max_iterations=max_iterations,
        tolerance=tolerance,
    )
    return finish(steps)


def solve_clip_steps(
    skeleton: Skeleton,
    goals: Sequence[Goal],
    start: Pose | None = None,
    *,
    solver: str = "newton",
    contacts: Contacts | None = None,
    restarts: int = 20,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
) -> Steps[Solution]:
    """`solve_clip`, reporting its progress."""
    settings = Settings(solver, restarts, max_iterations)
    task = Task(skeleton, goals, start, contacts, tolerance)
    if len(task.batch) > 1:
        raise ValueError(f"a clip must have one batch axis, its frames, not {task.batch}")
    answers = []
    for number, part in enumerate(task.parts):
        objective = easing.influenced(part, settings)
        track = Track(part.group, easing.softened(part, objective), part.start, settings)
        yield from span(track.solve(), number / len(task.parts), (number + 1) / len(task.parts))
        answers.append(Answer(objective, track.states, track.iterations))
    return task.solution(answers)
