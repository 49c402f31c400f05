"""Storing and removing goals, and making targets that leave the pose as it is."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core import linear, transforms
from ...core.arrays import Floats
from .. import actions, sampling, settings, timing
from ..rig import read_rig
from ..sampling import Place
from .stored import Goal

_STRAIGHT = 1e-3


def store_goal(
    bone: Any,
    target: Place | None,
    pole: Place | None = None,
    influence: float = 1.0,
    **values: Any,
) -> None:
    """Give `bone` a new goal, in place of any that it has."""
    actions.require_editable(bone.id_data)
    settings.editable(bone.id_data)
    bone.property_unset("posewright_goal")
    bone.posewright_has_goal, bone.posewright_influence = True, influence
    stored = bone.posewright_goal
    for name, value in values.items():
        setattr(stored, name, value)
    point_at(stored.target, target)
    point_at(stored.pole, pole)


def drop_goal(bone: Any) -> None:
    """The target stays: it may be animated, or be used by something else."""
    actions.require_editable(bone.id_data)
    bone.posewright_has_goal = False
    for reference in (bone.posewright_goal.target, bone.posewright_goal.pole):
        point_at(reference, None)


def point_at(reference: Any, place: Place | None) -> None:
    reference.object = place.obj if place else None
    reference.bone = place.bone if place else ""


def make_target(bone: Any, kind: str, point: str) -> bpy.types.Object:
    """An empty at which a goal of this kind is already met."""
    obj = bone.id_data
    motion = sampling.current_motion(read_rig(obj))
    index = motion.rig.index[bone.name]
    heads, tails = motion.heads()[0], motion.tails()[0]
    size = float(np.ptp(np.concatenate([heads, tails]), axis=0).max())
    at = (tails if point == "TAIL" else heads)[index]
    rotation = transforms.rotation_part(motion.world(bone.name)[0, :3, :3])
    if kind == "AIM":
        at = heads[index] + rotation[:, 1] * size / 3
    elif kind == "BALANCE":
        rows = [motion.rig.index[name] for name in weighty_bones(obj)]
        masses = linear.length(tails - heads)[rows]
        at = np.average((heads + tails)[rows] / 2, axis=0, weights=masses)
        at[2], rotation = min(heads[rows, 2].min(), tails[rows, 2].min()), np.eye(3)
    shape = {"POSITION": "SPHERE", "POSE": "CUBE", "ROTATION": "ARROWS"}.get(kind, "PLAIN_AXES")
    return _make_empty(obj, f"{bone.name} Target", at, rotation, shape, size / 25)


def make_pole(obj: bpy.types.Object, goal: Goal) -> bpy.types.Object:
    """An empty that the knee already faces; in front of a straight limb."""
    motion = sampling.current_motion(read_rig(obj, [goal.bone, *goal.chain]))
    index = motion.rig.index
    heads = motion.heads()[0]
    tip = (motion.tails()[0] if goal.along else heads)[index[goal.bone]]
    knees = [name for name in goal.chain[-2::-1] if goal.along or name != goal.bone]
    root = heads[index[goal.chain[-1]]]
    knee = heads[index[knees[(len(knees) - 1) // 2]]] if knees else (root + tip) / 2
    line = linear.unit(tip - root)
    length = float(linear.length(knee - root) + linear.length(tip - knee))
    for hint in (knee - root, (0.0, -length, 0.0), (0.0, 0.0, length)):
        outward = hint - line * np.dot(hint, line)
        if linear.length(outward) > _STRAIGHT * length:
            break
    at = knee + linear.unit(outward) * length * 0.75
    return _make_empty(obj, f"{goal.bone} Pole", at, np.eye(3), "PLAIN_AXES", length / 12)


def weighty_bones(obj: Any) -> list[str]:
    """The bones that stand for the body's mass."""
    bones = obj.data.bones
    return [bone.name for bone in bones if bone.use_deform] or [bone.name for bone in bones]


def _make_empty(
    rig: bpy.types.Object, name: str, at: Floats, rotation: Floats, shape: Any, size: float
) -> bpy.types.Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size, empty.show_in_front = shape, size, True
    empty.location = at.tolist()
    empty.rotation_euler = Matrix(rotation.tolist()).to_euler()
    homes: Any = rig.users_collection
    own = [home for home in homes if home.is_editable and not home.override_library]
    (own[0] if own else timing.scene_of(rig).collection).objects.link(empty)
    return empty
