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
from ...scene.feet import finding, stored, targets
from ...scene.feet.finding import Foot
from ...scene.feet.stored import Plant
from ...scene.motion import Motion
from ...scene.rig import require_armature
from ...scene.settings.feet import plants_of, signature

_CONTEXT = 20.0  # seconds on either side of chosen frames, which tell of the floor and the gait


@dataclasses.dataclass(frozen=True, eq=False)
class Study:
    feet: list[Foot]
    motion: Motion
    gait: Gait
    survey: Survey
    given: Sequence[Plant] | None
    """The animator's own plants, if they took the place of those found."""
    footprints: dict[Plant, stored.Footprint]
    """As they were stored."""

    @property
    def plants(self) -> list[Plant]:
        return stored.to_plants(self.survey.held, self.feet, self.motion.frames)

    def notes(self) -> list[str]:
        if self.survey.in_place:
            return [
                "This is an in-place cycle, whose feet slide on purpose, so no foot is planted. "
                "Give it root motion, or add plants by hand."
            ]
        strays = {p.foot for p in self.given or () if stored.index_of(p.foot, self.feet) is None}
        if strays or self.survey.held.any():
            return [f"'{name}' has plants, but is not among the feet." for name in sorted(strays)]
        return [
            "No foot is ever planted in this clip. Raise the sensitivity, or add plants by hand."
        ]

    def store(self, gait: Gait) -> None:
        """Show the guesses on the active action, with footprints where `gait` has the feet."""
        obj = self.motion.rig.obj
        if stored.chosen_feet(obj) is None:
            stored.store_feet(obj, [foot.name for foot in self.feet])
        clip = stored.clip_to_edit(obj)
        clip.plants.clear()
        for plant in self.plants if self.given is None else self.given:
            stored.store_plant(clip, plant, self._footprint(plant, gait))
        clip.floor = self.survey.floor
        clip.active_index = max(min(clip.active_index, len(clip.plants) - 1), 0)
        clip.as_found = signature(clip) if self.given is None else ""

    def _footprint(self, plant: Plant, gait: Gait) -> stored.Footprint:
        foot = stored.index_of(plant.foot, self.feet)
        if foot is None:
            return self.footprints[plant]
        middle = (plant.first + plant.last) // 2 - int(self.motion.frames[0])
        row = min(max(middle, 0), len(gait) - 1)
        return stored.footprint(
            plant.part, gait.joints[row, foot], self.survey.ground.clearances[foot]
        )


def study(
    rig: bpy.types.Object,
    feet: Sequence[str] | None,
    floor: float | None,
    sensitivity: float | None,
    plants: Sequence[Plant] | None,
    frames: timing.FrameRange | None = None,
) -> Steps[Study]:
    """Over the whole animation, or in and around `frames`. None stands for the stored setting."""
    require_armature(rig)
    actions.require_editable(rig)
    options = settings.stored(rig).feet
    sensitivity = options.sensitivity if sensitivity is None else sensitivity
    if floor is None:
        floor = options.floor if options.use_floor else colliders.stored_floor(rig)
    if not 0 < sensitivity < math.inf:
        raise PosewrightError(f"The sensitivity is {sensitivity}. Give a number above zero.")
    first, last = timing.animation_range(rig, targets.target_objects(rig))
    if frames is not None:
        asked = timing.frames_of(rig, frames)
        start, end = int(asked[0]), int(asked[-1])
        context = round(_CONTEXT * timing.frame_rate(rig))
        first, last = np.clip(
            [first, last], [start - context, end], [start, end + context]
        ).tolist()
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
    return Study(found, motion, gait, result, plants, stored.footprints(plants_of(rig)))


def _require_upright(rig: bpy.types.Object, gait: Gait) -> None:
    up = floors.lying_direction(gait)
    if up is None:
        return
    axis = int(np.abs(up).argmax())
    sign = 1 if up[axis] > 0 else -1
    turn = [f"{-90 * sign} degrees about Y", f"{90 * sign} degrees about X", "180 degrees about X"]
    raise PosewrightError(
        f"'{rig.name}' lies on its side: its up is {'+' if sign > 0 else '-'}{'XYZ'[axis]}, not "
        f"+Z. Rotate the object {turn[axis]}, or import it with another up axis (--bvh-up). "
        "If it is meant to lie, add plants by hand."
    )
