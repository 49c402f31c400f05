"""Keeping pinned bones in place while a pose is blended."""

import bpy
import numpy as np

from ...core.arrays import Floats
from ...scene import posing, sampling
from ...scene.blend.bones import PARTS, property_of
from ...scene.channels import TRANSFORM_PROPERTIES, pose_bones
from ..drag import PinHolder

_PLANTED = 0.002  # Of the rig's size: a pin that moves less from key to key is planted.
_HELD = 1e-3


class HeldPins:
    """The pins of a rig, and the places where they are to stay: at first, where they are now."""

    def __init__(self, rig: bpy.types.Object) -> None:
        self._rig, self._holder = rig, PinHolder(rig)
        self._places = self._holder.places()
        rest = [bone.bone for bone in pose_bones(rig)]
        ends = np.array([end for bone in rest for end in (bone.head_local, bone.tail_local)])
        self._size = float(np.ptp(ends, axis=0).max() * rig.matrix_world.median_scale)
        self._miss = 0.0

    def plant(self, frames: Floats) -> None:
        """A pin that is in one place on both `frames` stays there, even if it now has sunk."""
        if not self._holder:
            return
        present = posing.read_channels(self._rig)
        places = []
        for raw in _played(self._rig, frames):
            posing.write_channels(self._rig, raw)
            places.append(self._holder.places())
        posing.write_channels(self._rig, present)
        apart = np.linalg.norm(places[0][:, :3] - places[1][:, :3], axis=1)
        planted = apart < _PLANTED * self._size
        self._places[planted] = PinHolder.mix(places, (0.5, 0.5))[planted]

    def hold(self) -> None:
        self._miss = self._holder.hold(self._places)

    def notes(self) -> list[str]:
        if self._miss < _HELD * self._size:
            return []
        return [f"A pin is out of reach in this pose, by {self._miss:.3g}"]


def _played(rig: bpy.types.Object, frames: Floats) -> list[list[Floats]]:
    """The channels of the whole rig on each of `frames`."""
    bones = pose_bones(rig)
    wanted = [(row, property_of(bone, part)) for row, bone in enumerate(bones) for part in PARTS]
    sampled = sampling.sample_channels(
        rig, [(bones[row].name, prop) for row, prop in wanted], frames
    )
    poses = [posing.read_channels(rig) for _ in frames]
    for (row, prop), track in zip(wanted, sampled, strict=True):
        for raw, values in zip(poses, track, strict=True):
            raw[TRANSFORM_PROPERTIES.index(prop)][row] = values
    return poses
