"""A walk with the faults of a poor retarget, so that there is something to fix."""

from math import acos, cos, pi, radians, sin
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector

CYCLE = 24
"""Frames in two steps. The left heel lands on frame 1."""
STRIDE = 0.84
"""Metres that the legs cover in a cycle."""
EULER_BONES = ("upper_arm.L", "upper_arm.R")
"""In YXZ order. Lowering them from the T-pose takes X to within 6 degrees of gimbal lock."""
SPARSE_STEP = 6
"""Frames between the keys of all bones but the hips, the legs and the upper arms."""

_DENSE = ("hips", "thigh", "shin", "foot", "toe", "upper_arm")
_STANCE = 0.6
_X, _Y, _Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def add_walk(rig: Any, frames: int = 97, *, slide: float = 1.12) -> bpy.types.Action:
    """Key a walk towards -Y on frames 1 to `frames`, and make that the scene's range.

    The hips travel `slide` times as far as the legs step: at 1 the feet hold still.
    """
    for name in EULER_BONES:
        rig.pose.bones[name].rotation_mode = "YXZ"
    rig.animation_data_create().action = action = bpy.data.actions.new("Walk")
    cycle = [_pose(rig.data.bones, frame / CYCLE) for frame in range(CYCLE)]
    elapsed = np.arange(frames)

    sway = np.array([_sway(frame / CYCLE) for frame in range(CYCLE)])
    travel = np.outer(elapsed / CYCLE, (0, -STRIDE * slide, 0))
    hips_axes = np.array(rig.data.bones["hips"].matrix_local)[:3, :3]
    _key(rig.pose.bones["hips"], "location", elapsed, (sway[elapsed % CYCLE] + travel) @ hips_axes)

    for bone in rig.pose.bones:
        rest = bone.bone.matrix_local.to_quaternion()
        turns = [rest.inverted() @ pose[bone.name] @ rest for pose in cycle]
        keyed = elapsed if bone.name.startswith(_DENSE) else elapsed[::SPARSE_STEP]
        if bone.name in EULER_BONES:
            channel, values = "rotation_euler", np.array([turn.to_euler("YXZ") for turn in turns])
        else:
            channel, values = "rotation_quaternion", np.array(turns)
        _key(bone, channel, keyed, values[keyed % CYCLE])

    scene: Any = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, frames
    scene.frame_set(1)
    return action


def _pose(bones: Any, phase: float) -> dict[str, Quaternion]:
    """Each bone's turn from rest against its parent, about the armature's axes."""
    beat = 2 * pi * phase
    pose = {
        "hips": _turn(_Z, -6 * cos(beat)) @ _turn(_Y, -2 * sin(beat)),
        "spine": _turn(_Z, 5 * cos(beat)) @ _turn(_X, 3),
        "chest": _turn(_Z, 7 * cos(beat)) @ _turn(_Y, 2 * sin(beat)),
        "neck": _turn(_Z, -3 * cos(beat)),
        "head": _turn(_Z, -3 * cos(beat)) @ _turn(_X, -3 + 2 * cos(2 * beat)),
    }
    for joint in range(6):
        pose[f"tail.{joint + 1}"] = _turn(_Z, 9 * sin(beat - 0.7 * joint)) @ _turn(
            _X, 10 if joint else -18
        )
    for side, x, offset in (("L", 1, 0.0), ("R", -1, 0.5)):
        swing = x * cos(beat)
        pose[f"shoulder.{side}"] = _turn(_Z, 3 * x * swing)
        pose[f"upper_arm.{side}"] = _turn(_X, 26 * swing) @ _turn(_Y, 84 * x)
        pose[f"forearm.{side}"] = _turn(_Z, -x * (28 - 16 * x * cos(beat - 0.5)))
        pose[f"hand.{side}"] = _turn(_Z, -x * (5 - 8 * x * cos(beat - 1)))
        pose |= _leg(bones, side, (phase + offset) % 1, _sway(phase), pose["hips"])
    return pose


def _sway(phase: float) -> Vector:
    """Where the hips are, from rest, apart from their travel."""
    return Vector((0.018 * sin(2 * pi * phase), 0, -0.036 - 0.012 * cos(4 * pi * (phase - 0.04))))


def _leg(
    bones: Any, side: str, phase: float, sway: Vector, hips: Quaternion
) -> dict[str, Quaternion]:
    names = [f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe")]
    hip, knee, ankle, ball = (bones[name].head_local for name in names)
    pelvis = bones["hips"].head_local
    target, pitch = _ankle(ankle, ball, phase)
    reach = hips.inverted() @ (target - pelvis - sway) + pelvis - hip

    upper, lower = knee - hip, ankle - knee
    cosine = (reach.length**2 - upper.length**2 - lower.length**2) / (
        2 * upper.length * lower.length
    )
    shin = Quaternion(_X, acos(cosine) - upper.angle(lower))
    thigh = (upper + shin @ lower).rotation_difference(reach)
    foot = (hips @ thigh @ shin).inverted() @ _turn(_X, pitch)
    toe = _turn(_X, -max(pitch, 0) * (1 - _ease(phase, _STANCE, 0.8)))
    return dict(zip(names, (thigh, shin, foot, toe), strict=True))


def _ankle(ankle: Vector, ball: Vector, phase: float) -> tuple[Vector, float]:
    """The ankle's place and the foot's pitch in degrees, as the foot rolls from heel to ball."""
    pitch = (
        -14 * (1 - _ease(phase, 0, 0.12))
        + 42 * _ease(phase, 0.36, 0.68)
        - 56 * _ease(phase, 0.68, 1)
    )
    pivot = ball if pitch > 0 else Vector((ankle.x, ankle.y + 0.02, 0))
    forward = STRIDE * (0.24 - phase + _ease(phase, _STANCE, 1))
    lift = 0.05 * sin(pi * max(phase - _STANCE, 0) / (1 - _STANCE))
    return pivot + _turn(_X, pitch) @ (ankle - pivot) + Vector((0, -forward, lift)), pitch


def _ease(value: float, start: float, end: float) -> float:
    part = min(max((value - start) / (end - start), 0), 1)
    return part * part * (3 - 2 * part)


def _turn(axis: tuple[int, int, int], degrees: float) -> Quaternion:
    return Quaternion(axis, radians(degrees))


def _key(bone: Any, channel: str, elapsed: np.ndarray, values: np.ndarray) -> None:
    # Inserting one key leaves it to Blender to make the curves, their group and the slot.
    bone.keyframe_insert(channel, frame=1, group=bone.name)
    action = bone.id_data.animation_data.action
    owner = action.layers[0].strips[0].channelbags[0] if bpy.app.version >= (4, 4) else action
    for index, column in enumerate(values.T):
        curve = owner.fcurves.find(bone.path_from_id(channel), index=index)
        curve.keyframe_points.add(len(elapsed) - 1)
        curve.keyframe_points.foreach_set("co", np.column_stack([elapsed + 1, column]).ravel())
        curve.update()
