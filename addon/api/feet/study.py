"""What finding plants and locking them both start with: the feet, the floor and the plants."""

import dataclasses
import math
from collections.abc import Sequence

import bpy
import numpy as np

from ...core.contact.feet import floor as floors
from ...core.contact.feet.gait import Gait
from ...core.contact.feet.survey import Survey, survey
from ...core.steps import Steps, span
from ...errors import PosewrightError
from ...scene import actions, colliders, settings, timing
from ...scene.feet import finding, stored
from ...scene.feet.finding import Foot
from ...scene.feet.stored import Plant
from ...scene.motion import Motion
from ...scene.rig import require_armature
from ...scene.settings.feet import signature


@dataclasses.dataclass(frozen=True, eq=False)
class Study:
    feet: list[Foot]
    motion: Motion
    gait: Gait
    survey: Survey
    is_edited: bool
    """Whether the plants are the animator's own."""

    @property
    def plants(self) -> list[Plant]:
        return stored.to_plants(self.survey.held, self.feet, self.motion.frames)

    def notes(self) -> list[str]:
        if self.survey.in_place:
            return [
                "This is an in-place cycle, whose feet slide on purpose, so no foot is planted. "
                "Give it root motion, or add plants by hand."
            ]
        if self.survey.held.any():
            return []
        return [
            "No foot is ever planted in this clip. Raise the sensitivity, or add plants by hand."
        ]

    def store(self, gait: Gait, plants: Sequence[Plant]) -> None:
        """Show the guesses on the active action, with footprints where `gait` has the feet."""
        obj, frames = self.motion.rig.obj, self.motion.frames
        if stored.chosen_feet(obj) is None:
            stored.store_feet(obj, [foot.name for foot in self.feet])
        clip = stored.clip_to_edit(obj)
        clip.plants.clear()
        for plant in plants:
            foot = stored.index_of(plant.foot, self.feet) or 0
            row = int(np.clip((plant.first + plant.last) / 2 - frames[0], 0, len(frames) - 1))
            stored.store_plant(
                clip, plant, gait.joints[row, foot], self.survey.ground.clearances[foot]
            )
        clip.floor, clip.active_index = self.survey.floor, 0
        clip.as_found = "" if self.is_edited else signature(clip)


def study(
    rig: bpy.types.Object,
    feet: Sequence[str] | None,
    floor: float | None,
    sensitivity: float | None,
    plants: Sequence[Plant] | None,
    frames: timing.FrameRange | None = None,
) -> Steps[Study]:
    """Over the whole animation and any `frames` beyond it. None stands for the stored setting."""
    require_armature(rig)
    actions.require_editable(rig)
    options = settings.stored(rig).feet
    sensitivity = options.sensitivity if sensitivity is None else sensitivity
    if floor is None:
        floor = options.floor if options.use_floor else colliders.stored_floor(rig)
    if not 0 < sensitivity < math.inf:
        raise PosewrightError(f"The sensitivity is {sensitivity}. Give a number above zero.")
    first, last = timing.animation_range(rig)
    if frames is not None:
        asked = timing.frames_of(rig, frames)
        first, last = min(first, int(asked[0])), max(last, int(asked[-1]))
    times = timing.frames_of(rig, (first, last))

    shapes = yield from span(colliders.sample_colliders(rig, times, floor), 0, 0.1)
    chosen = stored.chosen_feet(rig) if feet is None else feet
    found, motion = yield from span(finding.find_feet(rig, times, chosen), 0.1, 1)
    gait = finding.gait_of(found, motion)
    if plants is None:
        _require_upright(rig, gait)
    result = survey(
        gait,
        finding.rest_stance(found, motion, gait.leg),
        floor=floor,
        colliders=shapes if floor is None else shapes[1:],
        held=None if plants is None else stored.to_held(plants, found, gait, times),
        sensitivity=sensitivity,
    )
    return Study(found, motion, gait, result, plants is not None)


def _require_upright(rig: bpy.types.Object, gait: Gait) -> None:
    up = floors.lying_direction(gait)
    if up is None:
        return
    axis = int(np.abs(up).argmax())
    sign = 1 if up[axis] > 0 else -1
    turn = [f"{-90 * sign} degrees about Y", f"{90 * sign} degrees about X", "180 degrees about X"]
    raise PosewrightError(
        f"'{rig.name}' lies on its side: its up is {'+' if sign > 0 else '-'}{'XYZ'[axis]}, not "
        f"+Z. Rotate the object {turn[axis]}, or import it with another up axis. If it is meant "
        "to lie, add plants by hand."
    )
