"""Secondary motion: tails, ropes and straps that swing, sag and drag."""

import dataclasses
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ..core import ik
from ..core.arrays import Floats
from ..core.blending.easing import EASINGS
from ..core.contact import chains as dynamics
from ..core.rotation import quaternion
from ..core.steps import Steps, span
from ..errors import PosewrightError
from ..scene import actions, baking, colliders, loose_chains, posing, sampling, settings, timing
from ..scene.rig import require_armature
from ..scene.settings.follow_through import PRESETS, RANGES
from ..scene.solving import ClipSolver
from .arguments import choice
from .follow_through_report import FollowThroughReport, measure_chains
from .job import job
from .notes import missing_bones

__all__ = ["FollowThroughReport", "follow_through", "settle"]

_LABEL = "Follow Through"
_GRAVITY = 9.81  # metres a second squared
_SIDES = {"FAST": 0, "EXACT": 4, "EXACT8": 8}
_LOOPS = {"AUTO": None, "ON": True, "OFF": False}
_SHORTEST_CUT = 0.5  # metres
_EASING = 1 / 3  # seconds, and at most this share of the range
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
    Unless `loop` says otherwise, an animation that is a cycle gives a cycle.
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
    whole = loose_chains.whole_range(rig)
    times = timing.frames_of(rig, frames or whole)
    motion = yield from span(sampling.sample_motion(plan.rig, times, plan.ignored), 0.0, 0.1)
    shapes = yield from span(colliders.sample_colliders(rig, times, floor), 0.1, 0.15)

    chains, drive = loose_chains.place_loose_chains(plan, motion, shapes, chosen.radius)
    metre = chosen.metre or loose_chains.guess_metre(chains)
    material, loop = chosen.material(metre), chosen.loop
    if loop is None:
        loop = (int(times[0]), int(times[-1])) == whole and (
            loose_chains.is_marked_cyclic(rig, times) or drive.is_cycle()
        )
    simulation = dynamics.simulate(
        drive,
        material,
        pre_roll=chosen.pre_roll,
        loop=loop,
        influence=chosen.influence * (1.0 if loop else _eased(times, whole, drive.frame_rate)),
        shortest_cut=_SHORTEST_CUT * metre,
    )
    simulated = yield from span(simulation, 0.15, 0.9)
    changes = chains.changes(ik.Pose(simulated.rotations))

    player = ClipSolver(motion, plan.ignored)
    yield from span(player.apply(changes), 0.9, 1.0)
    _, played = loose_chains.place_loose_chains(plan, player.motion, shapes, chosen.radius)
    report = measure_chains(times, drive, played, material, simulated)
    report.notes = [*notes, *report.notes, *_remarks(rig, times, drive, loop)]
    clip = baking.bake(rig, times, changes, _LABEL, overwrite=overwrite, whole=whole)
    if loop:
        loose_chains.cycle_with_the_rest(clip, changes.bones, times)
    report.notes += missing_bones(rig, clip)
    report.action, report.loop = clip.action.name, loop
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
    material = chosen.material(chosen.metre or loose_chains.guess_metre(chains))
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
    loop: bool | None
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
        values["loop"] = _LOOPS[stored.loop]
        if preset is not None:
            values |= PRESETS[choice("preset", preset, [name.upper() for name in PRESETS]).lower()]
        for name, value in given.items():
            if value is not None:
                values[name] = _in_range(name, value) if name in RANGES else value
        values["quality"] = choice("quality", values["quality"], _SIDES)
        return cls(**values)

    def material(self, metre: float) -> dynamics.Material:
        return dynamics.Material(
            stiffness=self.stiffness,
            damping=self.damping,
            gravity=(0.0, 0.0, -_GRAVITY * self.gravity * metre),
            friction=self.friction,
            sides=_SIDES[self.quality],
        )


def _eased(frames: Floats, whole: timing.FrameRange, frame_rate: float) -> Floats:
    """Weights that fall to 0 towards each end of `frames` beyond which the animation goes on."""
    before = frames[0] - 1 if frames[0] > whole[0] else -np.inf
    after = frames[-1] + 1 if frames[-1] < whole[1] else np.inf
    ramp = _EASING * min(frame_rate, len(frames))
    return EASINGS["SMOOTH"](np.minimum(np.minimum(frames - before, after - frames) / ramp, 1.0))


def _remarks(
    rig: bpy.types.Object, frames: Floats, drive: dynamics.Drive, loop: bool
) -> Iterator[str]:
    if loop and quaternion.angle_between(*drive.keyed[[0, -1]]).max() > _OPEN_SEAM:
        yield (
            f"The chains are keyed differently on frames {frames[0]:g} and {frames[-1]:g}, so the "
            "loop does not close. End the range on the frame that repeats the first."
        )
    if loose_chains.were_simulated(rig, drive.skeleton.names, _LABEL):
        yield (
            "These bones already had follow-through, and this adds to it. To replace it, undo or "
            "assign the original action first."
        )


def _in_range(name: str, value: Any) -> float:
    least, most = RANGES[name]
    if not (isinstance(value, numbers.Real) and least <= float(value) <= most):
        raise PosewrightError(f"The setting {name} is {value}. Give from {least:g} to {most:g}.")
    return float(value)
