"""One live solve of the rigs in a scene."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.steps import finish
from ...errors import PosewrightError
from .. import posing, settings
from ..goals import reaching, stages, stored
from ..motion import Changes
from . import preview, underlay


def solve(rigs: Sequence[Any], graph: Any, in_playback: bool) -> dict[int, list[str]]:
    """Pose the rigs on their goals. Returns what is amiss with each, by its `session_uid`."""
    for obj in rigs:
        underlay.restore(obj)
    problems = {}
    for obj in rigs:
        graph.update()
        try:
            problems[obj.session_uid] = _solve_rig(obj, graph, in_playback)
        except PosewrightError as error:
            problems[obj.session_uid] = [str(error)]
    return problems


def _solve_rig(obj: Any, graph: Any, in_playback: bool) -> list[str]:
    changes, unmet = _find_pose(obj, graph, in_playback)
    own = posing.read_channels(obj)
    # In a render only the evaluated rig has this frame's values.
    posing.write_pose(obj, changes, near=posing.read_channels(obj.evaluated_get(graph)))
    underlay.keep(obj, own)
    return [f"'{goal.bone}' does not reach '{goal.target}'." for goal in unmet]


def _find_pose(obj: Any, graph: Any, in_playback: bool) -> tuple[Changes, list[stored.Goal]]:
    goals, lineage = stored.read_goals(obj, None)
    plan = stages.plan_goals(goals, lineage)
    now = reaching.current_inputs(plan, graph)
    solver = settings.stored(obj).ik.solver
    if baked := preview.preview_of(plan, lineage, solver, now, in_playback):
        row = baked.row(now)
        if baked.shows(now):
            return baked.pose(row), [each.goal for each in baked.outcomes if not each.met[row]]
        # Starting from there avoids a jump. But a partial influence counts from the start.
        if all(now.values[path] == 1 for goal in goals for path in goal.influences):
            now = replace(now, motion=now.motion.changed(baked.pose(row)))
    changes, outcomes = finish(reaching.reach(plan, now, solver, is_clip=False))
    return changes, [each.goal for each in outcomes if not each.met[0]]
