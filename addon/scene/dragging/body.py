"""A rig seen as a body: its hips, its limbs, and which joints serve a dragged or pinned bone."""

import dataclasses
import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...core import ik, transforms
from ...core.anatomy import words
from ...core.arrays import Floats
from ...core.rotation import quaternion
from ...errors import PosewrightError
from .. import auto_limits, channels, constraints, joints, sampling, settings
from ..lineage import Lineage
from ..rig import read_rig, require_armature

# A limb does nearly all the work until it is straight. Only then does the trunk follow.
_TRUNK_STIFFNESS = 0.96
_ROOT_STIFFNESS = 0.98
_ROOT_MOVE_STIFFNESS = 0.997


class Body:
    def __init__(self, obj: Any) -> None:
        self.obj = obj
        self.lineage = Lineage(obj)
        self._guesses = settings.stored(obj).drag.guess_hinges
        self._rig = read_rig(obj)
        self._anatomy = auto_limits.rest_anatomy(self._rig)
        limbs, names = auto_limits.posable_limbs(self._rig), self._rig.names
        self._uppers = [names[limb.upper] for limb in limbs]
        self._ends = {names[limb.end] for limb in limbs if limb.end is not None}
        self._targets = {
            name
            for acting in self.lineage.acting.values()
            for constraint in acting
            if constraint.type == "IK"
            for owner, name in constraints.targets_of(constraint)
            if owner == obj and name in self._rig.index and self._can_move(name)
        }
        lines = [[b for b in self._controls(upper) if b != upper] for upper in self._uppers]
        shared = [name for name in lines[0] if all(name in line for line in lines)] if lines else []
        self.hips = next((name for name in shared if self._can_move(name)), None)
        """The lowest bone that carries every limb and can be moved."""
        # The FBX importer can make the hips into the armature object.
        self._rides_on_object = len(lines) > 1 and not shared and self._is_object_free()

    @property
    def size(self) -> float:
        """The diagonal of the rest pose, in the world."""
        scale = transforms.sizes(np.array(self.obj.matrix_world)[:3, :3]).max()
        return self._anatomy.size * float(scale)

    def line(self, name: str) -> list[str]:
        """The controls from this bone up to the one that moves the whole body, or its IK limb."""
        controls = self._controls(name)
        if target := self.ik_target(name):
            return controls[: controls.index(target) + 1]
        if self.hips is None:
            return controls
        if self.hips in controls:
            return controls[: controls.index(self.hips) + 1]
        above_hips = self._controls(self.hips)
        return [bone for bone in controls if bone == name or bone not in above_hips]

    def ik_target(self, name: str) -> str | None:
        """The target or pole of an IK constraint that is this bone or carries it."""
        return next((bone for bone in self._controls(name) if bone in self._targets), None)

    def limb(self, name: str) -> list[str]:
        """The start of `line` that turns when this bone is dragged by itself."""
        line = self.line(name)
        own = set(self.lineage.limb(name))
        limb = [bone for bone in line if bone in own and (bone == name or bone != self.hips)]
        upper = next((bone for bone in line if bone in self._uppers), None)
        if upper is not None and (name in self._ends or len(limb) > line.index(upper)):
            return line[: line.index(upper) + 1]
        return limb

    def whole_limb(self, name: str) -> list[str]:
        """Like `limb`, but a finger or toe takes its arm or leg along."""
        end = next((bone for bone in self.line(name) if bone in self._ends), name)
        return [*self.limb(name), *self.limb(end)]

    def can_travel(self, name: str) -> bool:
        """Whether the top of this bone's line can be moved, and not only turned."""
        line = self.line(name)
        return self.moves_object(name) or bool(line and self._can_move(line[-1]))

    def moves_object(self, name: str) -> bool:
        """Whether a whole-body drag of this bone moves the object."""
        return self._rides_on_object and not self.ik_target(name)

    def handle(self, name: str) -> Floats:
        """The point by which an animator would take the bone, in its own space."""
        rig, anatomy = self._rig, self._anatomy
        bone = rig.index[name]
        children = anatomy.children[bone]
        is_top = self.line(name) == [name] and name not in self._uppers and self.can_travel(name)
        if name in self._ends or (
            is_top and (self._uppers or name in self._targets or len(children) != 1)
        ):
            return np.zeros(3)
        # Importers make tails up, so a lone child's head is the surer end of a bone.
        if len(children) == 1:
            end = transforms.apply(np.linalg.inv(rig.rest[bone]), anatomy.heads[children[0]])
            if np.linalg.norm(end) > 1e-3 * anatomy.size:
                return end
        return np.array([0.0, rig.lengths[bone], 0.0])

    def joints(
        self, names: Iterable[str], limbs: set[str], movable: set[str | None], by_hand: str | None
    ) -> list[ik.Joint]:
        """Joints with their limits: supple in `limbs`, stiff elsewhere.

        The bone that is turned `by_hand` keeps only the limits that the rig really has.
        """
        found = []
        for name in names:
            joint = joints.read_joint(channels.pose_bone(self.obj, name), movable=name in movable)
            if name != by_hand and _is_unlimited(joint) and name in self._hinges:
                hinge = self._hinges[name]
                preferred = (
                    0.5 * np.array(hinge.axis) if joint.preferred is None else joint.preferred
                )
                joint = dataclasses.replace(joint, hinge=hinge, preferred=preferred)
            if name not in limbs:
                stiffness = _ROOT_STIFFNESS if name == self.hips else _TRUNK_STIFFNESS
                joint = dataclasses.replace(joint, stiffness=_stiffer(joint.stiffness, stiffness))
            if joint.movable and name not in self._targets:
                joint = dataclasses.replace(joint, move_stiffness=travel(joint.move_stiffness))
            found.append(joint)
        return found

    @cached_property
    def _hinges(self) -> dict[str, ik.Hinge]:
        """Knees and elbows, as hinges that the present pose already satisfies."""
        if not self._guesses:
            return {}
        motion, hinges = sampling.current_motion(self._rig), {}
        for suggestion in auto_limits.suggest(self._rig, motion):
            if suggestion.evidence is not None:
                axis, (least, most) = suggestion.range.axes[:, 0], suggestion.range.bounds[0]
                turn = quaternion.nearest(motion.rotations[0, suggestion.bone], quaternion.IDENTITY)
                bend = 2 * math.atan2(turn[1:] @ axis, turn[0])
                limit = min(least, bend), max(most, bend)
                hinges[self._rig.names[suggestion.bone]] = ik.Hinge(axis, limit, keep=True)
        return hinges

    def _controls(self, name: str) -> list[str]:
        # A control rig's tweak bones are for the last touches to the skin.
        controls = self.lineage.controls(name)
        return [bone for bone in controls if bone == name or "tweak" not in words(bone)]

    def _can_move(self, name: str) -> bool:
        bone: Any = channels.pose_bone(self.obj, name)
        return not bone.bone.use_connect and not all(bone.lock_location)

    def _is_object_free(self) -> bool:
        obj = self.obj
        return not all(obj.lock_location) and not any(c.enabled for c in obj.constraints)


def require_posable(rig: Any) -> None:
    require_armature(rig)
    if rig.data.pose_position == "REST":
        raise PosewrightError(f"'{rig.name}' shows its Rest Position. Switch it to Pose Position.")
    bpy.context.evaluated_depsgraph_get()


def travel(locks: Iterable[float]) -> Floats:
    """The `move_stiffness` of the body's root, given 1 for each locked axis."""
    return _stiffer(locks, _ROOT_MOVE_STIFFNESS)


def _stiffer(own: Iterable[float], added: float) -> Floats:
    return 1.0 - (1.0 - np.array(list(own), dtype=float)) * (1.0 - added)


def _is_unlimited(joint: ik.Joint) -> bool:
    limits = joint.limit_x, joint.limit_y, joint.limit_z, joint.hinge, joint.euler
    return joint.axes == "XYZ" and all(limit is None for limit in limits)
