"""Secondary motion: tails, ropes and straps that swing, sag and drag."""

import dataclasses
import numbers
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..core import ik
from ..core.contact import chains as dynamics
from ..core.rotation import quaternion
from ..core.rotation.slerp import slerp
from ..core.steps import Steps, span
from ..errors import PosewrightError
from ..scene import actions, baking, colliders, loose_chains, posing, sampling, settings, timing
from ..scene.chains import Chains
from ..scene.rig import require_armature
from ..scene.settings.follow_through import PRESETS, RANGES
from ..scene.solving import ClipSolver
from .follow_through_report import FollowThroughReport, measure_chains
from .job import job

__all__ = ["FollowThroughReport", "follow_through", "settle"]

_LABEL = "Follow Through"
_GRAVITY = 9.81  # metres a second squared
_SIDES = {"FAST": 0, "EXACT": 4, "EXACT8": 8}
_OPEN_SEAM = np.radians(1.0)


@job
def follow_through(
    rig: bpy.types.Object,
    bones: str | Sequence[str],
    *,
    frames: timing.FrameRange | None = None,
    floor: float | None = None,
    preset: str | None = None,
    stiffness: float | None = None,
    damping: float | None = None,
    gravity: float | None = None,
    radius: float | None = None,
    friction: float | None = None,
    influence: float | None = None,
    pre_roll: float | None = None,
    loop: bool | None = None,
    quality: str | None = None,
    metre: float | None = None,
    overwrite: bool = False,
) -> Steps[FollowThroughReport]:
    """Simulate `bones` as chains carried by the rest of the animation, and key the result.

    A setting that is not given comes from `preset` (tail, rope, strap or antenna), or else from
    the rig's panel. The chains meet the rig's colliders, and a floor at the world Z `floor`.
    """
    chosen = _Settings.of(
        rig,
        preset,
        stiffness=stiffness,
        damping=damping,
        gravity=gravity,
        radius=radius,
        friction=friction,
        influence=influence,
        pre_roll=pre_roll,
        loop=loop,
        quality=quality,
        metre=metre,
    )
    plan, notes = loose_chains.plan_loose_chains(rig, bones)
    whole = timing.animation_range(rig, [*_parents(rig), *colliders.collider_objects(rig)])
    times = timing.frames_of(rig, frames or whole)
    motion = yield from span(sampling.sample_motion(plan.rig, times, plan.ignored), 0.0, 0.1)
    shapes = yield from span(colliders.sample_colliders(rig, times, floor), 0.1, 0.15)

    chains, drive = loose_chains.place_loose_chains(plan, motion, shapes, chosen.radius)
    material = chosen.material(chains)
    simulation = dynamics.simulate(drive, material, pre_roll=chosen.pre_roll, loop=chosen.loop)
    simulated = yield from span(simulation, 0.15, 0.9)
    changes = chains.changes(ik.Pose(slerp(drive.keyed, simulated.rotations, chosen.influence)))

    player = ClipSolver(motion, plan.ignored)
    yield from span(player.apply(changes), 0.9, 1.0)
    _, played = loose_chains.place_loose_chains(plan, player.motion, shapes, chosen.radius)
    report = measure_chains(times, drive, played, material, simulated)
    report.notes[:0] = notes
    if chosen.loop and quaternion.angle_between(*drive.keyed[[0, -1]]).max() > _OPEN_SEAM:
        report.notes.append(
            f"The chains are keyed differently on frames {times[0]:g} and {times[-1]:g}, so the "
            "loop does not close. End the range on the frame that repeats the first."
        )
    if loose_chains.were_simulated(rig, changes.bones, _LABEL):
        report.notes.append(
            "These bones already had follow-through, and this adds to it. To replace it, undo or "
            "assign the original action first."
        )
    clip = baking.bake(rig, times, changes, _LABEL, overwrite=overwrite, whole=whole)
    if chosen.loop:
        loose_chains.cycle_with_the_rest(clip, changes.bones, times)
    report.action = clip.action.name
    return report


