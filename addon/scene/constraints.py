"""Which of Blender's constraints can move which bones."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

import bpy

from . import actions, channels

Ignored = Collection[tuple[str, str]]
"""Constraints to treat as switched off, each as its bone's name and its own."""


def changing_paths(obj: bpy.types.Object) -> set[str]:
    """The data paths that curves or drivers set."""
    users = (obj.animation_data, *(actions.nla_strips(obj) if actions.is_layered(obj) else ()))
    clips = [clip for user in users if (clip := actions.clip_of(user))]
    keyed = {path for clip in clips for path, _ in clip.playing_curves()}
    return keyed | actions.driven_paths(obj)


def may_act(constraint: Any, changing: set[str]) -> bool:
    """Whether a constraint can have an effect on any frame."""
    path = constraint.path_from_id()
    return (
        constraint.is_valid
        and (constraint.enabled or f"{path}.mute" in changing or f"{path}.enabled" in changing)
        and (constraint.influence > 0 or f"{path}.influence" in changing)
    )


def moved_bones(bone: bpy.types.PoseBone, constraint: Any) -> list[bpy.types.PoseBone]:
    """The bones that a constraint on `bone` sets, tip first: an IK constraint sets its chain."""
    if constraint.type not in {"IK", "SPLINE_IK"}:
        return [bone]
    line = [bone, *bone.parent_recursive]
    if constraint.type == "IK" and not constraint.use_tail:
        line = line[1:]
    return line[: constraint.chain_count or None]


def acting_on(obj: bpy.types.Object, ignored: Ignored = ()) -> dict[str, list[Any]]:
    """For each bone that constraints can move, those constraints."""
    constrained = [bone for bone in channels.pose_bones(obj) if bone.constraints]
    changing = changing_paths(obj) if constrained else set()
    found: dict[str, list[Any]] = {}
    for bone in constrained:
        for constraint in bone.constraints:
            if (bone.name, constraint.name) not in ignored and may_act(constraint, changing):
                for moved in moved_bones(bone, constraint):
                    found.setdefault(moved.name, []).append(constraint)
    return found


def targets_of(constraint: Any) -> list[tuple[bpy.types.Object, str]]:
    """The objects that a constraint reads, each with a bone's name or an empty one."""
    pairs = [
        (getattr(holder, target, None), getattr(holder, bone, ""))
        for holder in (constraint, *getattr(constraint, "targets", ()))
        for target, bone in (("target", "subtarget"), ("pole_target", "pole_subtarget"))
    ]
    return [(target, bone) for target, bone in pairs if target is not None]


@contextlib.contextmanager
def muted(obj: bpy.types.Object, ignored: Ignored) -> Iterator[None]:
    """Switch constraints off for a while."""
    found = [channels.pose_bone(obj, bone).constraints[name] for bone, name in ignored]
    active = [constraint for constraint in found if constraint.enabled]
    try:
        for constraint in active:
            constraint.enabled = False
        yield
    finally:
        for constraint in active:
            constraint.enabled = True
