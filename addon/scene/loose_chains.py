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
from . import actions, channels, colliders, curves, joints, timing
from .chains import ChainPlan, Chains, plan_chains
from .lineage import Lineage
from .motion import Motion
from .unskewing import Warp

_FIGURE_METRES = 1.6
_DEFAULT_RADIUS = 0.02  # of the chain's length
_NEARBY = 0.3  # of a bone's length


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
    local = np.array([bone.matrix_local.inverted() @ _end(bone, names) for bone in bones])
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


def _end(bone: Any, chosen: Collection[str]) -> Any:
    """Where a bone really ends, at rest. Importers make tails up."""
    children = [child for child in bone.children if child.name in chosen] or bone.children
    if len(children) == 1:
        apart = (children[0].head_local - bone.head_local).length > _NEARBY * bone.length
        if apart or children[0].name in chosen:
            return children[0].head_local
    parent = bone.parent
    if not children and parent and parent.name in chosen and len(parent.children) == 1:
        onward = bone.head_local - parent.head_local
        if 0 < _NEARBY * onward.length < (parent.tail_local - bone.head_local).length:
            return bone.head_local + onward
    return bone.tail_local


def guess_metre(chains: Chains) -> float:
    """The scene units in a metre, taking the rig to be as large as a person."""
    obj = chains.motion.rig.obj
    bones = [bone.bone for bone in channels.pose_bones(obj)]
    points = [bone.head_local for bone in bones if bone.use_deform]
    names = set(chains.skeleton.names)
    points += [
        p for bone in bones if bone.name in names for p in (bone.head_local, _end(bone, names))
    ]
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


def cycle_with_the_rest(clip: actions.Clip, bones: Collection[str], frames: Floats) -> None:
    """In an action whose other curves repeat, repeat the loop that was keyed on `frames`."""
    if any(m.type == "CYCLES" for curve in clip.curves() for m in curves.active_modifiers(curve)):
        for curve in _rotation_curves(clip, bones):
            if not curve.modifiers and np.allclose(curve.range()[:], frames[[0, -1]]):
                curve.modifiers.new("CYCLES")


def _rotation_curves(clip: actions.Clip, bones: Collection[str]) -> Iterator[bpy.types.FCurve]:
    for curve in clip.curves():
        bone, prop = channels.split_path(curve.data_path)
        if bone in bones and prop in channels.ROTATION_PROPERTIES:
            yield curve
