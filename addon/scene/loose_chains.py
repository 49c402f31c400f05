"""Bones that are to hang and swing, as the drive of a simulation."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ..core import transforms
from ..core.arrays import Floats
from ..core.contact.chains import Drive
from ..core.contact.colliders import Collider
from ..core.linear import apply, length
from ..core.rotation import quaternion
from ..errors import PosewrightError
from . import actions, channels, colliders, curves, cycles, joints, timing
from .chains import ChainPlan, Chains, plan_chains
from .lineage import Lineage
from .motion import Motion
from .unskewing import Warp

_FIGURE_METRES = 1.6
_DEFAULT_RADIUS = 0.02  # of the chain's length
_ASTRAY = np.radians(30.0)
_OUT_OF_PROPORTION = 8.0
_SAME_PLACE = 1e-3  # of a bone's length


def plan_loose_chains(
    obj: bpy.types.Object, bones: str | Sequence[str]
) -> tuple[ChainPlan, list[str]]:
    """A skeleton of those of `bones` that keys can turn, and a note on each of the others."""
    lineage = Lineage(obj)
    chosen = channels.choose_bones(obj, bones or ())
    if not chosen:
        raise PosewrightError(f"No bones of '{obj.name}' were chosen. Select or name a chain.")
    reasons = {bone.name: _obstacle(lineage, bone.name) for bone in chosen}
    notes = [f"'{name}' was left alone: {why}." for name, why in reasons.items() if why]
    if len(notes) == len(chosen):
        raise PosewrightError(f"{notes[0]} Choose bones that can be turned by hand.")
    # The order of the rig, so that the order of choosing makes no difference.
    names = [bone.name for bone in channels.pose_bones(obj) if reasons.get(bone.name, "") is None]
    return plan_chains(lineage, names), notes


def _obstacle(lineage: Lineage, name: str) -> str | None:
    bone = channels.pose_bone(lineage.obj, name)
    if not joints.read_joint(bone).turns:
        return "its rotation is locked"
    return lineage.obstacle(name)


def whole_range(obj: bpy.types.Object) -> timing.FrameRange:
    """The frames over which the rig, a collider or what carries either is animated."""
    lineage, moved = Lineage(obj), [obj, *colliders.collider_objects(obj)]
    return timing.animation_range(obj, [carrier for o in moved for carrier in lineage.objects(o)])


def place_loose_chains(
    plan: ChainPlan, motion: Motion, shapes: tuple[Collider, ...], radius: float | None
) -> tuple[Chains, Drive]:
    """The chains on `motion`, and their drive. `radius` replaces that of each colliding bone."""
    chains, stretches = plan.place(motion), None
    obj, names = plan.rig.obj, plan.skeleton.names
    bones = [channels.pose_bone(obj, name).bone for name in names]
    if all(bone.inherit_scale == "FULL" for bone in bones) and (warp := Warp.of(chains)):
        chains = Chains(plan.skeleton, motion, warp.matrices)
        stretches = np.linalg.inv(warp.matrices[..., :3, :3])
    ends = zip(bones, _ends(bones), strict=True)
    local = np.array([bone.matrix_local.inverted() @ end for bone, end in ends])
    spans = apply(chains.matrices[..., :3, :3], local)
    drive = Drive(
        chains.skeleton,
        chains.start.rotations,
        timing.frame_rate(obj),
        shapes,
        ends=quaternion.rotate(quaternion.conjugate(chains.rotations), spans),
        stretches=stretches,
    )
    return chains, dataclasses.replace(drive, radii=_radii(obj, drive, radius))


def _radii(obj: bpy.types.Object, drive: Drive, radius: float | None) -> Floats:
    skeleton, lengths = drive.skeleton, np.median(length(drive.link_ends), axis=0)
    radii = np.full(len(skeleton), -1.0)
    for tree in drive.trees:
        reach = max(lengths[skeleton.chain(joint)].sum() for joint in tree)
        for joint in tree:
            own = colliders.bone_radius(channels.pose_bone(obj, skeleton.names[joint]))
            if own is not None:
                radii[joint] = (own or _DEFAULT_RADIUS * reach) if radius is None else radius
    return radii


def _ends(bones: Sequence[Any]) -> list[Any]:
    """Where each bone ends, at rest: at its tail, unless an importer has made the tails up."""
    chosen = {bone.name for bone in bones}
    onward = {}
    for bone in bones:
        children = [child for child in bone.children if child.name in chosen] or bone.children
        if len(children) == 1:
            onward[bone] = children[0].head_local - bone.head_local
    misses = [
        _misses(bone, way) for bone, way in onward.items() if way.length > _SAME_PLACE * bone.length
    ]
    if 2 * sum(misses) <= len(misses):
        return [bone.tail_local for bone in bones]
    # Each bone runs to the next joint, and the last carries straight on.
    onward |= {b: onward[b.parent] for b in bones if not b.children and b.parent in onward}
    return [bone.head_local + onward[bone] if bone in onward else bone.tail_local for bone in bones]


def _misses(bone: Any, to_next_joint: Any) -> bool:
    """Whether the tail has nothing to do with where the next joint is."""
    shorter, longer = sorted((bone.length, to_next_joint.length))
    astray = to_next_joint.angle(bone.tail_local - bone.head_local, 0.0) > _ASTRAY
    return bool(astray or longer > _OUT_OF_PROPORTION * shorter)


def guess_metre(chains: Chains) -> float:
    """The scene units in a metre, taking the rig to be as large as a person."""
    obj = chains.motion.rig.obj
    loose = [channels.pose_bone(obj, name).bone for name in chains.skeleton.names]
    body = [bone.bone for bone in channels.pose_bones(obj) if bone.bone.use_deform]
    points = [bone.head_local for bone in body + loose] + _ends(loose)
    scale = np.median(transforms.sizes(chains.matrices[..., :3, :3]))
    return float(np.ptp(np.array(points), axis=0).max() * scale / _FIGURE_METRES)


def were_simulated(obj: bpy.types.Object, bones: Collection[str], label: str) -> bool:
    """Whether the active action is the bake called `label`, and has keyed any of `bones`."""
    clip = actions.active_clip(obj)
    return (
        clip is not None
        and label in clip.name
        and any(
            key.type == "GENERATED"
            for curve in _rotation_curves(clip, bones)
            for key in curve.keyframe_points
        )
    )


def is_marked_cyclic(obj: bpy.types.Object, frames: Floats) -> bool:
    """Whether the animator has said that the active action repeats these `frames`."""
    clip = actions.active_clip(obj)
    keys = clip.key_range() if clip else None
    if not (clip and keys and np.allclose(keys, timing.to_action_time(obj, frames[[0, -1]]))):
        return False
    moving = [curve for curve in clip.curves() if len(curve.keyframe_points) > 1]
    return bool(clip.action.use_cyclic or (moving and all(map(_repeats, moving))))


def cycle_with_the_rest(clip: actions.Clip, bones: Collection[str], frames: Floats) -> None:
    cycles.repeat_with_the_rest(clip, _rotation_curves(clip, bones), frames)


def _repeats(curve: bpy.types.FCurve) -> bool:
    return any(modifier.type == "CYCLES" for modifier in curves.active_modifiers(curve))


def _rotation_curves(clip: actions.Clip, bones: Collection[str]) -> Iterator[bpy.types.FCurve]:
    for curve in clip.curves():
        bone, prop = channels.split_path(curve.data_path)
        if bone in bones and prop in channels.ROTATION_PROPERTIES:
            yield curve
