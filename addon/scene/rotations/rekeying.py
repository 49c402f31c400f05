"""Work out a track's keys for another rotation mode, then put them in place of its curves."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.rotation import euler, fitting, modes, quaternion
from .. import channels, curves, versions
from ..actions import Clip
from . import modifiers
from .tracks import Obstacle, Track, rotation_path

_SUBFRAME_TURN = np.radians(2.0)
_SUBFRAME_HEADROOM = 0.8  # For what lies between the checks.
_QUARTER_TURN = 0.5 * np.pi


@dataclasses.dataclass(frozen=True)
class Rekeying:
    """The curves of a rotation in a new mode."""

    keys: fitting.FittedKeys
    error: float
    """The most, in radians, by which it may miss at a time that is played."""
    added: int
    """How many frames have a key now and had none."""
    key_types: Any
    modifiers: list[modifiers.Modifier]
    group: str | None
    locked: list[bool]
    muted: bool
    hidden: bool
    note: str
    """What was done about modifiers or extrapolation, if the user should know."""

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
                modifiers.add(curve, settings)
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


def means_the_same(tracks: list[Track], mode: str) -> bool:
    """Whether the curves can stay: both modes are Euler, and agree on the axes that are used."""
    orders = {mode, *(track.mode for track in tracks)}
    if not orders <= set(euler.ORDERS):
        return False
    used = {axis for track in tracks for axis in track.turning_axes}
    return len({tuple(axis for axis in order if axis in used) for order in orders}) == 1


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
    pattern = modifiers.pattern_of(track)
    baked = pattern is None
    if pattern is None:
        if bake_range is None:
            raise Obstacle(
                "its curves have modifiers or extrapolation that another mode cannot repeat. "
                "Convert with baking to key their motion over the scene's range"
            )
        ends = min(bake_range[0], track.keys[0]), max(bake_range[1], track.keys[-1])
        keys = np.union1d(track.keys, ends)
        pattern = modifiers.Pattern(keys, np.full(len(keys), fitting.BEZIER), [])

    frames, headroom = track.frames(*pattern.keys[[0, -1]]), 1.0
    if retimed or pattern.leaves_whole_frames():
        frames, headroom = _with_subframes(track, frames), _SUBFRAME_HEADROOM
    with contextlib.nullcontext() if baked else track.keys_alone():
        fitted = fitting.fit_keys(
            track.rotations_at,
            pattern.keys,
            mode,
            headroom * tolerance,
            frames=_with_fast_spins(track, frames),
            interpolation=pattern.interpolation,
            near=modes.rest_values(mode),
        )
    count = fitted.values.shape[1]
    return Rekeying(
        keys=fitted,
        error=fitted.error / headroom,
        added=int(fitted.added.sum()) + len(pattern.keys) - len(track.keys),
        key_types=_key_types(track, fitted.frames),
        modifiers=[modifiers.for_keys(settings, fitted, mode) for settings in pattern.modifiers],
        group=next((curve.group.name for curve in old if curve.group), None),
        locked=_locks(track, count),
        muted=all(curve.mute for curve in old),
        hidden=all(curve.hide for curve in old),
        note=_note(track, pattern.keys, baked),
    )


def _note(track: Track, keys: Floats, baked: bool) -> str:
    span = f"from frame {keys[0]:g} to {keys[-1]:g}"
    if baked:
        return f"was baked {span}, and holds still outside that range"
    if keys[-1] > track.keys[-1] + fitting.SAME_FRAME:
        return f"spins for ever, and now repeats the whole turns {span}"
    return ""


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
