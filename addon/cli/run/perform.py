"""One task from start to end: open the file, run the command on what it applies to, save."""

import contextlib
import time
from argparse import Namespace
from collections.abc import Iterator

import bpy
import numpy as np

from ... import api
from ...errors import PosewrightError
from ...scene import actions
from ...scene.files import blend, document, takes
from ..command import Command, Risk
from ..commands import commands
from ..task import RISK_STEPS, Outcome, Result, RiskCurve, Task

_RISK_SAMPLES = 240


def perform(task: Task) -> Outcome:
    command = commands()[task.command]
    seconds: dict[str, float] = {}
    with _timed(seconds, "read"):
        opened = api.open_file(task.input, only=task.object, bvh_up=task.bvh_up)
    with _timed(seconds, "work"):
        objects = [bpy.data.objects[name] for name in opened.objects]
        results = _run_all(command, task, objects)
        blend.require_intact(objects)  # A hidden object's drivers are first tried by the job.
    notes = opened.notes
    if not results:
        nothing = f"The file has no {command.needs}."
        if task.object is not None:
            nothing = f"'{task.object}' has no {command.needs}."
        if command.writes or task.object is not None:
            raise PosewrightError(" ".join([nothing, *notes]))
        notes.append(nothing)
    if task.output:
        with _timed(seconds, "write"):
            notes += api.save_file(task.output).notes
    return Outcome(results=results, notes=notes, seconds=seconds)


def _run_all(command: Command, task: Task, objects: list[bpy.types.Object]) -> list[Result]:
    arguments = Namespace(**task.options)
    arguments.frames = arguments.frames and tuple(arguments.frames)
    if task.action is not None:
        objects = _assign(task.action, objects)
    results = []
    for obj in objects:
        for clip in _clips(obj, every=command.each_clip and task.action is None):
            if task.object is not None or command.applies_to(obj, arguments):
                results.append(_run_one(command, obj, clip, arguments))
    return results


def _assign(name: str, objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """Make the clip or action of that name active, and return the objects that it is for."""
    found = takes.find_takes()
    for take in found:
        own = [obj for obj in objects if obj in take.clips]
        if own and (take.name == name or any(take.clips[obj].name == name for obj in own)):
            document.activate(take)
            return own
    if name not in bpy.data.actions:
        known = ", ".join(f"'{take.name}'" for take in found[:20]) or "none"
        raise PosewrightError(f"There is no clip or action '{name}'. The clips are: {known}.")
    clips = {obj: actions.find_clip(obj, name) for obj in objects}
    best = sorted(clips, key=lambda obj: len(actions.missing_bones(obj, clips[obj])))[:1]
    document.activate(takes.Take(name, {obj: clips[obj] for obj in best}))
    return best


def _clips(obj: bpy.types.Object, every: bool) -> Iterator[str | None]:
    """The name of each clip to work on, while it is active."""
    active = actions.active_clip(obj)
    if every:
        yield from api.each_clip(obj)
    elif active is None:
        yield None
    else:
        yield takes.name_of(active)


def _run_one(
    command: Command, obj: bpy.types.Object, clip: str | None, arguments: Namespace
) -> Result:
    try:
        report = command.run(obj, arguments)
    except PosewrightError as error:
        if clip is None or clip == obj.name or clip in str(error):
            raise
        raise PosewrightError(f"In '{clip}': {error}") from error
    review = command.review(report)
    return Result(
        object=obj.name,
        action=clip,
        findings=bool(review.findings),
        severity=float(review.severity),
        details=report.details(),
        report=report.to_dict(),
        measures=list(review.measures),
        risks=[_thinned(risk) for risk in review.risks if len(risk.values)],
    )


def _thinned(risk: Risk) -> RiskCurve:
    """Each sample is the worst of its stretch, so that a brief lock still shows."""
    values = np.clip(np.nan_to_num(np.asarray(risk.values, dtype=float)), 0.0, 1.0)
    count = min(len(values), _RISK_SAMPLES)
    worst = np.maximum.reduceat(values, np.arange(count) * len(values) // count)
    steps = "".join(RISK_STEPS[step] for step in np.rint(worst * (len(RISK_STEPS) - 1)).astype(int))
    return RiskCurve(risk.subject, float(risk.frames[0]), float(risk.frames[1]), steps)


@contextlib.contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - start, 4)
