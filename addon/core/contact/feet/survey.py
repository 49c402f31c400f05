"""Everything that is guessed about a clip before it is locked, and the measure of its faults."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ...arrays import Bools, Floats
from ...linear import length
from ..colliders import Collider, Plane
from . import floor as floors
from .gait import FOOT, SOLE, Gait
from .plants import find_plants, is_in_place


@dataclasses.dataclass(frozen=True)
class RestStance:
    """How the rig stands in its rest pose."""

    sole: float = 0.0
    """From the floor up to the lower of the heel and toe joints."""
    floors: tuple[float, ...] = ()
    """Heights of the floors that it may have been built on."""
    tip: float | None = None
    """From the floor up to the tip of the foot."""


@dataclasses.dataclass(frozen=True, eq=False)
class Survey:
    held: Bools
    """(frames - 1, feet, 2) whether heel and toe are planted from each frame to the next."""
    floor: float
    ground: floors.Ground
    rise: float
    """How far the whole figure is sunk."""
    in_place: bool

    def slides(self, gait: Gait, frames: Bools) -> Floats:
        """(feet,) the level distance that each foot travels while planted on these frames."""
        steps = length(np.diff(gait.joints[:, :, SOLE, :2], axis=0)) * self.held
        slides: Floats = steps[frames[1:] & frames[:-1]].max(axis=-1).sum(axis=0)
        return slides

    def depths(self, gait: Gait, frames: Bools) -> Floats:
        """(feet,) how far each foot sinks at worst on these frames."""
        feet = enumerate(gait.joints[:, :, FOOT].swapaxes(0, 1))
        return np.array([self.ground.depths(i, foot)[frames].max(initial=0.0) for i, foot in feet])


def survey(
    gait: Gait,
    rest: RestStance,
    *,
    floor: float | None = None,
    colliders: Sequence[Collider] = (),
    held: Bools | None = None,
    sensitivity: float = 1.0,
) -> Survey:
    """Find the plants and the floor, unless given. Colliders take the place of a guessed floor."""
    if floor is None and not colliders:
        floor = next((z for z in rest.floors if _is_floor(gait, z + rest.sole, sensitivity)), None)
    in_place = False
    if held is None:
        held = find_plants(gait, None if floor is None else floor + rest.sole, sensitivity)
        in_place = is_in_place(gait, held)
        held &= not in_place
    heights = floors.floor_heights(gait, held) - rest.sole
    has_floor = floor is not None or not colliders
    if floor is None:
        floor = float(np.median(heights))
    clearances = floors.clearances(gait, held) + rest.sole
    if rest.tip is not None:
        clearances[~gait.has_toe, -1] = rest.tip
    ground = floors.Ground(clearances, [*colliders, Plane.floor(floor)] if has_floor else colliders)
    rise = max(floor - float(heights.max()), 0.0) if held.any() else 0.0
    return Survey(held, floor, ground, rise, in_place)


def _is_floor(gait: Gait, level: float, sensitivity: float) -> bool:
    """The top of a flight of stairs is no floor, though the clip starts on it."""
    return floors.stands_at(gait, level) and not floors.steps_down(
        gait, find_plants(gait, sensitivity=sensitivity), level
    )
