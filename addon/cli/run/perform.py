"""One task from start to end: open the file, run the command on what it applies to, save."""

import contextlib
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

from ... import api
from ...api.report import Report, listed
from ...errors import PosewrightError
from ...scene import actions
from ...scene.files import blend, document, paths, takes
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
        notes = opened.notes + _left_out(command, task, objects)
        if task.output and paths.ending_of(Path(task.output)) != ".blend":
            takes.stash_active()
        results = _run_all(command, task, objects)
        blend.require_intact(objects)  # A hidden object's drivers are first tried by the job.
    if not results:
        subject = "The file" if task.object is None else f"'{task.object}'"
        notes.insert(0, f"{subject} has no {command.needs}.")
        # Folders hold rigs and props too. An animated file that the options miss is a mistake.
        if task.object is not None or (command.writes and (task.named or opened.clips)):
            raise PosewrightError(" ".join(notes))
    if task.output and (results or Path(task.output) != Path(task.input).resolve()):
        with _timed(seconds, "write"):
            document.fit_scene_to_clip()
            notes += api.save_file(task.output).notes
    return Outcome(results=results, notes=notes, seconds=seconds)


def _left_out(command: Command, task: Task, objects: list[bpy.types.Object]) -> list[str]:
    spare = takes.spare_actions(objects) if command.each_clip and task.action is None else []
    if not spare:
        return []
    names = listed([f"'{name}'" for name in spare])
    return [f"Left out, as neither active nor in the NLA: {names}. Choose one with --action."]


def _run_all(command: Command, task: Task, objects: list[bpy.types.Object]) -> list[Result]:
    arguments = Namespace(**task.options)
    arguments.frames = arguments.frames and tuple(arguments.frames)
    if task.action is not None:
        objects = _assign(task.action, objects)
    results = []
    for obj in objects:
        for clip in _clips(obj, every=command.each_clip and task.action is None):
            if task.object is not None or command.applies_to(obj, arguments):
                with _naming(clip if clip != obj.name else None):
                    results.append(_result(command, obj, command.run(obj, arguments)))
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
        known = listed([f"'{take.name}'" for take in found]) or "none"
        raise PosewrightError(f"There is no clip or action '{name}'. The clips are: {known}.")
    clips = {obj: actions.find_clip(obj, name) for obj in objects}
    best = sorted(clips, key=lambda obj: len(actions.missing_bones(obj, clips[obj])))[:1]
    document.activate(takes.Take(name, {obj: clips[obj] for obj in best}))
    return best


def _clips(obj: bpy.types.Object, every: bool) -> Iterator[str | None]:
    """The name of each clip while it is active, or None once, for the object as it stands."""
    if every:
        yield from api.each_clip(obj)
    else:
        with document.editing_active(obj):
            yield None


@contextlib.contextmanager
def _naming(clip: str | None) -> Iterator[None]:
    try:
        yield
    except PosewrightError as error:
        if clip is None or f"'{clip}'" in str(error):
            raise
        raise PosewrightError(f"In '{clip}': {error}") from error


def _result(command: Command, obj: bpy.types.Object, report: Report) -> Result:
    clip = actions.active_clip(obj)
    review = command.review(report)
    return Result(
        object=obj.name,
        action=takes.name_of(clip) if clip else None,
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
