"""The rotation curves of one bone or object in one clip, taken together."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.rotation import fitting, gimbal, modes
from ...core.rotation.flips import Channel, Flip, find_flips
from ...errors import PosewrightError
from .. import capacity, channels, curves, timing
from ..actions import Clip

CurveIndex = dict[str, list[bpy.types.FCurve]]

_TIME_MODIFIERS = {"CYCLES", "STEPPED"}


class Obstacle(Exception):
    """Why a rotation mode cannot change without changing playback, and what to do about it."""


def index_curves(clip: Clip) -> CurveIndex:
    """A clip's curves by data path. Empty ones do nothing, and are left out."""
    index = defaultdict(list)
    for curve in clip.curves():
        if not curve.is_empty:
            index[curve.data_path].append(curve)
    return dict(index)


def rotation_path(owner: channels.Owner, mode: str | None = None) -> str:
    """The data path of the channel that counts in `mode`, by default in the owner's own."""
    return channels.data_path(owner, channels.rotation_property(mode or owner.rotation_mode))


def present_values(owner: channels.Owner) -> Floats:
    prop = channels.rotation_property(owner.rotation_mode)
    return np.array(getattr(owner, prop), dtype=np.float64)


def owners_of(obj: bpy.types.Object, bones: list[str] | None) -> list[channels.Owner]:
    """The bones asked for, or else the object and all its bones."""
    if bones is None:
        return [obj, *channels.pose_bones(obj)]
    return list(channels.choose_bones(obj, bones))


def bone_name(owner: channels.Owner) -> str | None:
    return owner.name if isinstance(owner, bpy.types.PoseBone) else None


def scene_range(obj: Any) -> tuple[float, float]:
    scene = timing.scene_of(obj)
    return scene.frame_start, scene.frame_end


def playing_track(owner: channels.Owner, index: CurveIndex) -> "Track | None":
    """The owner's rotation as a clip plays it, if the clip animates it."""
    found = index.get(rotation_path(owner), [])
    playing = list(filter(curves.plays, found))
    if not playing:
        return None
    track = Track(owner, playing, present_values(owner))
    track.has_muted_curves = len(playing) < len(found)
    return track


