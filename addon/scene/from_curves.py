"""Transforms read straight from the active action, which is far quicker than evaluating."""

from collections.abc import Sequence

import bpy
import numpy as np

from ..core import transforms
from ..core.arrays import Floats
from ..core.rotation import modes
from . import actions, channels, curves

_DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
    "delta_scale": (1, 1, 1),
}


def playing_curves(obj: bpy.types.Object) -> dict[curves.CurveKey, bpy.types.FCurve]:
    clip = actions.active_clip(obj)
    return clip.playing_curves() if clip else {}


def is_plain_object(obj: bpy.types.Object) -> bool:
    """Whether curves alone place an object and its parents."""
    if obj.constraints or obj.rigid_body or actions.is_layered(obj):
        return False
    special = {"rotation_mode", *_DELTAS}
    if any(path in special for path, _ in playing_curves(obj)):
        return False
    if actions.driven_paths(obj) & {*special, *channels.TRANSFORM_PROPERTIES}:
        return False
    if any(tuple(getattr(obj, name)) != neutral for name, neutral in _DELTAS.items()):
        return False
    parent = obj.parent
    return parent is None or (
        obj.parent_type == "OBJECT" and parent.type != "CURVE" and is_plain_object(parent)
    )


def object_matrices(obj: bpy.types.Object, frames: Floats) -> Floats:
    """The world matrices (frames, 4, 4) of a plain object."""
    matrices = transforms.compose(*_transform(playing_curves(obj), obj, frames))
    if obj.parent is None:
        return matrices
    inverse = np.array(obj.matrix_parent_inverse, dtype=np.float64)
    return object_matrices(obj.parent, frames) @ inverse @ matrices


def _transform(
    playing: dict[curves.CurveKey, bpy.types.FCurve], owner: channels.Owner, frames: Floats
) -> tuple[Floats, Floats, Floats]:
    location, rotation, scale = (
        curves.sample_channel(playing, owner, prop, frames)
        for prop in ("location", channels.rotation_property(owner.rotation_mode), "scale")
    )
    with np.errstate(invalid="ignore"):
        return location, modes.to_quaternion(rotation, owner.rotation_mode), scale


def bone_channels(
    obj: bpy.types.Object, bones: Sequence[str], frames: Floats
) -> tuple[Floats, Floats, Floats]:
    """Locations, quaternions and scales, each (frames, bones, ...)."""
    playing = playing_curves(obj)
    values = [np.empty((len(bones), len(frames), size)) for size in (3, 4, 3)]
    for row, name in enumerate(bones):
        sampled = _transform(playing, channels.pose_bone(obj, name), frames)
        for array, track in zip(values, sampled, strict=True):
            array[row] = track
    locations, rotations, scales = (array.swapaxes(0, 1) for array in values)
    return locations, rotations, scales
