"""Work out a track's keys for another rotation mode, then put them in place of its curves."""

import contextlib
import dataclasses
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.rotation import euler, fitting, modes, quaternion
from .. import channels, curves, versions
from ..actions import Clip
from .dependents import Obstacle
from .tracks import Track, rotation_path

_SUBFRAME_TURN = np.radians(2.0)
_SUBFRAME_HEADROOM = 0.8  # For what lies between the checks.
_QUARTER_TURN = 0.5 * np.pi

Modifier = dict[str, Any]
_MODIFIER_STATE = {"rna_type", "is_valid", "active", "show_expanded", "name"}


@dataclasses.dataclass(frozen=True)
class Rekeying:
    """The curves of a rotation in a new mode."""

    keys: fitting.FittedKeys
    key_types: Any
    modifiers: list[Modifier]
    group: str | None
    locked: list[bool]
    muted: bool
    hidden: bool
    baked: bool
    """Whether the keys stand in for modifiers or extrapolation."""

    def write(self, clip: Clip, owner: channels.Owner, mode: str) -> None:
        """Replace the owner's rotation curves. Its mode must still be the old one."""
        path = rotation_path(owner, mode)
        count = self.keys.values.shape[1]
        # The new curves come first, so that their group is never empty.
        written = [clip.ensure(path, index, self.group) for index in range(count)]
        for index, curve in enumerate(written):
            for modifier in list(curve.modifiers):
                curve.modifiers.remove(modifier)
            curves.write_keys(curve, self._channel_keys(index))
            for settings in self.modifiers:
                _add_modifier(curve, settings)
            curve.extrapolation = "CONSTANT"
            curve.lock, curve.mute, curve.hide = self.locked[index], self.muted, self.hidden
            curve.color_mode = "AUTO_RGB" if count == 3 else "AUTO_YRGB"
        if rotation_path(owner) != path:
            for index in range(4):
                if old := clip.find(rotation_path(owner), index):
                    clip.remove(old)

    def _channel_keys(self, index: int) -> curves.Keys:
        keys = curves.Keys.at(self.keys.frames, self.keys.values[:, index])
        keys.interpolation, keys.type = self.keys.interpolation.astype(np.int32), self.key_types
        if (keys.interpolation[:-1] == fitting.BEZIER).any():
            keys.handle_left, keys.handle_right = self.keys.handles(index)
            kinds = np.where(self.keys.smooth, curves.HANDLE["ALIGNED"], curves.HANDLE["FREE"])
            keys.handle_left_type = keys.handle_right_type = kinds.astype(np.int32)
        return keys


def means_the_same(track: Track, mode: str) -> bool:
    """Whether the curves can stay: both modes are Euler, and agree on the axes that are used."""
    if track.mode not in euler.ORDERS or mode not in euler.ORDERS:
        return False
    start = track.values_at(track.keys[:1])[0]
    used = {"XYZ"[i] for i in range(3) if abs(start[i]) > 1e-7 or not track.is_flat(i)}
    return [axis for axis in track.mode if axis in used] == [axis for axis in mode if axis in used]


def rekey(
    track: Track,
    mode: str,
    tolerance: float,
    *,
    retimed: bool,
    bake_range: tuple[float, float] | None,
) -> Rekeying:
    """Fit the track in `mode`. Motion that keys cannot repeat is baked over `bake_range`."""
    old = list(track.curves.values())
    if len({versions.is_muted(curve) for curve in old}) > 1:
        raise Obstacle("some of its rotation curves are muted. Unmute or delete them first")
    modifiers = _shared_modifiers(track)
    keys, interpolation = track.keys, track.interpolation
    if modifiers is None:
        if bake_range is None:
            raise Obstacle(
                "its curves have modifiers or extrapolation that another mode cannot repeat. "
                "Convert with baking to key their motion over the scene's range"
            )
        keys = np.union1d(keys, [min(bake_range[0], keys[0]), max(bake_range[1], keys[-1])])
        interpolation = np.full(len(keys), fitting.BEZIER)

    frames = track.frames(keys[0], keys[-1])
    if retimed or _leaves_whole_frames(keys, modifiers or []):
        frames, tolerance = _with_subframes(track, frames), _SUBFRAME_HEADROOM * tolerance
    with contextlib.nullcontext() if modifiers is None else track.keys_alone():
        fitted = fitting.fit_keys(
            track.rotations_at,
            keys,
            mode,
            tolerance,
            frames=_with_fast_spins(track, frames),
            interpolation=interpolation,
            near=modes.rest_values(mode),
        )
    count = fitted.values.shape[1]
    return Rekeying(
        keys=fitted,
        key_types=_key_types(track, fitted.frames),
        modifiers=[_fit_cycles(settings, fitted, mode) for settings in modifiers or []],
        group=next((curve.group.name for curve in old if curve.group), None),
        locked=_locks(track, count),
        muted=all(curve.mute for curve in old),
        hidden=all(curve.hide for curve in old),
        baked=modifiers is None,
    )


