"""The core's corrections, which are in the world, as channel values of a rig's controls."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import transforms
from ...core.arrays import Bools, Floats
from ...core.contact.feet import knees
from ...core.contact.feet.gait import HEEL, TIP, Gait
from ...core.contact.feet.lock import Correction
from ...core.contact.feet.signals import ease
from ...core.linear import length, unit
from ...core.rotation import quaternion
from ...core.steps import Steps, span
from ..motion import Changes, Motion
from ..solving import ClipSolver
from . import targets
from .controls import Chain, Wiring
from .finding import Foot, gait_of
from .legs import Leg, solve_legs

_TELLING_BEND = np.radians(1)
_ROUNDING = 1e-5  # radians or leg lengths: too little to key a bone for
_FORWARD = np.array([0.0, -1.0, 0.0])


@dataclasses.dataclass(frozen=True, eq=False)
class Moved:
    changes: Changes
    targets: targets.TargetChanges
    played: Gait
    """What the rig plays with both."""


def move_feet(
    motion: Motion,
    feet: Sequence[Foot],
    gait: Gait,
    correction: Correction,
    planted: Bools,
    blend: int,
) -> Steps[Moved]:
    """The changes that carry out a correction.

    IK controls are moved. FK legs get a guess that is smooth in time, and from there the solver
    brings in their limits and whatever scale and constraints do.
    """
    wiring = Wiring(motion.rig.obj, motion.frames)
    poser = _Poser(motion, wiring, wiring.hips(feet), correction.hips, gait.leg, blend)
    tracks = (gait.joints, correction.ankles, correction.feet, correction.toes, planted)
    by_foot: list[Any] = [track.swapaxes(0, 1) for track in tracks]
    wanted = [_Target(*own) for own in zip(feet, *by_foot, strict=True)]
    kneeling = {target.foot.lower: target for target in wanted if target.foot.is_knee}
    limbs = kneeling | {target.foot.lower: target for target in wanted if not target.foot.is_knee}
    for lower, target in limbs.items():
        poser.pose_limb(target, kneeling.get(lower))

    with targets.trying(motion, poser.objects) as start:
        solver = ClipSolver(start)
        yield from span(solver.apply(poser.changes), 0, 0.4)
        if poser.legs:
            yield from span(solve_legs(solver, motion, poser.legs), 0.4, 0.8)
        if turns := _facing(solver.motion, poser.riders):
            yield from span(solver.apply(turns), 0.8, 1)
        return Moved(solver.changes, poser.objects, gait_of(feet, solver.motion))


def _facing(motion: Motion, orientations: dict[str, Floats]) -> Changes:
    """The rotations that give bones these orientations in the world."""
    changes = Changes()
    for bone, wanted in orientations.items():
        turn = quaternion.multiply(wanted, quaternion.conjugate(_orientation(motion, bone)))
        if np.abs(turn[:, 1:]).max() > _ROUNDING:
            own = motion.rotations[:, motion.rig.index[bone]]
            changes.rotations[bone] = targets.turned(own, motion.world(bone), turn)
    return changes


def _orientation(motion: Motion, bone: str) -> Floats:
    return quaternion.from_matrix(transforms.rotation_part(motion.world(bone)[:, :3, :3]))


@dataclasses.dataclass(frozen=True, eq=False)
class _Target:
    """One foot's share of the gait and of the correction."""

    foot: Foot
    joints: Floats
    shift: Floats
    turn: Floats
    toe_turn: Floats
    planted: Bools


