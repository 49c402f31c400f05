"""The core's corrections, which are in the world, as channel values of a rig's controls."""

from collections.abc import Sequence

import numpy as np

from ...core import transforms
from ...core.arrays import Floats
from ...core.contact.feet import knees
from ...core.contact.feet.gait import HEEL, TOE, Gait
from ...core.contact.feet.lock import Correction
from ...core.contact.feet.signals import length, unit
from ...core.rotation import quaternion
from ..motion import Changes, Motion
from .controls import Chain, Wiring
from .finding import Foot

_TELLING_BEND = np.radians(1)
_FORWARD = np.array([0.0, -1.0, 0.0])


class Mover:
    def __init__(self, motion: Motion, feet: Sequence[Foot], gait: Gait) -> None:
        self._motion, self._feet, self._gait = motion, feet, gait
        self._wiring = Wiring(motion.rig.obj, motion.frames)
        self._controls = [self._wiring.controls(foot) for foot in feet]
        self._hips = self._wiring.hips(feet)

    def changes(self, correction: Correction, kneeling: Floats) -> Changes:
        """`kneeling` (frames, feet) is how firmly each knee in the list of feet is planted."""
        changes = Changes()
        for bone in self._hips:
            self._shift(changes, bone, correction.hips)
        ankles = {foot.lower: index for index, foot in enumerate(self._feet) if not foot.is_knee}
        knees_ = {foot.lower: index for index, foot in enumerate(self._feet) if foot.is_knee}
        for lower, index in (knees_ | ankles).items():
            knee = None
            if lower in knees_:
                knee = correction.ankles[:, knees_[lower]], kneeling[:, knees_[lower]]
            self._move_limb(changes, index, correction, knee)
        return changes

    def _move_limb(
        self,
        changes: Changes,
        index: int,
        correction: Correction,
        knee: tuple[Floats, Floats] | None,
    ) -> None:
        controls, ankle = self._controls[index], self._gait.joints[:, index, HEEL]
        shift = correction.ankles[:, index]
        turn = quaternion.from_rotvec(correction.feet[:, index])
        for chain in controls.chains:
            self._bend(changes, chain, index, shift, turn, correction.hips, knee)
        for handle in controls.handles:
            lever = self._head(handle) - ankle
            moved = shift + quaternion.rotate(turn, lever) - lever
            self._shift(changes, handle, moved - self._carried(handle, correction.hips))
            self._turn(changes, handle, turn)
        # A toe's bend is given after the foot's turn, and its channel acts before it.
        bend = quaternion.rotate(quaternion.conjugate(turn), correction.toes[:, index])
        for toe in controls.toes:
            self._turn(changes, toe, quaternion.from_rotvec(bend))

    def _bend(
        self,
        changes: Changes,
        chain: Chain,
        index: int,
        shift: Floats,
        turn: Floats,
        hips: Floats,
        knee: tuple[Floats, Floats] | None,
    ) -> None:
        carried = self._carried(chain.upper, hips)
        thigh = self._head(chain.lower) - self._head(chain.upper)
        ankle = self._head(chain.end) if chain.end else self._gait.joints[:, index, HEEL]
        shin = ankle - self._head(chain.lower)
        hinge = self._hinge(chain, index, thigh, shin)
        turns = knees.leg_turns(thigh, shin, thigh + shin + shift - carried, hinge)
        if knee is not None:
            turns = knees.towards_knee(thigh, shin, turns, thigh + knee[0] - carried, knee[1])
        moved = length(shift - carried) > 0 if knee is None else np.ones(len(shift), dtype=bool)
        upper, lower = (np.where(moved[:, None], part, quaternion.IDENTITY) for part in turns)
        self._turn(changes, chain.upper, upper)
        self._turn(changes, chain.lower, self._own_part(chain.lower, lower, upper))
        if chain.end:
            self._turn(changes, chain.end, self._own_part(chain.end, turn, lower))

    def _own_part(self, bone: str, turn: Floats, parents_turn: Floats) -> Floats:
        rig = self._motion.rig
        if not rig.inheritance[rig.index[bone]].use_inherit_rotation:
            return turn
        return quaternion.multiply(quaternion.conjugate(parents_turn), turn)

    def _hinge(self, chain: Chain, index: int, thigh: Floats, shin: Floats) -> Floats:
        """The knee's axis on each frame: as it bends in the clip, or else over the toes."""
        axes = self._axes(chain.upper)
        bends = transforms.turn(axes.swapaxes(1, 2), knees.bends(thigh, shin)).mean(axis=0)
        if length(bends) < _TELLING_BEND:
            foot = self._gait.joints[:, index, TOE] - self._gait.joints[:, index, HEEL]
            forward = unit(foot) + 1e-3 * unit(self._motion.to_world[:, :3, :3] @ _FORWARD)
            forward += 1e-6 * axes[..., 2]
            bends = transforms.turn(axes.swapaxes(1, 2), np.cross(forward, thigh)).mean(axis=0)
        return axes @ bends

    def _carried(self, bone: str, hips: Floats) -> Floats:
        """How far the bone goes along with the hips."""
        return hips * (not set(self._hips).isdisjoint(self._wiring.carriers(bone)))

    def _turn(self, changes: Changes, bone: str, turn: Floats) -> None:
        if turn[:, 1:].any():
            own = np.column_stack(
                [turn[:, 0], transforms.turn(self._axes(bone).swapaxes(1, 2), turn[:, 1:])]
            )
            present = self._motion.rotations[:, self._motion.rig.index[bone]]
            changes.rotations[bone] = quaternion.multiply(present, own)

    def _shift(self, changes: Changes, bone: str, shift: Floats) -> None:
        if not shift.any():
            return
        motion, index = self._motion, self._motion.rig.index[bone]
        parent = motion.rig.parents[index]
        to_world = motion.to_world @ motion.matrices[:, parent] if parent >= 0 else motion.to_world
        if motion.rig.inheritance[index].use_local_location:
            to_world = to_world @ motion.rig.offsets[index]
        own = np.linalg.solve(to_world[:, :3, :3], shift[..., None])[..., 0]
        changes.locations[bone] = motion.locations[:, index] + own

    def _head(self, bone: str) -> Floats:
        return self._motion.world(bone)[:, :3, 3]

    def _axes(self, bone: str) -> Floats:
        return transforms.rotation_part(self._motion.world(bone)[:, :3, :3])