@job
def settle(
    rig: bpy.types.Object,
    bones: str | Sequence[str],
    *,
    floor: float | None = None,
    stiffness: float = 0.0,
    gravity: float = 1.0,
    radius: float | None = None,
    friction: float | None = None,
    quality: str | None = None,
    metre: float | None = None,
) -> Steps[FollowThroughReport]:
    """Let `bones` fall from the current pose and come to rest. It keys only if auto-keying is on.

    They fall limp unless given a `stiffness`. Other settings are as for `follow_through`.
    """
    chosen = _Settings.of(
        rig,
        None,
        stiffness=stiffness,
        gravity=gravity,
        radius=radius,
        friction=friction,
        quality=quality,
        metre=metre,
    )
    plan, notes = loose_chains.plan_loose_chains(rig, bones)
    motion = sampling.current_motion(plan.rig, plan.ignored)
    shapes = colliders.current_colliders(rig, floor)
    chains, drive = loose_chains.place_loose_chains(plan, motion, shapes, chosen.radius)
    material = chosen.material(chains)
    simulated = yield from dynamics.settle(drive, material)
    before = posing.read_channels(rig)
    posing.write_pose(rig, chains.changes(ik.Pose(simulated.rotations)))
    posing.auto_key(rig, posing.changed_channels(rig, before))

    motion = sampling.current_motion(plan.rig, plan.ignored)
    _, posed = loose_chains.place_loose_chains(plan, motion, shapes, chosen.radius)
    report = measure_chains(motion.frames, drive, posed, material, simulated)
    report.notes[:0] = notes
    if not simulated.at_rest:
        report.notes.append("The chains were still moving. Settle again to let them go on.")
    return report


@dataclasses.dataclass(frozen=True)
class _Settings:
    stiffness: float
    damping: float
    gravity: float
    radius: float | None
    friction: float
    influence: float
    pre_roll: float
    loop: bool
    quality: str
    metre: float | None

    @classmethod
    def of(cls, rig: bpy.types.Object, preset: str | None, **given: Any) -> "_Settings":
        """What was given, over the preset, over what the rig has stored."""
        require_armature(rig)
        actions.require_editable(rig)
        stored = settings.stored(rig).follow_through
        values: dict[str, Any] = {
            field.name: getattr(stored, field.name)
            if getattr(stored, f"use_{field.name}", True)
            else None
            for field in dataclasses.fields(cls)
        }
        if preset is not None:
            values |= PRESETS[_one_of("preset", str(preset).lower(), PRESETS)]
        for name, value in given.items():
            if value is not None:
                values[name] = _in_range(name, value) if name in RANGES else value
        values["quality"] = _one_of("quality", str(values["quality"]).upper(), _SIDES)
        return cls(**values)

    def material(self, chains: Chains) -> dynamics.Material:
        metre = self.metre or loose_chains.guess_metre(chains)
        return dynamics.Material(
            stiffness=self.stiffness,
            damping=self.damping,
            gravity=(0.0, 0.0, -_GRAVITY * self.gravity * metre),
            friction=self.friction,
            sides=_SIDES[self.quality],
        )


def _in_range(name: str, value: Any) -> float:
    least, most = RANGES[name]
    if not (isinstance(value, numbers.Real) and least <= float(value) <= most):
        raise PosewrightError(f"The setting {name} is {value}. Give from {least:g} to {most:g}.")
    return float(value)


def _one_of(name: str, value: str, known: dict[str, Any]) -> str:
    if value not in known:
        raise PosewrightError(f"There is no {name} '{value}'. Choose from {', '.join(known)}.")
    return value


def _parents(obj: bpy.types.Object) -> list[bpy.types.Object]:
    return [obj.parent, *_parents(obj.parent)] if obj.parent else []