class _Poser:
    """Turns changes in the world into channel values."""

    def __init__(
        self,
        motion: Motion,
        wiring: Wiring,
        hips: list[str],
        hips_shift: Floats,
        leg: float,
        blend: int,
    ) -> None:
        self._motion, self._wiring, self._leg, self._blend = motion, wiring, leg, blend
        self._hips, self._hips_shift = hips, hips_shift
        self.changes = Changes()
        self.objects: targets.TargetChanges = {}
        self.legs: list[Leg] = []
        self.riders: dict[str, Floats] = {}
        """The orientations of feet that can be turned only once IK has placed their shins."""
        for bone in hips:
            self._shift(bone, hips_shift)

    def pose_limb(self, target: _Target, knee: _Target | None) -> None:
        controls, turn = self._wiring.controls(target.foot), quaternion.from_rotvec(target.turn)
        for chain in controls.chains:
            self._bend(chain, target, knee)
        for handle in controls.handles:
            lever = self._head(handle) - target.joints[:, HEEL]
            moved = target.shift + (quaternion.rotate(turn, lever) - lever)
            self._shift(handle, moved - self._carried(handle))
            self._turn(handle, turn)
        for obj in controls.objects if target.shift.any() or target.turn.any() else ():
            heel = target.joints[:, HEEL]
            self.objects[obj] = targets.carried(obj, self._motion.frames, heel, target.shift, turn)
        for rider in controls.riders:
            self.riders[rider] = quaternion.multiply(turn, _orientation(self._motion, rider))
        # A toe's bend is given after the foot's turn, and its channel acts before it.
        bend = quaternion.rotate(quaternion.conjugate(turn), target.toe_turn)
        for toe in controls.toes:
            self._turn(toe, quaternion.from_rotvec(bend))

    def _bend(self, chain: Chain, target: _Target, knee: _Target | None) -> None:
        carried, hip = self._carried(chain.upper), self._head(chain.upper)
        ankle = self._head(chain.end) if chain.end else target.joints[:, HEEL]
        thigh, shin = self._head(chain.lower) - hip, ankle - self._head(chain.lower)
        shift = target.shift - carried
        hinge = self._hinge(chain, target, thigh, shin)
        turns = knees.leg_turns(
            thigh, shin, thigh + shin + shift, hinge, target.planted, self._blend
        )
        moved = length(shift) > 0
        if knee is not None:
            weight = ease(np.ones((len(shift), 1)), knee.planted, self._blend)[:, 0]
            turns = knees.towards_knee(thigh, shin, turns, thigh + knee.shift - carried, weight)
            moved |= weight > 0
        upper, lower = (np.where(moved[:, None], turn, quaternion.IDENTITY) for turn in turns)
        self._turn(chain.upper, upper)
        self._turn(chain.lower, lower, upper)
        orientation = None
        if chain.end:
            turn = quaternion.from_rotvec(target.turn)
            self._turn(chain.end, turn, lower)
            orientation = quaternion.multiply(turn, _orientation(self._motion, chain.end))
        if any(bone in self.changes.rotations for bone in chain.bones):
            reached = (
                hip + carried + quaternion.rotate(upper, thigh) + quaternion.rotate(lower, shin)
            )
            on_shin = transforms.turn(self._axes(chain.lower).swapaxes(1, 2), shin)
            self.legs.append(Leg(chain, reached, on_shin, orientation))

    def _hinge(self, chain: Chain, target: _Target, thigh: Floats, shin: Floats) -> Floats:
        """The knee's axis on each frame: as it bends in the clip, or else over the toes."""
        axes = self._axes(chain.upper)
        own = transforms.turn(axes.swapaxes(1, 2), knees.bends(thigh, shin)).mean(axis=0)
        if length(own) < _TELLING_BEND:
            toes = unit(target.joints[:, TIP] - target.joints[:, HEEL])
            front = unit(self._motion.to_world[:, :3, :3] @ _FORWARD)
            forward = toes + 1e-3 * front + 1e-6 * axes[..., 2]
            own = transforms.turn(axes.swapaxes(1, 2), np.cross(forward, thigh)).mean(axis=0)
        return axes @ own

    def _carried(self, bone: str) -> Floats:
        """How far the bone goes along with the hips."""
        return self._hips_shift * any(hips in self._wiring.carriers(bone) for hips in self._hips)

    def _turn(self, bone: str, turn: Floats, parents_turn: Floats | None = None) -> None:
        index = self._motion.rig.index[bone]
        if parents_turn is not None and self._motion.rig.inheritance[index].use_inherit_rotation:
            turn = quaternion.multiply(quaternion.conjugate(parents_turn), turn)
        if np.abs(turn[:, 1:]).max() > _ROUNDING:
            own = self._motion.rotations[:, index]
            self.changes.rotations[bone] = targets.turned(own, self._motion.world(bone), turn)

    def _shift(self, bone: str, shift: Floats) -> None:
        motion, index = self._motion, self._motion.rig.index[bone]
        if np.abs(shift).max() <= _ROUNDING * self._leg:
            return
        parent = motion.rig.parents[index]
        to_world = motion.to_world @ motion.matrices[:, parent] if parent >= 0 else motion.to_world
        if motion.rig.inheritance[index].use_local_location:
            to_world = to_world @ motion.rig.offsets[index]
        own = np.linalg.solve(to_world[:, :3, :3], shift[..., None])[..., 0]
        self.changes.locations[bone] = motion.locations[:, index] + own

    def _head(self, bone: str) -> Floats:
        return self._motion.world(bone)[:, :3, 3]

    def _axes(self, bone: str) -> Floats:
        return transforms.rotation_part(self._motion.world(bone)[:, :3, :3])
