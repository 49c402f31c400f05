"""What Bake would give. It keeps neighbouring frames close, which one frame alone cannot show."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.steps import finish
from .. import actions, colliders, from_curves, timing
from ..goals import reaching, stages
from ..goals.reaching import Inputs, Outcome
from ..goals.stages import GoalPlan
from ..lineage import Lineage
from ..motion import Changes

_MOST_FRAMES = 2_000
"""Moving a target that has no keys solves the whole clip again, and has to stay interactive."""
_FLOAT32_NOISE = 1e-5


@dataclass(frozen=True, eq=False)
class Preview:
    set_up: str
    """The goals, joints and solver that it was made with."""
    inputs: Inputs
    changes: Changes
    outcomes: list[Outcome]

    def row(self, now: Inputs) -> int:
        return int(np.abs(self.inputs.motion.frames - now.motion.frames[0]).argmin())

    def pose(self, row: int) -> Changes:
        rotations, locations = (
            {bone: track[row : row + 1] for bone, track in tracks.items()}
            for tracks in (self.changes.rotations, self.changes.locations)
        )
        return Changes(rotations, locations)

    def shows(self, now: Inputs) -> bool:
        """False between frames, and while something stands away from its keys."""
        row = self.row(now)
        return all(
            np.abs(clip[row] - one[0]).max() <= _FLOAT32_NOISE * np.abs(one).max()
            for clip, one in zip(_arrays(self.inputs), _arrays(now), strict=True)
        )


_previews: dict[int, Preview] = {}


def forget() -> None:
    _previews.clear()


def preview_of(
    plan: GoalPlan, lineage: Lineage, solver: str, now: Inputs, in_playback: bool
) -> Preview | None:
    """None if the clip is long, or if reading it takes Blender's evaluation, as no handler may."""
    obj = plan.rig.obj
    known = _previews.pop(obj.session_uid, None)
    if not (now.motion.is_plain and _follows_curves(plan)):
        return None
    first, last = stages.whole_range(plan, lineage)
    if last - first >= _MOST_FRAMES:
        return None
    joints = [stage.skeleton.joints for stage in plan.stages]
    set_up = repr((plan.goals, joints, solver, first, last))
    if known and known.set_up != set_up:
        known = None
    # A script can edit keys unnoticed, so they are read again unless the clip is just playing.
    if not (known and in_playback and known.shows(now)):
        inputs = finish(reaching.sample_inputs(plan, timing.frames_of(obj, (first, last))))
        if not (known and all(map(np.array_equal, _arrays(known.inputs), _arrays(inputs)))):
            solved = finish(reaching.reach(plan, inputs, solver, is_clip=True))
            known = Preview(set_up, inputs, *solved)
    assert known
    _previews[obj.session_uid] = known
    return known


def _follows_curves(plan: GoalPlan) -> bool:
    obj = plan.rig.obj
    outside = [place for place in plan.places if not plan.owns(place)]
    paths = {path for goal in plan.goals for path in (*goal.influences, goal.pole_angle)}
    return (
        all(map(from_curves.is_plain_object, (obj, *(place.obj for place in outside))))
        and not any(place.bone for place in outside)
        and not (plan.carriers or colliders.collider_objects(obj))
        and paths.isdisjoint(actions.driven_paths(obj))
    )


def _arrays(inputs: Inputs) -> list[Floats]:
    motion = inputs.motion
    return [motion.to_world, motion.matrices, *inputs.places.values(), *inputs.values.values()]
