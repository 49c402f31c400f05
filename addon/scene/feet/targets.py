"""IK targets that are objects of their own, such as empties."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...core import transforms
from ...core.arrays import Floats
from ...core.rotation import modes, quaternion
from ...core.steps import finish
from .. import actions, baking, channels, constraints, sampling, scratch
from ..motion import Changes, Motion

TargetChanges = dict[bpy.types.Object, Changes]


def target_objects(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The other objects that a rig's IK reaches for. Their keys are part of its animation."""
    iks = (c for cs in constraints.acting_on(obj).values() for c in cs if c.type == "IK")
    return list(dict.fromkeys(ik.target for ik in iks if ik.target not in (None, obj)))


def carried(
    target: bpy.types.Object, frames: Floats, pivot: Floats, shift: Floats, turn: Floats
) -> Changes:
    """The channels of an object that is turned about `pivot` and shifted, all in the world."""
    [world] = finish(sampling.sample_places([sampling.Place(target)], frames))
    props = ("location", channels.rotation_property(target.rotation_mode), "scale")
    location, values, scale = sampling.sample_channels(target, [(None, p) for p in props], frames)
    rotation = modes.to_quaternion(values, target.rotation_mode)
    own = transforms.compose(location, rotation, scale)
    to_parent = (own @ np.linalg.pinv(world))[:, :3, :3]
    lever = world[:, :3, 3] - pivot
    moved = shift + quaternion.rotate(turn, lever) - lever
    changes = Changes(locations={None: location + transforms.turn(to_parent, moved)})
    if turn[:, 1:].any():
        changes.rotations[None] = turned(rotation, world, turn)
    return changes


def turned(rotation: Floats, world: Floats, turn: Floats) -> Floats:
    """The rotation channel of a bone or an object at `world`, after a `turn` in the world."""
    axes = transforms.rotation_part(world[:, :3, :3])
    own_axis = transforms.turn(axes.swapaxes(1, 2), turn[:, 1:])
    return quaternion.multiply(rotation, np.column_stack([turn[:, 0], own_axis]))


@contextlib.contextmanager
def trying(motion: Motion, changes: TargetChanges) -> Iterator[Motion]:
    """The motion of a stand-in for the rig, whose constraints follow changed stand-in targets."""
    if not changes:
        yield motion
        return
    with contextlib.ExitStack() as stack:
        copies = {}
        for target, own in changes.items():
            actions.require_editable(target)
            copies[target] = stack.enter_context(scratch.stand_in(target, own_action=True))
            baking.bake_on_stand_in(copies[target], motion.frames, own)
        rig = stack.enter_context(scratch.stand_in(motion.rig.obj))
        every: list[Any] = [c for bone in channels.pose_bones(rig) for c in bone.constraints]
        for constraint in every:
            if getattr(constraint, "target", None) in copies:
                constraint.target = copies[constraint.target]
        yield dataclasses.replace(motion, rig=dataclasses.replace(motion.rig, obj=rig))
