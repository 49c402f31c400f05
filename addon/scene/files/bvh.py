"""BVH: one skeleton and one clip. The file does not say which way is up."""

import contextlib
import dataclasses
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy_extras.io_utils import axis_conversion

from ...core.arrays import Floats
from ...core.rotation import euler, quaternion
from ...errors import PosewrightError
from .. import channels
from . import bvh_text, takes
from .origin import Origin, run_operator, unreadable

_FORWARD: dict[Any, Any] = {"Y": "-Z", "Z": "Y"}
"""By the axis that is up."""
_USUAL_ORDER = "ZXY"
_NEAR_LOCK = math.sin(math.radians(3))
"""Closer than this, the exporter's float32 angles may be off by over 0.01 degree."""


@dataclasses.dataclass(kw_only=True)
class BvhOrigin(Origin):
    header: bvh_text.Header
    rest: list[tuple[Any, ...]]
    orders: dict[str, str]
    up: str


def read(path: Path, up: str) -> BvhOrigin:
    if up not in _FORWARD:
        raise PosewrightError(f"A BVH's up axis is Y or Z, not '{up}'.")
    with tempfile.TemporaryDirectory() as folder:
        checked = Path(folder, f"{path.stem}.bvh")
        header = bvh_text.copy_checked(path, checked)
        failure = unreadable(path.name, "BVH")
        run_operator(
            bpy.ops.import_anim.bvh,
            failure,
            filepath=str(checked),
            update_scene_fps=True,
            axis_up=up,
            axis_forward=_FORWARD[up],
        )
    rig: Any = bpy.context.object
    if len(rig.pose.bones) != len(header.channels):
        raise PosewrightError(failure)
    orders = {bone.name: bone.rotation_mode for bone in rig.pose.bones}
    return BvhOrigin(header=header, rest=_rest(rig), orders=orders, up=up)


def write(path: Path, origin: Origin) -> list[str]:
    rig, own_takes = _rig_and_takes()
    take = own_takes[0]
    source = origin if isinstance(origin, BvhOrigin) and origin.rest == _rest(rig) else None
    orders = {
        bone.name: bone.rotation_mode
        if bone.rotation_mode in euler.ORDERS
        else (source.orders[bone.name] if source else _USUAL_ORDER)
        for bone in rig.pose.bones
    }
    up = origin.up if isinstance(origin, BvhOrigin) else "Y"
    first, last = (take.part(rig) if origin.stance and rig in take.clips else take).frames()
    cast = {} if takes.is_active(take) else takes.cast_of(take)
    with takes.playing(cast), _stand_in(rig, orders, first, up) as stand_in:
        header, values = _export(first, last)
        bones = [stand_in.pose.bones[name] for name in bvh_text.exported_offsets(header)]
        locked = _redo_near_lock(bones, values[..., 3:], first)
        ends = [end for bone in bones for end in (bone.bone.head_local, bone.bone.tail_local)]
        size = float(np.ptp(np.array(ends), axis=0).max())
    original = source.header if source else None
    bvh_text.write(
        path, header, values, frame_time=_frame_time(source), original=original, size=size
    )
    notes = _losses(rig, own_takes)
    if reordered := [name for name in locked if source and orders[name] != source.orders[name]]:
        notes.append(
            "The new order suits the bone's axes in Blender. In the BVH's own axes it passes near "
            f"gimbal lock for: {', '.join(reordered)}."
        )
    return notes


def _export(first: int, last: int) -> tuple[bvh_text.Header, Floats]:
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "exported.bvh")
        run_operator(
            bpy.ops.export_anim.bvh,
            "The BVH could not be written.",
            filepath=str(exported),
            frame_start=first,
            frame_end=last,
        )
        return bvh_text.read_export(exported)


def _redo_near_lock(bones: list[Any], angles: Floats, first: int) -> list[str]:
    """Replace exported `angles` that are near gimbal lock by exact ones. Returns their bones."""
    scene: Any = bpy.context.scene
    near = np.abs(np.cos(np.radians(angles[..., 1]))) < _NEAR_LOCK
    for row in np.flatnonzero(near.any(axis=1)):
        scene.frame_set(first + int(row))
        for joint in np.flatnonzero(near[row]):
            bone = bones[joint]
            turn = _turn(bone.parent).T @ _turn(bone) if bone.parent else _turn(bone)
            # A BVH lists its channels from the last applied to the first.
            axes = ["XYZ".index(axis) for axis in bone.rotation_mode]
            rough = np.radians(angles[row, joint, np.argsort(axes)])
            exact = euler.from_quaternion(
                quaternion.from_matrix(turn), bone.rotation_mode[::-1], rough
            )
            angles[row, joint] = np.degrees(exact[axes])
    return [bones[joint].name for joint in np.flatnonzero(near.any(axis=0))]


