"""Solve and Bake."""

from collections.abc import Iterable, Sequence

import bpy

from ...core.steps import Steps, finish, span
from ...scene import actions, baking, posing, settings, timing
from ...scene.goals import muting, reaching, stages, stored, switches
from ...scene.lineage import Lineage
from ...scene.live import switch
from ..job import job
from ..notes import missing_bones
from ..report import counted
from .reports import GoalResult, IkReport


@switch.paused()
def solve_pose(
    rig: bpy.types.Object, *, bones: Iterable[str] | None = None, solver: str | None = None
) -> IkReport:
    """Pose the rig so that it meets its goals on this frame. With auto-keying on, key it.

    `bones` picks the goals on those bones; `solver` overrides the rig's stored one.
    """
    goals, lineage = stored.read_goals(rig, bones)
    actions.require_editable(rig)
    plan = stages.plan_goals(goals, lineage)
    inputs = reaching.current_inputs(plan)
    changes, outcomes = finish(reaching.reach(plan, inputs, _solver(rig, solver), is_clip=False))

    pose = posing.read_channels(rig)
    posing.write_pose(rig, changes)
    changed = posing.changed_channels(rig, pose)
    posing.auto_key(rig, changed)
    report = IkReport(
        goals=[GoalResult.of(outcome, inputs.motion.frames) for outcome in outcomes],
        bones=list(dict.fromkeys(bone.name for bone, _ in changed)),
        notes=_notes(goals, lineage, outcomes),
    )
    if any(rig.pose.bones[bone].constraints[name].enabled for bone, name in lineage.ignored):  # type: ignore[union-attr]
        report.notes.append("The rig's IK constraints still act on this pose. Bake mutes them.")
    return report


@job
def bake_ik(
    rig: bpy.types.Object,
    *,
    frames: timing.FrameRange | None = None,
    bones: Iterable[str] | None = None,
    solver: str | None = None,
    overwrite: bool = False,
) -> Steps[IkReport]:
    """Key the chains on every frame so that they meet their goals, in a copy of the action.

    By default it covers every goal, and every frame on which the rig or a target is animated.
    """
    goals, lineage = stored.read_goals(rig, bones)
    actions.require_editable(rig)
    plan = stages.plan_goals(goals, lineage)
    whole = stages.whole_range(plan, lineage)
    times = timing.frames_of(rig, frames or whole)
    inputs = yield from span(reaching.sample_inputs(plan, times), 0.0, 0.3)
    solving = reaching.reach(plan, inputs, _solver(rig, solver), is_clip=True)
    changes, outcomes = yield from span(solving, 0.3, 1.0)

    report = IkReport(
        goals=[GoalResult.of(outcome, times) for outcome in outcomes],
        bones=changes.bones,
        frames=(int(times[0]), int(times[-1])),
        notes=_notes(goals, lineage, outcomes),
    )
    if not changes:
        report.notes.append("Every goal has an influence of 0, so nothing was baked.")
        return report
    previous = actions.active_clip(rig)
    clip = baking.bake(rig, times, changes, "IK", overwrite=overwrite, whole=whole)
    report.action = clip.name
    if adopted := sorted(lineage.ignored):
        report.muted = [bone for bone, _ in adopted]
        report.notes.append(
            f"Muted {counted(len(adopted), 'IK constraint')} on the baked frames, so that the keys "
            f"play: {', '.join(report.muted)}. Other actions have a key that keeps them on."
        )
        for name in muting.hand_over(rig, clip, previous, adopted, times, whole):
            report.notes.append(f"'{name}' is linked: to play it, unmute those constraints.")
    report.notes += missing_bones(rig, clip)
    return report


def _solver(rig: bpy.types.Object, solver: str | None) -> str:
    return solver or str(settings.stored(rig).ik.solver)


def _notes(
    goals: Sequence[stored.Goal], lineage: Lineage, outcomes: Sequence[reaching.Outcome]
) -> list[str]:
    notes = switches.notes([goal.bone for goal in goals], lineage)
    notes += [
        f"A collider keeps '{outcome.goal.bone}' from its target '{outcome.goal.target}'. "
        "Move the target clear of it, or switch that collider off."
        for outcome in outcomes
        if outcome.is_obstructed
    ]
    return notes
