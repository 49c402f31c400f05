"""The lists of feet and plants: finding them, and changing them by hand."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.contact.feet.gait import FOOT
from ...core.steps import Steps, finish
from ...errors import PosewrightError
from ...scene import actions, settings, timing
from ...scene.feet import finding, stored
from ...scene.feet.stored import Plant
from ...scene.rig import require_armature
from ...scene.settings.feet import plants_of
from ..job import job
from .reports import PlantsReport
from .study import study


@job
def find_plants(
    rig: bpy.types.Object,
    *,
    feet: Sequence[str] | None = None,
    floor: float | None = None,
    sensitivity: float | None = None,
) -> Steps[PlantsReport]:
    """Find the active action's plants, and store them in place of any there were."""
    found = yield from study(rig, feet, floor, sensitivity, None)
    found.store(found.gait)
    return dataclasses.replace(_report(rig), notes=found.notes())


def add_plant(
    rig: bpy.types.Object, foot: str, frames: timing.FrameRange, part: str = "BOTH"
) -> PlantsReport:
    """Plant a foot's HEEL, TOE or BOTH over some frames. Locking then keeps to the stored list."""
    _require_editable(rig)
    plant = Plant(foot, *frames, part.upper())
    feet, motion = finish(finding.find_feet(rig, np.array([sum(frames) // 2], dtype=float), [foot]))
    gait = finding.gait_of(feet, motion)
    plant = dataclasses.replace(
        plant, foot=feet[0].name, part=plant.part if gait.has_toe[0] else "HEEL"
    )
    if feet[0].name not in _listed_feet(rig):
        add_foot(rig, feet[0].name)
    clip, joints = stored.clip_to_edit(rig), gait.joints[0, 0]
    for one in plant.parts:
        stored.store_plant(
            clip, one, stored.footprint(one.part, joints, joints[FOOT, 2] - gait.soles[0, 0])
        )
    clip.active_index = len(clip.plants) - 1
    return _report(rig)


def trim_plant(rig: bpy.types.Object, index: int, frames: timing.FrameRange) -> PlantsReport:
    """Give other frames to a plant, by its place in the stored list."""
    item = _clip_with(rig, index).plants[index]
    plant = Plant(item.foot.bone, *frames)
    item.first, item.last = plant.first, plant.last
    return _report(rig)


def remove_plant(rig: bpy.types.Object, index: int) -> PlantsReport:
    """Delete a plant, by its place in the stored list."""
    clip = _clip_with(rig, index)
    clip.plants.remove(index)
    clip.active_index = max(min(clip.active_index, len(clip.plants) - 1), 0)
    return _report(rig)


def add_foot(rig: bpy.types.Object, *bones: str) -> PlantsReport:
    """Add feet, hands, or shins for their knees, to the feet that are found."""
    _require_editable(rig)
    added, _ = finish(finding.find_feet(rig, timing.frames_of(rig)[:1], bones))
    return _choose_feet(rig, [*_listed_feet(rig), *(foot.name for foot in added)])


def remove_foot(rig: bpy.types.Object, bone: str) -> PlantsReport:
    """Leave a foot alone from now on."""
    _require_editable(rig)
    feet = _listed_feet(rig)
    if bone not in feet:
        raise PosewrightError(f"'{bone}' is not a foot of '{rig.name}'. Choose from {feet}.")
    return _choose_feet(rig, [name for name in feet if name != bone])


def _listed_feet(rig: bpy.types.Object) -> list[str]:
    options = settings.stored(rig).feet
    if options.feet or not options.find_feet:
        return [item.foot.bone for item in options.feet]
    try:
        return [foot.name for foot in finish(finding.find_feet(rig, timing.frames_of(rig)))[0]]
    except PosewrightError:
        return []


def _choose_feet(rig: bpy.types.Object, names: list[str]) -> PlantsReport:
    stored.store_feet(rig, list(dict.fromkeys(names)))
    options = settings.editable(rig).feet
    options.find_feet, options.active_index = False, max(len(options.feet) - 1, 0)
    return _report(rig)


def _clip_with(rig: bpy.types.Object, index: int) -> Any:
    _require_editable(rig)
    settings.editable(rig)
    clip = plants_of(rig)
    if clip is None or not 0 <= index < len(clip.plants):
        raise PosewrightError(f"'{rig.name}' has no plant {index}. Find its plants first.")
    return clip


def _require_editable(rig: bpy.types.Object) -> None:
    require_armature(rig)
    actions.require_editable(rig)


def _report(rig: bpy.types.Object) -> PlantsReport:
    feet, clip = [item.foot.bone for item in settings.stored(rig).feet.feet], plants_of(rig)
    if clip is None:
        return PlantsReport(feet=feet, floor=0.0, plants=[])
    return PlantsReport(feet=feet, floor=clip.floor, plants=stored.read_plants(clip))
