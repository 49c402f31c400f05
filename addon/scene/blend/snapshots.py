"""Poses of a whole armature: stored in the file, read from actions, and mirrored."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.blending import mirroring
from ...core.blending.poses import Pose
from ...core.rotation import euler, modes
from ...errors import PosewrightError
from .. import actions, channels, curves, posing, settings, symmetry
from .bones import REST, BoneSet, require_usable

_SPLITS = (3, 7)


@dataclass
class Snapshot:
    """A pose with a row for each pose bone, which may set only some of them."""

    transforms: Floats
    """Location, quaternion and scale side by side, (bones, 10)."""
    parts: Bools
    """Which of the three it sets, (bones, 3)."""
    strangers: list[str] = field(default_factory=list)
    """Bones that its source has and the armature lacks."""

    @classmethod
    def empty(cls, count: int) -> "Snapshot":
        return cls(np.tile(np.concatenate(REST), (count, 1)), np.zeros((count, 3), dtype=bool))


def as_pose(transforms: Floats) -> Pose:
    return Pose(*np.split(transforms, _SPLITS, axis=-1))


def from_bones(obj: bpy.types.Object, bones: list[Any]) -> Snapshot:
    """These bones as they are posed now."""
    members = BoneSet(obj, bones)
    snapshot = Snapshot.empty(len(channels.pose_bones(obj)))
    pose = members.pose_in(posing.read_channels(obj))
    snapshot.transforms[members.rows] = np.concatenate(pose, axis=1)
    snapshot.parts[members.rows] = True
    return snapshot


def from_action(obj: bpy.types.Object, action: Any, frame: float | None) -> Snapshot:
    """What an action or a pose asset keys on `frame`, by default its first."""
    clip = actions.find_clip(obj, action)
    at = np.array([(clip.key_range() or (0.0,))[0] if frame is None else frame])
    playing = clip.playing_curves()
    keyed = {path for path, _ in playing}
    bones = channels.pose_bones(obj)
    snapshot = Snapshot.empty(len(bones))
    for row, bone in enumerate(bones):
        parts = as_pose(snapshot.transforms[row])
        mode = _keyed_mode(bone, keyed)
        for column, prop in enumerate(("location", channels.rotation_property(mode), "scale")):
            if channels.data_path(bone, prop) in keyed:
                values = curves.sample_channel(playing, bone, prop, at)
                require_usable(bone, prop, at, values)
                parts[column][:] = (
                    modes.to_quaternion(values[0], mode) if column == 1 else values[0]
                )
                snapshot.parts[row, column] = True
    snapshot.strangers = actions.missing_bones(obj, clip)
    if not snapshot.parts.any():
        raise PosewrightError(
            f"'{clip.name}' poses no bone of '{obj.name}'. Choose an action made for this rig."
        )
    return snapshot


@contextlib.contextmanager
def opened(action: Any, library: str | os.PathLike[str] | None) -> Iterator[Any]:
    """The action of that name in the file `library`, which leaves no trace in the open file."""
    if library is None:
        yield action
        return
    data: Any = bpy.data
    with data.temp_data() as temporary:
        try:
            with temporary.libraries.load(os.fspath(library)) as (available, loaded):
                loaded.actions = [name for name in available.actions if name == action]
        except OSError as error:
            raise PosewrightError(f"'{library}' could not be read. Check its path.") from error
        if not loaded.actions:
            raise PosewrightError(f"'{library}' has no action '{action}'. Check the name.")
        yield loaded.actions[0]


def _keyed_mode(bone: Any, keyed: set[str]) -> str:
    """The bone's rotation mode, unless the action was made for a bone in another."""
    for mode in (bone.rotation_mode, "QUATERNION", euler.ORDERS[0], "AXIS_ANGLE"):
        if channels.data_path(bone, channels.rotation_property(mode)) in keyed:
            return mode
    return bone.rotation_mode


def find_stored(obj: bpy.types.Object, name: str | int) -> Any:
    stored = settings.stored(obj).blend.poses
    if name not in (range(len(stored)) if isinstance(name, int) else stored):
        known = ", ".join(f"'{pose.name}'" for pose in stored) or "none"
        raise PosewrightError(f"'{obj.name}' has no pose '{name}'. It has: {known}.")
    return stored[name]


def load(obj: bpy.types.Object, stored: Any) -> Snapshot:
    bones: list[Any] = channels.pose_bones(obj)
    snapshot, key = Snapshot.empty(len(bones)), str(stored.number)
    for row, bone in enumerate(bones):
        if entry := bone.posewright_blend.poses.get(key):
            snapshot.transforms[row], snapshot.parts[row] = entry.transform[:], entry.parts[:]
    return snapshot


def store(obj: bpy.types.Object, name: str, snapshot: Snapshot) -> str:
    """Keep a pose in the file, and return the name that it got."""
    mixer = settings.editable(obj).blend
    unique, count = name, 0
    while unique in mixer.poses:
        unique = f"{name}.{(count := count + 1):03}"
    stored = mixer.poses.add()
    mixer.last_number += 1
    stored.name, stored.number = unique, mixer.last_number
    mixer.active_pose = len(mixer.poses) - 1
    bones: list[Any] = channels.pose_bones(obj)
    for row in np.flatnonzero(snapshot.parts.any(axis=1)):
        entry = bones[row].posewright_blend.poses.add()
        entry.name = str(stored.number)
        entry.transform, entry.parts = snapshot.transforms[row], snapshot.parts[row].tolist()
    return unique


def remove(obj: bpy.types.Object, stored: Any) -> None:
    mixer, key, name = settings.editable(obj).blend, str(stored.number), stored.name
    try:
        mixer.poses.remove(mixer.poses.values().index(stored))
    except TypeError as error:
        raise PosewrightError(
            f"The pose '{name}' comes from a library. Remove it there."
        ) from error
    mixer.active_pose = min(mixer.active_pose, len(mixer.poses) - 1)
    bones: list[Any] = channels.pose_bones(obj)
    for bone in bones:
        if (index := bone.posewright_blend.poses.find(key)) >= 0:
            bone.posewright_blend.poses.remove(index)


def mirrored(obj: bpy.types.Object, snapshot: Snapshot) -> Snapshot:
    """The pose with left and right swapped. It goes by the rest pose, so bone rolls may be any."""
    bones = channels.pose_bones(obj)
    rows = {bone.name: row for row, bone in enumerate(bones)}
    other = np.array(symmetry.counterparts(list(rows)))
    rest = np.array([bone.bone.matrix_local for bone in bones], dtype=np.float64)
    sides = mirroring.Sides(
        rest,
        parents=np.array([rows[bone.parent.name] if bone.parent else -1 for bone in bones]),
        twins=other,
        reflection=symmetry.reflection(rest[:, :3, 3], other),
        has_local_location=np.array([bone.bone.use_local_location for bone in bones]),
    )
    pose = mirroring.mirror(as_pose(snapshot.transforms), sides)
    return Snapshot(np.concatenate(pose, axis=1), snapshot.parts[other], snapshot.strangers)