def _with_subframes(track: Track, frames: Floats) -> Floats:
    """Add times between frames, for a clip that may be played at any time at all."""
    rotations = track.rotations_at(frames)
    turns = quaternion.angle_between(rotations[:-1], rotations[1:])
    return fitting.subdivide(frames, np.ceil(turns / _SUBFRAME_TURN).clip(4))[0]


def _with_fast_spins(track: Track, frames: Floats) -> Floats:
    """Add times between frames where a spin is so fast that the short way would be backwards."""
    if track.mode == "QUATERNION":
        return frames
    values = track.values_at(frames)
    angles = values if track.mode in euler.ORDERS else values[:, :1]
    steps = np.abs(np.diff(angles, axis=0)).max(axis=1, initial=0.0)
    fast = (steps > np.pi - 1e-3) & track.moving(frames[:-1])
    if not fast.any():
        return frames
    for flip in track.flips():
        fast &= (frames[:-1] < flip.start) | (frames[1:] > flip.end)
    return fitting.subdivide(frames, np.where(fast, np.ceil(steps / _QUARTER_TURN), 1))[0]


def _key_types(track: Track, frames: Floats) -> Any:
    """Each key keeps the type that a channel gave it, a special one first. New keys are marked."""
    generated, plain = curves.KEY_TYPE["GENERATED"], curves.KEY_TYPE["KEYFRAME"]
    types = np.full(len(frames), generated, dtype=np.int32)
    for index, curve in track.curves.items():
        at = np.searchsorted(frames, track.channels[index][0] - 1e-4).clip(max=len(frames) - 1)
        given = curves.read_field(curve, "type")
        wins = (types[at] == generated) | ((types[at] == plain) & (given != generated))
        types[at[wins]] = given[wins]
    return types


def _locks(track: Track, count: int) -> list[bool]:
    """X, Y and Z are the last three channels in every mode. A fourth is locked if they all are."""
    size = len(track.still)
    every = all(curve.lock for curve in track.curves.values())
    axes = [track.curves[i].lock if i in track.curves else every for i in range(size - 3, size)]
    return [every, *axes][-count:]


def _shared_modifiers(track: Track) -> list[Modifier] | None:
    """The modifiers that do the same to the rotation in any mode, or None if others are at work.

    Those are the ones that only change time, and do so alike on all channels that move.
    """
    if track.modifiers_add_motion() or not all(c.keyframe_points for c in track.curves.values()):
        return None
    if not any(c.modifiers or c.extrapolation != "CONSTANT" for c in track.curves.values()):
        return []
    moving = [index for index in track.curves if not track.is_flat(index)] or list(track.curves)
    stacks = [list(map(_settings, curves.active_modifiers(track.curves[i]))) for i in moving]
    if any(stack != stacks[0] for stack in stacks):
        return None
    cycles = next((settings for settings in stacks[0] if settings["type"] == "CYCLES"), None)
    sides = {cycles["mode_before"], cycles["mode_after"]} if cycles else {"NONE"}
    if "NONE" in sides and any(track.extrapolates(index) for index in moving):
        return None
    if cycles:
        ends = np.array([np.array(track.channels[index])[:, [0, -1]] for index in moving])
        if np.abs(ends[:, 0] - track.keys[[0, -1]]).max() > fitting.SAME_FRAME:
            return None
        gains = ends[:, 1, 1] - ends[:, 1, 0]
        gains = euler.wrap(gains) if track.mode in euler.ORDERS else gains
        if "REPEAT_OFFSET" in sides and np.abs(gains).max() > 1e-5:
            return None
    return stacks[0]


def _fit_cycles(settings: Modifier, keys: fitting.FittedKeys, mode: str) -> Modifier:
    """An offset of whole turns only means nothing to Euler angles. Elsewhere, just repeat."""
    gains = keys.values[-1] - keys.values[0]
    gains = euler.wrap(gains) if mode in euler.ORDERS else gains
    if np.abs(gains).max() < 1e-5:
        return settings
    return {
        prop: "REPEAT" if value == "REPEAT_OFFSET" else value for prop, value in settings.items()
    }


def _leaves_whole_frames(keys: Floats, modifiers: list[Modifier]) -> bool:
    """Whether modifiers make whole frames show the keys' motion from between frames."""
    periods = []
    for settings in modifiers:
        if settings["type"] == "CYCLES":
            periods += [keys[0], keys[-1]]
        else:
            periods += [settings["frame_step"], settings["frame_offset"]]
    return any(abs(period - round(period)) > 1e-3 for period in periods)


def _settings(modifier: bpy.types.FModifier) -> Modifier:
    names = [prop.identifier for prop in modifier.bl_rna.properties]
    return {name: getattr(modifier, name) for name in names if name not in _MODIFIER_STATE}


def _add_modifier(curve: bpy.types.FCurve, settings: Modifier) -> None:
    modifier = curve.modifiers.new(settings["type"])
    # Twice, because the ends of a range and its blends limit each other.
    for prop, value in 2 * list(settings.items()):
        if prop != "type":
            setattr(modifier, prop, value)
