"""Pins, and the point of each bone that is dragged and pinned. Quick enough for draw code."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import transforms
from ...core.arrays import Floats
from ...core.rotation import quaternion
from .. import channels, settings
from ..chains import orientations
from ..sampling import Place, world_matrix
from .body import Body


@dataclass(frozen=True, eq=False)
class Hold:
    """A bone whose position, rotation or both are to be put somewhere."""

    bone: str
    point: Floats
    """The point whose position counts, in the bone's space."""
    position: bool
    rotation: bool

    def matrix(self, obj: Any) -> Floats:
        """The bone's axes at that point, in the world, as Blender last evaluated them."""
        matrix = world_matrix(Place(obj, self.bone))
        matrix[:3, 3] = transforms.apply(matrix, self.point)
        return matrix


def pins_of(obj: Any) -> list[Hold]:
    settings.stored(obj)
    return [
        Hold(bone.name, handle(obj, bone.name), kind != "ROTATION", kind != "POSITION")
        for bone in obj.pose.bones
        if (kind := bone.posewright_pin) != "NONE"
    ]


def handle(obj: Any, name: str) -> Floats:
    """The bone's handle, in its own space."""
    bone: Any = channels.pose_bone(obj, name)
    if bone.posewright_handle != "AUTO":
        return np.array([0.0, bone.bone.length * (bone.posewright_handle == "TAIL"), 0.0])
    rest = np.empty(3 * len(obj.data.bones), dtype=np.float32)
    obj.data.bones.foreach_get("tail_local", rest)
    known = _known_handles(obj.session_uid, tuple(obj.data.bones.keys()), rest.tobytes())
    if name not in known:
        known[name] = Body(obj).handle(name)
    return known[name]


def grip(obj: Any, name: str) -> Hold:
    """Where a drag takes the bone: with the foot pinned, the shin is taken by the knee."""
    pins = [pin for pin in pins_of(obj) if pin.position and pin.bone != name]
    held = Hold(name, handle(obj, name), True, False)
    matrix = held.matrix(obj)
    reach = np.linalg.norm(matrix[:3, :3] @ held.point)
    if any(np.linalg.norm(pin.matrix(obj)[:3, 3] - matrix[:3, 3]) < 0.01 * reach for pin in pins):
        return Hold(name, np.zeros(3), True, False)
    return held


def misses(obj: Any, holds: list[Hold], positions: Floats, rotations: Floats) -> Floats:
    """The distance and the angle in degrees by which each hold is off, (2, holds)."""
    matrices = np.array([hold.matrix(obj) for hold in holds])
    distances = np.linalg.norm(matrices[:, :3, 3] - positions, axis=1)
    angles = np.degrees(quaternion.angle_between(orientations(matrices), rotations))
    counts = np.array([(hold.position, hold.rotation) for hold in holds]).T
    return np.where(counts, [distances, angles], 0.0)


@functools.lru_cache(maxsize=8)
def _known_handles(*armature: object) -> dict[str, Floats]:
    """Handles found so far on one armature, for as long as its bones stay as they are."""
    return {}
