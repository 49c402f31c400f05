"""What carries each bone, and which bones an animator turns, on plain rigs and control rigs."""

import itertools
import re
from functools import cached_property
from typing import Any

import bpy
from mathutils import Vector, geometry

from . import actions, channels, constraints, joints
from .rig import require_armature

_MECHANISM_PREFIXES = ("MCH-", "ORG-", "VIS_")
_ROTATION_SETTERS = {"DAMPED_TRACK", "TRACK_TO", "STRETCH_TO", "IK", "SPLINE_IK"}
_GIRDLE = re.compile("shoulder|clavicle|collar|scapula|pelvis", re.IGNORECASE)
_ROOT = re.compile("root|master", re.IGNORECASE)


class Lineage:
    """The hierarchy as it behaves. A bone that copies another is carried by that one."""

    def __init__(self, obj: bpy.types.Object, ignored: constraints.Ignored = ()) -> None:
        require_armature(obj)
        self.obj, self.ignored = obj, ignored
        self.acting = constraints.acting_on(obj, ignored)
        self._driven = actions.driven_paths(obj)

    @cached_property
    def changing(self) -> set[str]:
        return constraints.changing_paths(self.obj)

    def carrier(self, name: str) -> str | None:
        for constraint in reversed(self.acting.get(name, ())):
            if carrier := self._copied_bone(constraint):
                return carrier
        parent = channels.pose_bone(self.obj, name).parent
        return parent.name if parent else None

    def line(self, name: str) -> list[str]:
        """The bone, what carries it, and so on up to a root."""
        found = [name]
        while (carrier := self.carrier(found[-1])) is not None and carrier not in found:
            found.append(carrier)
        return found

    def controls(self, name: str) -> list[str]:
        """The bones of `line` that can be turned."""
        return [bone for bone in self.line(name) if self.obstacle(bone) is None]

    def obstacle(self, name: str) -> str | None:
        """Why keys on this bone's rotation would be of no use, if they would."""
        bone = channels.pose_bone(self.obj, name)
        if self.acting and name.startswith(_MECHANISM_PREFIXES):
            return "it is part of the rig's mechanism"
        rotation = channels.data_path(bone, channels.rotation_property(bone.rotation_mode))
        if rotation in self._driven:
            return "a driver sets its rotation"
        for constraint in self.acting.get(name, ()):
            if _sets_rotation(constraint):
                return f"the constraint '{constraint.name}' sets its rotation"
        return None

    def limb(self, name: str) -> list[str]:
        """The controls from this bone up to where its limb joins the body, tip first."""
        line = [channels.pose_bone(self.obj, bone).bone for bone in self.line(name)]
        limb, is_joined = line[:1], False
        for child, parent in itertools.pairwise(line):
            is_root = parent.parent is None and _ROOT.search(parent.name)
            if is_joined := bool(is_root or _forks(parent, child)):
                break
            limb.append(parent)
        controls = [bone for bone in limb if self.obstacle(bone.name) is None]
        if is_joined and len(controls) > 2 and _is_girdle(controls):
            controls.pop()
        return [bone.name for bone in controls]

    def sources(self, obj: bpy.types.Object, bone: str = "", *, always: bool = False) -> set[str]:
        """Every bone of this armature that has a say in where an object or a bone is.

        With `always`, constraints that keys or drivers fade in and out are not followed.
        """
        upstream = self._upstream(obj, bone, always)
        return {name for owner, name in upstream if owner == self.obj and name}

    def objects(self, obj: bpy.types.Object) -> set[bpy.types.Object]:
        """An object, and every other that has a say in where it is."""
        return {owner for owner, _ in self._upstream(obj, "", always=False)}

    def _upstream(self, obj: bpy.types.Object, bone: str, always: bool) -> set[tuple[Any, str]]:
        seen: set[tuple[Any, str]] = set()
        pending: list[tuple[Any, str]] = [(obj, bone)]
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                pending += self._inputs(*place, always)
        return seen

    def _inputs(self, obj: Any, name: str, always: bool) -> list[tuple[Any, str]]:
        bone = obj.pose.bones.get(name) if obj.pose else None
        if bone is not None:
            found = [(obj, bone.parent.name if bone.parent else "")]
            own = self.acting.get(name, ()) if obj == self.obj else bone.constraints
        else:
            carrier = obj.parent_bone if obj.parent_type == "BONE" else ""
            found, own = [(obj.parent, carrier)] if obj.parent else [], obj.constraints
        if own:
            changing = self.changing if obj == self.obj else constraints.changing_paths(obj)
            for constraint in own:
                fades = constraint.path_from_id("influence") in changing
                if constraints.may_act(constraint, changing) and not (always and fades):
                    found += constraints.targets_of(constraint)
        return found

    def _copied_bone(self, constraint: Any) -> str | None:
        if constraint.influence < 1.0 or not constraint.enabled:
            return None
        targets = constraints.targets_of(constraint)
        if constraint.type == "ARMATURE":
            targets = [(t.target, t.subtarget) for t in constraint.targets if t.weight > 0.5]
        elif constraint.type != "CHILD_OF" and not (
            constraint.type == "COPY_TRANSFORMS" and constraint.owner_space in {"WORLD", "POSE"}
        ):
            return None
        bones: Any = self.obj.pose
        return next((n for target, n in targets if target == self.obj and n in bones.bones), None)


def _sets_rotation(constraint: Any) -> bool:
    if constraint.influence < 1.0 or not constraint.enabled or joints.is_joint_limit(constraint):
        return False
    if constraint.type == "COPY_ROTATION":
        every_axis = constraint.use_x and constraint.use_y and constraint.use_z
        return bool(every_axis and constraint.mix_mode == "REPLACE")
    if constraint.type == "COPY_TRANSFORMS":
        return bool(constraint.mix_mode == "REPLACE")
    return constraint.type in _ROTATION_SETTERS


def _forks(parent: Any, child: Any) -> bool:
    """Whether another limb leaves `parent`. Twist bones, helpers and end markers are none."""
    start, end = parent.head_local, child.head_local
    for sibling in parent.children:
        if sibling == child or (child.children and not sibling.children):
            continue
        if not sibling.children and sibling.length < 0.02 * (end - start).length:
            continue
        if child.use_deform and not any(b.use_deform for b in (sibling, *sibling.children)):
            continue
        points = [bone.head_local for bone in sibling.children_recursive] or [sibling.tail_local]
        if any(_off_segment(point, start, end) > 0.3 * (end - start).length for point in points):
            return True
    return False


def _off_segment(point: Vector, start: Vector, end: Vector) -> float:
    along = geometry.intersect_point_line(point, start, end)[1] if start != end else 0.0
    return (point - start.lerp(end, min(max(along, 0.0), 1.0))).length


def _is_girdle(limb: list[Any]) -> bool:
    """Whether the top bone is a collarbone or a hip bone, which IK should leave to the animator."""
    third, second, top = (bone.head_local for bone in limb[-3:])
    share = 0.9 if _GIRDLE.search(limb[-1].name) else 0.6
    return bool((second - top).length < share * (third - second).length)
