"""The keys of an F-curve as arrays: reading, writing, sampling, and replacing a range."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from . import channels, versions

CurveKey = tuple[str, int]
"""A data path and an array index."""


def _enum_values(prop: str) -> dict[str, int]:
    definition: Any = bpy.types.Keyframe.bl_rna.properties[prop]
    return {item.identifier: item.value for item in definition.enum_items}


INTERPOLATION = _enum_values("interpolation")
HANDLE = _enum_values("handle_left_type")
KEY_TYPE = _enum_values("type")

SAME_FRAME = 0.01
"""Blender takes keys closer than this to be on one frame."""

_POINTS = ("co", "handle_left", "handle_right")
_NUMBERS = ("back", "amplitude", "period")
_AS_ADDED = {
    "handle_left_type": HANDLE["AUTO_CLAMPED"],
    "handle_right_type": HANDLE["AUTO_CLAMPED"],
    "interpolation": INTERPOLATION["BEZIER"],
    "type": KEY_TYPE["KEYFRAME"],
    **dict.fromkeys(("easing", *_NUMBERS), 0),
}
_PLAIN_INTERPOLATIONS = [INTERPOLATION[name] for name in ("CONSTANT", "LINEAR", "BEZIER")]


@dataclass
class Keys:
    """All that Blender stores of some keys, one row a key, under Blender's own names."""

    co: Floats
    handle_left: Floats
    handle_right: Floats
    handle_left_type: NDArray[np.int32]
    handle_right_type: NDArray[np.int32]
    interpolation: NDArray[np.int32]
    type: NDArray[np.int32]
    easing: NDArray[np.int32]
    back: Floats
    amplitude: Floats
    period: Floats

    @classmethod
    def at(
        cls,
        frames: Floats,
        values: Floats,
        interpolation: str = "LINEAR",
        key_type: str = "GENERATED",
    ) -> "Keys":
        """New keys with automatic handles."""
        co = np.stack([frames, values], axis=-1).astype(np.float64)
        count = len(co)
        return cls(
            co=co,
            handle_left=co.copy(),
            handle_right=co.copy(),
            handle_left_type=np.full(count, HANDLE["AUTO_CLAMPED"], np.int32),
            handle_right_type=np.full(count, HANDLE["AUTO_CLAMPED"], np.int32),
            interpolation=np.full(count, INTERPOLATION[interpolation], np.int32),
            type=np.full(count, KEY_TYPE[key_type], np.int32),
            easing=np.zeros(count, np.int32),
            back=np.zeros(count),
            amplitude=np.zeros(count),
            period=np.zeros(count),
        )

    @classmethod
    def joined(cls, parts: Sequence["Keys"]) -> "Keys":
        """The keys of all `parts`, in order of time."""
        keys = cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))
        return keys[np.argsort(keys.frames, kind="stable")]

    @property
    def frames(self) -> Floats:
        return self.co[:, 0]

    @property
    def values(self) -> Floats:
        return self.co[:, 1]

    def is_eased(self) -> NDArray[np.bool_]:
        """Which keys start a segment with an easing equation, such as Sine or Bounce."""
        return ~np.isin(self.interpolation, _PLAIN_INTERPOLATIONS)

    def __len__(self) -> int:
        return len(self.co)

    def __getitem__(self, rows: Any) -> "Keys":
        return Keys(*(getattr(self, field.name)[rows] for field in fields(self)))


def read_field(curve: bpy.types.FCurve, name: str) -> Any:
    """One field of `Keys` for every key of a curve."""
    points = curve.keyframe_points
    is_enum = name not in _POINTS + _NUMBERS
    shape = (len(points), 2) if name in _POINTS else (len(points),)
    buffer: Any = np.empty(shape, np.int32 if is_enum else np.float32)
    points.foreach_get(name, buffer.ravel())
    return buffer if is_enum else buffer.astype(np.float64)


def read_keys(curve: bpy.types.FCurve) -> Keys:
    return Keys(*(read_field(curve, field.name) for field in fields(Keys)))


def write_keys(curve: bpy.types.FCurve, keys: Keys) -> None:
    """Replace all of a curve's keys. Its modifiers, group and flags stay."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    # Each field costs a pass through Blender's property system, so skip what new keys have.
    skipped = {name for name, value in _AS_ADDED.items() if (getattr(keys, name) == value).all()}
    # Blender works out automatic handles, except on a lone key.
    if {"handle_left_type", "handle_right_type"} <= skipped and len(keys) > 1:
        skipped |= {"handle_left", "handle_right"}
    for field in fields(Keys):
        if field.name not in skipped:
            kind = np.float32 if field.name in _POINTS + _NUMBERS else np.int32
            buffer: Any = getattr(keys, field.name).astype(kind).ravel()
            points.foreach_set(field.name, buffer)
    curve.update()


def plays(curve: bpy.types.FCurve) -> bool:
    return not (curve.is_empty or versions.is_muted(curve))


def active_modifiers(curve: bpy.types.FCurve) -> list[bpy.types.FModifier]:
    return [modifier for modifier in curve.modifiers if not modifier.mute]


def sample(curve: bpy.types.FCurve, frames: Floats) -> Floats:
    """The curve's values. Frames that have a key, as all do in mocap, are read in bulk."""
    values = np.empty(len(frames))
    unkeyed = np.ones(len(frames), dtype=bool)
    count = len(curve.keyframe_points)
    if 0 < count < 20 * len(frames) and not active_modifiers(curve):
        co = read_field(curve, "co")
        if count == len(frames) and (co[:, 0] == frames).all():
            return co[:, 1]
        found = co[np.minimum(np.searchsorted(co[:, 0], frames), count - 1)]
        values, unkeyed = found[:, 1], found[:, 0] != frames
    values[unkeyed] = list(map(curve.evaluate, frames[unkeyed].tolist()))
    return values


def sample_channel(
    playing: Mapping[CurveKey, bpy.types.FCurve], owner: channels.Owner, prop: str, frames: Floats
) -> Floats:
    """A vector property (frames, size) as `playing` curves have it; elsewhere its present value."""
    path = channels.data_path(owner, prop)
    present = getattr(owner, prop)
    values = np.empty((len(frames), len(present)))
    for index, value in enumerate(present):
        curve = playing.get((path, index))
        values[:, index] = value if curve is None else sample(curve, frames)
    return values
