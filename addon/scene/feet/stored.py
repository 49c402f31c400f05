"""Plants as a list that the animator edits, and as the marks on frames that the core works with."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.contact.feet.gait import HEEL, TOE, Gait
from ...core.contact.feet.signals import runs
from ...errors import PosewrightError
from .. import settings
from ..settings import feet as stored_feet
from .finding import Foot

PARTS = tuple(identifier for identifier, *_ in stored_feet.PARTS)

Footprint = tuple[tuple[float, ...], tuple[float, ...]]
"""Where it is, and the level vector from heel to toe."""


@dataclasses.dataclass(frozen=True)
class Plant:
    """Scene frames over which a foot stays still, both included."""

    foot: str
    first: int
    last: int
    part: str = "BOTH"
    """HEEL, TOE or BOTH."""

    def __post_init__(self) -> None:
        if self.part not in (*PARTS, "BOTH"):
            raise PosewrightError(f"A foot has no part '{self.part}'. Choose HEEL, TOE or BOTH.")
        if not self.first < self.last:
            raise PosewrightError(
                f"The plant of '{self.foot}' from frame {self.first} to {self.last} is empty. "
                "Make it end after it starts, or delete it."
            )

    @property
    def parts(self) -> list["Plant"]:
        """Its heel and its toe apart."""
        return [dataclasses.replace(self, part=p) for p in PARTS if self.part in (p, "BOTH")]


def to_plants(held: Bools, feet: Sequence[Foot], frames: Floats) -> list[Plant]:
    plants = [
        Plant(feet[foot].name, int(frames[start]), int(frames[stop]), PARTS[part])
        for foot, part in np.ndindex(*held.shape[1:])
        for start, stop in runs(held[:, foot, part])
    ]
    return sorted(plants, key=lambda plant: plant.first)


def to_held(plants: Iterable[Plant], feet: Sequence[Foot], gait: Gait, frames: Floats) -> Bools:
    """Plants of other feet are left out. A foot without a toe is planted by its heel."""
    held = np.zeros((len(frames) - 1, len(feet), 2), dtype=bool)
    for plant in plants:
        if (foot := index_of(plant.foot, feet)) is not None:
            steps = (frames[:-1] >= plant.first) & (frames[1:] <= plant.last)
            for one in plant.parts:
                held[steps, foot, PARTS.index(one.part) if gait.has_toe[foot] else 0] = True
    return held


def index_of(name: str, feet: Sequence[Foot]) -> int | None:
    known_as = [(foot.name, *foot.chosen_as, None if foot.is_knee else foot.toe) for foot in feet]
    return next((index for index, names in enumerate(known_as) if name in names), None)


def chosen_feet(obj: bpy.types.Object) -> list[str] | None:
    """None unless the animator has changed the list of feet."""
    stored = settings.stored(obj).feet
    return None if stored.find_feet else [item.foot.bone for item in stored.feet]


def edited_plants(obj: bpy.types.Object) -> list[Plant] | None:
    """None unless the animator has changed the active action's plants."""
    settings.stored(obj)
    clip = stored_feet.plants_of(obj)
    return read_plants(clip) if stored_feet.is_edited(clip) else None


def read_plants(clip: Any) -> list[Plant]:
    return list(footprints(clip))


def footprints(clip: Any) -> dict[Plant, Footprint]:
    """A plant that was trimmed to nothing is left out."""
    return {
        Plant(item.foot.bone, item.first, item.last, item.part): (item.location[:], item.heading[:])
        for item in (clip.plants if clip else ())
        if item.first < item.last
    }


def footprint(part: str, joints: Floats, clearances: Floats) -> Footprint:
    """Under a foot whose `joints` (5, 3) stand `clearances` (3,) over the ground."""
    index = PARTS.index(part)
    location = joints[HEEL + index] - (0, 0, clearances[index])
    return tuple(location), tuple((joints[TOE] - joints[HEEL]) * (1, 1, 0))


def store_feet(obj: bpy.types.Object, names: list[str]) -> None:
    stored = settings.editable(obj).feet
    if [item.foot.bone for item in stored.feet] != names:
        stored.feet.clear()
        for name in names:
            stored.feet.add().foot.bone = name


def clip_to_edit(obj: bpy.types.Object) -> Any:
    """The stored plants of the active action; an empty list of them if there were none."""
    clips = settings.editable(obj).feet.clips
    if (clip := stored_feet.plants_of(obj)) is None:
        clip = clips.add()
        clip.action = obj.animation_data.action if obj.animation_data else None
        clip.as_found = stored_feet.signature(clip)
    return clip


def store_plant(clip: Any, plant: Plant, mark: Footprint) -> None:
    item = clip.plants.add()
    item.foot.bone, item.part = plant.foot, plant.part
    item.first, item.last = plant.first, plant.last
    item.location, item.heading = mark
