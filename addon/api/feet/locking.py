"""Lock Feet."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Bools
from ...core.contact.feet import lock as locks
from ...core.contact.feet.gait import Gait
from ...core.contact.feet.signals import ease, on_frames
from ...core.linear import length
from ...core.steps import Steps, span
from ...errors import PosewrightError
from ...scene import actions, settings, timing
from ...scene.feet import stored, writing
from ...scene.feet.moving import move_feet
from ...scene.feet.stored import Plant
from ..job import job
from ..notes import missing_bones
from .reports import FeetReport, FootResult
from .study import Study, study

# In leg lengths, or radians.
_UNNOTICEABLE = 1e-4
_NOTEWORTHY = 0.005


@job
def lock_feet(
    rig: bpy.types.Object,
    *,
    feet: Sequence[str] | None = None,
    floor: float | None = None,
    plants: Sequence[Plant] | None = None,
    blend: int | None = None,
    sensitivity: float | None = None,
    frames: timing.FrameRange | None = None,
    overwrite: bool = False,
) -> Steps[FeetReport]:
    """Hold planted feet still and keep them out of the floor.

    `feet` are bone names or globs, `floor` is a world Z, and `blend` is the number of frames over
    which a correction eases in and out. What is neither given nor set in the panel is worked out.
    """
    if blend is not None and not blend >= 0:
        raise PosewrightError(f"The blend is {blend} frames. Give zero or more.")
    is_given = plants is not None
    if plants is not None and feet is None:
        feet = list(dict.fromkeys(plant.foot for plant in plants)) or None
    if plants is None and rig is not None:
        plants = stored.edited_plants(rig)
    found = yield from span(study(rig, feet, floor, sensitivity, plants, frames), 0, 0.45)
    options = settings.stored(rig).feet
    blend = options.blend if blend is None and options.use_blend else blend

    report, after = yield from span(_lock(found, _inside(found, frames), blend, overwrite), 0.45, 1)
    first, last = timing.animation_range(rig)
    if frames and report.action is None and (frames[1] < first or frames[0] > last):
        report.notes = [f"The keys of '{rig.name}' are on other frames: {first} to {last}."]
    if clip := actions.active_clip(rig):
        report.notes += missing_bones(rig, clip)
    if not is_given:
        found.store(after)
    return report


def _lock(
    found: Study, inside: Bools, blend: int | None, overwrite: bool
) -> Steps[tuple[FeetReport, Gait]]:
    """Key the correction if it makes the clip better. Also returns the gait that then plays."""
    motion, gait = found.motion, found.gait
    correction = _correction(found, inside, blend)
    planted = on_frames(found.survey.held.any(axis=-1)) & inside[:, None]
    changed = np.flatnonzero(correction.sizes(gait.leg))
    if len(changed):
        fade = locks.shortest_blend(gait, blend)
        moved = yield from move_feet(motion, found.feet, gait, correction, planted, fade)
        report = _report(found, moved.played, inside)
        if _is_better(report):
            keyed = np.flatnonzero(inside) if writing.repeats(motion.rig.obj) else changed
            report.action = writing.write(moved, motion, keyed, overwrite=overwrite)
            report.hips_moved = float(length(correction.hips).max())
            report.notes += [f"The IK target '{obj.name}' has new keys." for obj in moved.targets]
            report.notes += _shortfalls(report, whole=bool(inside.all()))
            return report, moved.played
    report = _report(found, gait, inside)
    report.notes += _why_left_alone(report)
    return report, gait


def _inside(found: Study, frames: timing.FrameRange | None) -> Bools:
    times = found.motion.frames
    first, last = frames or (times[0], times[-1])
    return np.asarray((first <= times) & (times <= last))


def _correction(found: Study, inside: Bools, blend: int | None) -> locks.Correction:
    """A correction eases in and out within the chosen frames, so as to meet those outside."""
    gait, survey = found.gait, found.survey
    fade = locks.shortest_blend(gait, blend)
    weights = 1 - ease(np.ones((len(gait), 1)), ~inside, fade)[:, 0]
    held = survey.held & (inside[1:] & inside[:-1])[:, None, None]
    correction = locks.lock(gait, held, survey.ground, blend and fade, survey.rise)
    correction = correction.scaled(np.maximum(weights, 0.0))
    sizes = correction.sizes(gait.leg)
    return correction.scaled((sizes > 1e-7) * float(sizes.max() > _UNNOTICEABLE))


def _report(found: Study, after: Gait, inside: Bools) -> FeetReport:
    gait, survey = found.gait, found.survey
    judged = inside & ~gait.lone_frames()
    figures = [
        measure(g, judged).tolist()
        for measure in (survey.slides, survey.depths)
        for g in (gait, after)
    ]
    return FeetReport(
        feet=[FootResult(f.name, *row) for f, *row in zip(found.feet, *figures, strict=True)],
        floor=survey.floor,
        plants=found.plants,
        in_place=survey.in_place,
        leg_length=gait.leg,
        notes=found.notes(),
    )


def _is_better(report: FeetReport) -> bool:
    gains = [
        gain
        for foot in report.feet
        for gain in (foot.slide_before - foot.slide_after, foot.depth_before - foot.depth_after)
    ]
    leg = report.leg_length
    return min(gains) > -_NOTEWORTHY * leg and sum(gains) > _UNNOTICEABLE * leg


def _why_left_alone(report: FeetReport) -> list[str]:
    worst = max(max(foot.slide_before, foot.depth_before) for foot in report.feet)
    if worst < _NOTEWORTHY * report.leg_length:
        return ["The feet neither slide nor sink."] if report.plants else []
    return [
        "The rig's constraints or limits keep the feet from following, so locking would not help. "
        "Bake the rig to plain keys first, or choose other feet."
    ]


def _shortfalls(report: FeetReport, *, whole: bool) -> list[str]:
    least = _NOTEWORTHY * report.leg_length
    cause = (
        "its leg cannot reach, or a constraint or a limit holds it back"
        if whole
        else "the correction fades at the ends of the chosen frames"
    )
    return [
        f"'{foot.name}' still {'sinks' if foot.depth_after > least else 'slides'}: {cause}."
        for foot in report.feet
        if foot.depth_after > least or foot.slide_after > max(least, foot.slide_before / 10)
    ]
