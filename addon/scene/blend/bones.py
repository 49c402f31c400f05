"""A fixed set of bones whose pose is read and written again and again."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.blending.poses import Pose
from ...core.rotation import modes
from ...errors import PosewrightError
from .. import actions, channels, posing, versions
from ..rig import require_armature

PARTS = Pose._fields
REST = Pose(np.zeros(3), modes.rest_values("QUATERNION"), np.ones(3))


def chosen_bones(obj: bpy.types.Object, patterns: Iterable[str] | None) -> list[Any]:
    """The bones asked for; else those selected in Pose Mode; else all."""
    require_armature(obj)
    if patterns is not None:
        if chosen := channels.choose_bones(obj, patterns):
            return chosen
        raise PosewrightError("The list of bones is empty. Name one or more, or leave it out.")
    bones = channels.pose_bones(obj)
    selected = [bone for bone in bones if versions.is_selected(bone) and versions.is_visible(bone)]
    return selected if selected and obj.mode == "POSE" else bones


def property_of(owner: channels.Owner, part: str) -> str:
    """The channel that holds one of `PARTS`."""
    return channels.rotation_property(owner.rotation_mode) if part == "rotation" else part


def require_usable(owner: channels.Owner, prop: str, frames: Floats, values: Floats) -> None:
    """Refuse `values`, a row for each of `frames`, that stand for no transform."""
    is_bad = ~np.isfinite(values).all(axis=1)
    if prop == "rotation_quaternion":
        is_bad |= ~values.any(axis=1)
    if is_bad.any():
        fault = "all zeros" if np.isfinite(values).all() else "not a number"
        raise PosewrightError(
            f"The {prop.partition('_')[0]} of '{owner.name}' on frame {frames[is_bad][0]:g} is "
            f"{fault}. Fix or delete that key."
        )


def require_animatable(obj: bpy.types.Object) -> None:
    """An armature or any other object, whose animation can be changed."""
    if obj is None:
        raise PosewrightError("Nothing was given. Choose an animated object.")
    if obj.type == "ARMATURE":
        require_armature(obj)
    actions.require_editable(obj)


class BoneSet:
    """Converts between a `Pose` of some bones and the raw channels of the whole armature."""

    def __init__(self, obj: bpy.types.Object, bones: list[Any]) -> None:
        self.obj = obj
        self.names = [bone.name for bone in bones]
        row = {bone.name: index for index, bone in enumerate(channels.pose_bones(obj))}
        self.rows = np.array([row[name] for name in self.names], dtype=np.intp)
        used = np.array([bone.rotation_mode for bone in bones])
        self._by_mode = [
            (
                mode,
                channels.TRANSFORM_PROPERTIES.index(channels.rotation_property(mode)),
                used == mode,
            )
            for mode in set(used.tolist())
        ]

    def pose_in(self, raw: list[Floats]) -> Pose:
        """The pose that channels, as `posing.read_channels` gives them, stand for."""
        rotation = np.empty((len(self.rows), 4))
        for mode, channel, members in self._by_mode:
            rotation[members] = modes.to_quaternion(raw[channel][self.rows[members]], mode)
        return Pose(raw[0][self.rows], rotation, raw[-1][self.rows])

    def channels_for(
        self, pose: Pose, parts: Bools, base: list[Floats], near: list[Floats]
    ) -> list[Floats]:
        """`base` with the `parts`, (bones, 3), of `pose`. Rotations are written next to `near`."""
        raw = [values.copy() for values in base]
        raw[0][self.rows[parts[:, 0]]] = pose.location[parts[:, 0]]
        raw[-1][self.rows[parts[:, 2]]] = pose.scale[parts[:, 2]]
        for mode, channel, members in self._by_mode:
            turned = members & parts[:, 1]
            rows = self.rows[turned]
            raw[channel][rows] = modes.from_quaternion(
                pose.rotation[turned], mode, near[channel][rows]
            )
        return raw

    def keyable(self, parts: Bools) -> list[tuple[Any, str]]:
        """Each bone and channel among `parts`."""
        bones = channels.pose_bones(self.obj)
        return [
            (bones[self.rows[bone]], property_of(bones[self.rows[bone]], PARTS[part]))
            for bone, part in np.argwhere(parts)
        ]

    def auto_key(self, parts: Bools, before: list[Floats]) -> int:
        """Auto-key `parts`, and whatever else has changed since `before`."""
        if not posing.is_auto_keying(self.obj):
            return 0
        changed = [*self.keyable(parts), *posing.changed_channels(self.obj, before)]
        return posing.auto_key(self.obj, dict.fromkeys(changed))
