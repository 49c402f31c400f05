"""Switching IK constraints off where baked keys replace them, and nowhere else."""

from collections.abc import Iterable

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import actions, channels, curves, splicing, timing
from ..actions import Clip
from ..curves import Keys


def hand_over(
    obj: bpy.types.Object,
    baked: Clip,
    previous: Clip | None,
    adopted: Iterable[tuple[str, str]],
    frames: Floats,
    whole: timing.FrameRange,
) -> list[str]:
    """Mute constraints on `frames` of the baked clip, and keep them on everywhere else.

    An unkeyed switch stays as the last action left it, so the rig's other actions each get one
    key that turns it on. Returns the names of those that are linked and cannot take it.
    """
    times = np.sort(timing.to_action_time(obj, frames[[0, -1]]))
    outside = np.array([f for f in (frames[0] - 1, frames[-1] + 1) if whole[0] <= f <= whole[1]])
    guards = timing.to_action_time(obj, outside)
    [now] = timing.to_action_time(obj, np.array([timing.scene_of(obj).frame_current_final]))
    others = [clip for clip in _clips_of(obj, previous) if clip.action != baked.action]
    linked = set()
    for bone, name in adopted:
        constraint = channels.pose_bone(obj, bone).constraints[name]
        path = constraint.path_from_id("mute")
        curve = baked.ensure(path, 0, bone)
        if curve.is_empty:
            curves.write_keys(curve, Keys.at(times[:1], np.zeros(1), "CONSTANT"))
        ends = np.unique(times)
        splicing.splice(curve, Keys.at(ends, np.ones(len(ends)), "CONSTANT"), guards)
        _make_stepped(curve)
        constraint.mute = curve.evaluate(now) > 0
        for clip in others:
            if clip.find(path) is not None:
                continue
            if not clip.action.is_editable:
                linked.add(clip.name)
                continue
            first = np.array((clip.key_range() or times)[:1])
            curves.write_keys(clip.ensure(path, 0, bone), Keys.at(first, np.zeros(1), "CONSTANT"))
    return sorted(linked)


def _make_stepped(curve: bpy.types.FCurve) -> None:
    keys = curves.read_keys(curve)
    keys.interpolation[:] = curves.INTERPOLATION["CONSTANT"]
    curves.write_keys(curve, keys)


def _clips_of(obj: bpy.types.Object, previous: Clip | None) -> list[Clip]:
    """The clips that could be made this rig's active one, but for poses and other rigs' clips."""
    bones = {bone.name for bone in channels.pose_bones(obj)}
    own = [previous, *map(actions.clip_of, actions.nla_strips(obj))]
    taken = [actions.active_clip(other) for other in bpy.data.objects if other != obj]
    taken += [
        actions.clip_of(constraint)
        for bone in channels.pose_bones(obj)
        for constraint in bone.constraints
        if constraint.type == "ACTION"
    ]
    playing = [actions.clip_of(strip) for strip in actions.playing_strips(obj)]

    def fits(clip: Clip) -> bool:
        names = clip.bone_names()
        is_named_for_it = clip.slot is not None and clip.slot.name_display == obj.name
        return is_named_for_it or 2 * len(names & bones) > len(names)

    return [
        clip
        for action in bpy.data.actions
        for clip in actions.clips_in(action)
        if clip not in playing
        and (clip in own or (clip not in taken and not action.asset_data and fits(clip)))
    ]
