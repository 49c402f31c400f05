"""One live solve of the rigs in a scene."""

from collections.abc import Sequence
from typing import Any

from ...core.steps import finish
from ...errors import PosewrightError
from .. import posing, settings
from ..goals import reaching, stages, stored
from . import underlay


def solve(rigs: Sequence[Any], graph: Any) -> dict[int, list[str]]:
    """Pose the rigs on their goals. Returns what is amiss with each, by its `session_uid`."""
    for obj in rigs:
        underlay.restore(obj)
    problems = {}
    for obj in rigs:
        graph.update()
        try:
            problems[obj.session_uid] = _solve_rig(obj, graph)
        except PosewrightError as error:
            problems[obj.session_uid] = [str(error)]
    return problems


def _solve_rig(obj: Any, graph: Any) -> list[str]:
    plan = stages.plan_goals(*stored.read_goals(obj, None))
    inputs = reaching.current_inputs(plan, graph)
    solver = settings.stored(obj).ik.solver
    changes, outcomes = finish(reaching.reach(plan, inputs, solver, is_clip=False))
    own = posing.read_channels(obj)
    # In a render only the evaluated rig has this frame's values.
    posing.write_pose(obj, changes, near=posing.read_channels(obj.evaluated_get(graph)))
    underlay.keep(obj, own)
    return [
        f"'{outcome.goal.bone}' does not reach '{outcome.goal.target}'."
        for outcome in outcomes
        if not outcome.met.all()
    ]