class Track:
    """A rotation over time. Channels without a curve keep their `still` value."""

    def __init__(self, owner: channels.Owner, found: list[bpy.types.FCurve], still: Floats) -> None:
        self.owner = owner
        self.mode: str = owner.rotation_mode
        self.still = still
        self.has_muted_curves = False
        self.curves = {c.array_index: c for c in found if c.array_index < len(still)}
        self.channels: list[Channel] = [(np.empty(0), np.empty(0))] * len(still)
        for index, curve in self.curves.items():
            frames, values = self._checked(curves.read_field(curve, "co")).T
            self.channels[index] = (frames, values)

    @cached_property
    def keys(self) -> Floats:
        """The frames on which any channel has a key."""
        keyed = [frames for frames, _ in self.channels if len(frames)]
        keyed += [np.array(c.range()) for c in self.curves.values() if not c.keyframe_points]
        if any(not np.array_equal(frames, keyed[0]) for frames in keyed[1:]):
            keyed = [np.unique(np.concatenate(keyed))]
        return keyed[0][np.diff(keyed[0], append=np.inf) > fitting.SAME_FRAME]

    @cached_property
    def interpolation(self) -> Ints:
        """For the segment after each of `keys`: the smoothest kind that any channel uses."""
        keyed = [index for index, (frames, _) in enumerate(self.channels) if len(frames)]
        kinds = np.array([self._interpolation_of(index) for index in keyed])
        if len(keyed) < len(self.curves) or self.modifiers_add_motion():
            return np.full(len(self.keys), fitting.BEZIER)
        result = kinds.max(axis=0)
        result[(result < 0) | (result > fitting.BEZIER)] = fitting.BEZIER
        # One channel may step while the others only hold.
        mixed = np.flatnonzero(((kinds == fitting.CONSTANT).any(axis=0) & (result > 0))[:-1])
        if len(mixed):
            inside = self.keys[mixed] + np.outer((0.0, 0.3, 0.7), np.diff(self.keys)[mixed])
            values = self.values_at(inside.ravel()).reshape(3, len(mixed), -1)
            result[mixed[np.ptp(values, axis=0).max(axis=1) < 1e-7]] = fitting.CONSTANT
        return result

    def _interpolation_of(self, index: int) -> Ints:
        """One channel's kind after each of `keys`; -1 where it has not begun or is over."""
        frames = self.channels[index][0]
        kinds = curves.read_field(self.curves[index], "interpolation")
        if len(frames) == len(self.keys):
            return kinds
        at = np.searchsorted(frames, self.keys + fitting.SAME_FRAME) - 1
        outside = (at < 0) | ((at == len(frames) - 1) & (frames[-1] < self.keys[-1]))
        runs_on = self.curves[index].extrapolation != "CONSTANT" or self.curves[index].modifiers
        return np.where(outside, fitting.BEZIER if runs_on else -1, kinds[at])

    @cached_property
    def turning_axes(self) -> set[str]:
        """The axes about which the rotation ever leaves its rest."""
        away = np.abs(self.values_at(self.keys[:1])[0] - modes.rest_values(self.mode)) > 1e-7
        used = [is_away or not self.is_flat(index) for index, is_away in enumerate(away)]
        if self.mode == "AXIS_ANGLE":
            return set("XYZ" if any(used) else "")
        return {axis for axis, is_used in zip("XYZ", used[-3:], strict=True) if is_used}

    def moving(self, frames: Floats) -> Bools:
        """Whether the rotation is interpolated, and not held, just after each of `frames`."""
        at = np.searchsorted(self.keys, frames + fitting.SAME_FRAME) - 1
        return self.interpolation[at.clip(0)] != fitting.CONSTANT

    def frames(self, first: float, last: float) -> Floats:
        """Both ends, and every whole frame and key between them."""
        capacity.check_size(self.owner.name, int(last - first) + 1)
        ends = np.unique([first, last])
        return fitting.merge_frames(
            fitting.merge_frames(ends, self.keys), fitting.whole_frames(first, last)
        )

    def values_at(self, frames: Floats) -> Floats:
        values = np.tile(self.still, (len(frames), 1))
        for index, curve in self.curves.items():
            values[:, index] = curves.sample(curve, frames)
        return self._checked(values)

    def _checked(self, values: Floats) -> Floats:
        if not np.isfinite(values).all():
            raise PosewrightError(
                f"The rotation of '{self.owner.name}' has a key that is not a number. "
                "Delete that key in the Graph Editor."
            )
        return values

    def rotations_at(self, frames: Floats) -> Floats:
        return modes.to_quaternion(self.values_at(frames), self.mode)

    def span(self) -> tuple[float, float]:
        """The frames that show all the motion: its keys, and the scene's if it never settles."""
        first, last = self.keys[[0, -1]]
        if self.modifiers_add_motion() or any(map(self.extrapolates, self.curves)):
            start, end = scene_range(self.owner.id_data)
            return min(first, start), max(last, end)
        return first, last

    def assess(self, first: float, last: float) -> gimbal.Assessment:
        frames = self.frames(first, last)
        return gimbal.assess(frames, self.values_at(frames), self.mode, self.moving(frames[:-1]))

    def flips(self) -> list[Flip]:
        with self.keys_alone():
            return find_flips(self.channels, self.values_at, self.mode)

    def modifiers(self) -> list[bpy.types.FModifier]:
        return [m for curve in self.curves.values() for m in curves.active_modifiers(curve)]

    def modifiers_add_motion(self) -> bool:
        """Whether a modifier changes values, as Noise does, and not just the time."""
        return any(modifier.type not in _TIME_MODIFIERS for modifier in self.modifiers())

    def extrapolates(self, index: int) -> bool:
        """Whether a channel's keys set it moving for ever, modifiers aside."""
        curve, values = self.curves[index], self.channels[index][1]
        if curve.extrapolation == "CONSTANT" or len(values) < 2:
            return False
        far = [curve.evaluate(frame) for frame in (self.keys[0] - 100, self.keys[-1] + 100)]
        return not np.allclose(far, values[[0, -1]], rtol=0.0, atol=1e-6)

    def is_flat(self, index: int) -> bool:
        """Whether a channel has one value at all times."""
        curve, values = self.curves.get(index), self.channels[index][1]
        if curve is None:
            return True
        changes = any(m.type not in _TIME_MODIFIERS for m in curves.active_modifiers(curve))
        if changes or len(values) == 0 or np.ptp(values) > 1e-7:
            return False
        handles = [curves.read_field(curve, side)[:, 1] for side in ("handle_left", "handle_right")]
        return bool(np.abs(np.array(handles) - values[0]).max() < 1e-6)

    @contextlib.contextmanager
    def keys_alone(self) -> Iterator[None]:
        """Sample without modifiers. Cycles stay on: muting them would move the end handles."""
        muted = [modifier for modifier in self.modifiers() if modifier.type != "CYCLES"]
        for modifier in muted:
            modifier.mute = True
        try:
            yield
        finally:
            for modifier in muted:
                modifier.mute = False
