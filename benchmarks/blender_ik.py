"""Blender's own IK constraint as a peer, on a rig built from a problem."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from posewright.core.arrays import Floats
from posewright.core.rotation import quaternion
from posewright.scene import posing
from posewright.scene.rig import read_rig

from .harness import timed
from .problems import Problem, Targets


def solve(problem: Problem, targets: Targets) -> tuple[float, Floats]:
    """CPU seconds for all the targets with the Standard solver, and its local rotations."""
    bpy.ops.wm.read_homefile(use_empty=True)
    obj = _armature(problem)
    empties = [_constrain(obj, name, problem.oriented) for name in problem.goal_names]
    rig = read_rig(obj, [bone.name for bone in problem.bones])
    view_layer: Any = bpy.context.view_layer
    view_layer.update()

    def reach(positions: Floats, rotations: Floats) -> Floats:
        for empty, position, rotation in zip(empties, positions, rotations, strict=True):
            empty.location, empty.rotation_quaternion = position, rotation
        view_layer.update()
        return posing.read_matrices(obj, rig.rows)

    seconds, posed = timed(lambda: np.array([reach(*pair) for pair in zip(*targets, strict=True)]))
    with_root = np.concatenate([posed, np.broadcast_to(np.eye(4), posed[:, :1].shape)], axis=1)
    local = np.linalg.inv(with_root[:, list(rig.parents)] @ rig.offsets) @ posed
    return seconds, quaternion.from_matrix(local[..., :3, :3])


def _armature(problem: Problem) -> Any:
    context: Any = bpy.context
    obj: Any = bpy.data.objects.new(problem.name, bpy.data.armatures.new(problem.name))
    context.scene.collection.objects.link(obj)
    context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    for spec, offset, rest in zip(problem.bones, problem.offsets, problem.rest, strict=True):
        bone = obj.data.edit_bones.new(spec.name)
        bone.tail = (0, spec.length, 0)
        bone.parent = obj.data.edit_bones[spec.parent] if spec.parent else None
        above = bone.parent.matrix if bone.parent else Matrix()
        bone.matrix = above @ Matrix.LocRotScale(offset, Quaternion(rest), None)
    bpy.ops.object.mode_set(mode="OBJECT")

    for spec, limits, start in zip(problem.bones, problem.limits, problem.start, strict=True):
        bone = obj.pose.bones[spec.name]
        bone.rotation_quaternion = start
        for axis, (lower, upper) in zip("xyz", limits, strict=True):
            setattr(bone, f"lock_ik_{axis}", bool(lower == upper))
            setattr(bone, f"use_ik_limit_{axis}", bool(0 < upper - lower < 2 * np.pi))
            setattr(bone, f"ik_min_{axis}", lower)
            setattr(bone, f"ik_max_{axis}", upper)
    return obj


def _constrain(obj: Any, bone: str, oriented: bool) -> Any:
    empty = bpy.data.objects.new(bone, None)
    empty.rotation_mode = "QUATERNION"
    obj.users_collection[0].objects.link(empty)
    constraint = obj.pose.bones[bone].constraints.new("IK")
    constraint.target, constraint.use_rotation = empty, oriented
    return empty