def _turn(bone: Any) -> Floats:
    """The rotation from rest, in the armature's axes."""
    return np.array(bone.matrix)[:3, :3] @ np.array(bone.bone.matrix_local)[:3, :3].T


def _rig_and_takes() -> tuple[Any, list[takes.Take]]:
    """The largest animated armature, and the takes that move it."""
    every_take = takes.takes_to_write()
    scene: Any = bpy.context.scene
    rigs = sorted(filter(takes.bone_count, scene.objects), key=takes.bone_count, reverse=True)
    for rig in rigs:
        if own := [take for take in every_take if rig in take.clips]:
            return rig, own
    if rigs and every_take:
        return rigs[0], every_take  # Constraints may carry it.
    raise PosewrightError(
        "A BVH needs an animated armature, and there is none. Use another format."
    )


def _rest(rig: Any) -> list[tuple[Any, ...]]:
    return [(bone.name, bone.head_local[:], bone.tail_local[:]) for bone in rig.data.bones]


def _frame_time(source: BvhOrigin | None) -> float:
    scene: Any = bpy.context.scene
    time = scene.render.fps_base / scene.render.fps
    if source and math.isclose(source.header.frame_time, time, rel_tol=1e-6):
        return source.header.frame_time
    return time


@contextlib.contextmanager
def _stand_in(rig: Any, orders: dict[str, str], frame: int, up: Any) -> Iterator[Any]:
    """Make active an armature that follows `rig` through the world, in the file's axes.

    The exporter writes armature space, which is Z up and lacks the object's own motion and scale.
    """
    context: Any = bpy.context
    to_world = axis_conversion(from_forward=_FORWARD[up], from_up=up).to_4x4()
    armature = bpy.data.armatures.new("BVH")
    stand_in = bpy.data.objects.new("BVH", armature)
    try:
        context.scene.frame_set(frame)
        context.scene.collection.objects.link(stand_in)
        stand_in.matrix_world = to_world
        for obj in list(context.view_layer.objects.selected):
            obj.select_set(False)
        context.view_layer.objects.active = stand_in
        _copy_bones(rig, armature, to_world.inverted() @ rig.matrix_world)
        for bone in channels.pose_bones(stand_in):
            bone.rotation_mode = orders[bone.name]  # type: ignore[assignment]
            _follow(bone, rig)
        yield stand_in
    finally:
        bpy.data.objects.remove(stand_in)
        bpy.data.armatures.remove(armature)


def _copy_bones(rig: Any, armature: Any, to_file: Any) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.bones:
        copy = armature.edit_bones.new(bone.name)
        copy.head, copy.tail = to_file @ bone.head_local, to_file @ bone.tail_local
        copy.align_roll((to_file @ bone.matrix_local).col[2].xyz)
        copy.parent = bone.parent and armature.edit_bones[bone.parent.name]
    bpy.ops.object.mode_set(mode="OBJECT")


def _follow(bone: Any, rig: Any) -> None:
    follow = bone.constraints.new("COPY_TRANSFORMS")
    follow.target, follow.subtarget = rig, bone.name
    unit_scale = bone.constraints.new("LIMIT_SCALE")
    for limit in ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z"):
        setattr(unit_scale, f"use_{limit}", True)
        setattr(unit_scale, limit, 1.0)


def _losses(rig: Any, own_takes: list[takes.Take]) -> list[str]:
    notes = []
    if any(bone.rotation_mode not in euler.ORDERS for bone in rig.pose.bones):
        notes.append("BVH cannot hold quaternions; the same motion is written as Euler angles.")
    if len(own_takes) > 1:
        notes.append(
            f"BVH holds one clip: '{own_takes[0].name}' is written and {len(own_takes) - 1} "
            "more left out. Choose another with --action."
        )
    scene: Any = bpy.context.scene
    if len(scene.objects) > 1:
        notes.append(f"BVH holds one skeleton and no mesh: only '{rig.name}' is written.")
    return notes
