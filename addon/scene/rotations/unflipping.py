"""Rewrite a track's keys so that its flips are gone and its keyed orientations stay."""

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.rotation.fitting import SAME_FRAME
from ...core.rotation.flips import Flip, corrections
from .. import channels, curves
from ..actions import Clip
from .tracks import Track, rotation_path

_DRIFT = 1e-5
_ROUNDS = 8


def can_undo(track: Track, flip: Flip) -> bool:
    """Mirroring keys would not mirror what modifiers add, and must not touch a muted curve."""
    if (flip.scale > 0.0).all():
        return True
    gains = any(
        "REPEAT_OFFSET" in (modifier.mode_before, modifier.mode_after)
        for modifier in track.modifiers()
        if isinstance(modifier, bpy.types.FModifierCycles)
    )
    return not (gains or track.modifiers_add_motion() or track.has_muted_curves)


def keys_inside(track: Track, flips: list[Flip]) -> Floats:
    """The keyed frames that show a flip half done, which no repair can keep."""
    return track.keys[_inside(track.keys, flips)]


def undo_flips(clip: Clip, track: Track, flips: list[Flip]) -> None:
    """Correct the keys in `clip`, which is the clip of `track` or a copy of it."""
    path, found = rotation_path(track.owner), []
    mirrors = np.any([flip.scale < 0.0 for flip in flips], axis=0)
    for index, value in enumerate(track.still):
        if index in track.curves:
            found.append(clip.ensure(path, index, None))
        elif mirrors[index] and (value != 0.0 or track.mode != "QUATERNION"):
            found.append(clip.ensure(path, index, channels.group_name(track.owner)))
            start = curves.Keys.at(track.keys[:1], np.array([value]), "BEZIER")
            curves.write_keys(found[-1], start)
    track = Track(track.owner, found, track.still)
    with track.keys_alone():
        poses = track.values_at(track.keys)
        for index, curve in track.curves.items():
            own = [flip for flip in flips if flip.channels[index]]
            if own:
                _correct_channel(curve, own, track.keys, poses[:, index])


def _correct_channel(
    curve: bpy.types.FCurve, flips: list[Flip], frames: Floats, values: Floats
) -> None:
    """`frames` are those on which any channel has a key, and `values` this one's there."""
    index = curve.array_index
    scale, offset = corrections(flips, index, frames, values)
    wanted = scale * values + offset
    if np.abs(wanted - values).max() < _DRIFT:
        return

    keys = curves.read_keys(curve)
    at = np.searchsorted(frames, keys.frames - 1e-4).clip(max=len(frames) - 1)
    for points in (keys.co, keys.handle_left, keys.handle_right):
        points[:, 1] = scale[at] * points[:, 1] + offset[at]
    _calm_handles(keys, flips)
    curves.write_keys(curve, keys)

    # Where only other channels have a key, this one must still give the same orientation.
    is_pose = ~_inside(frames, flips)
    for _ in range(_ROUNDS):
        drifted = is_pose & (np.abs(curves.sample(curve, frames) - wanted) > _DRIFT)
        if not drifted.any():
            return
        _add_keys(curve, frames[drifted], wanted[drifted])
    drifted = is_pose & ~np.isin(frames, curves.read_field(curve, "co")[:, 0])
    _add_keys(curve, frames[drifted], wanted[drifted])


def _calm_handles(keys: curves.Keys, flips: list[Flip]) -> None:
    """Handles that were aimed across a flip would now overshoot wildly: let Blender aim them."""
    ends = np.array([(flip.start, flip.end) for flip in flips])
    automatic = curves.HANDLE["AUTO_CLAMPED"]
    for handles, beside, step in (
        (keys.handle_right, ends[:, 0], 1),
        (keys.handle_left, ends[:, 1], -1),
    ):
        at = np.flatnonzero(np.isin(keys.frames, beside))
        rise = np.abs(keys.values[(at + step).clip(0, len(keys) - 1)] - keys.values[at])
        wild = at[np.abs(handles[at, 1] - keys.values[at]) > rise + _DRIFT]
        for kinds in (keys.handle_left_type, keys.handle_right_type):
            by_hand = np.isin(kinds[wild], (curves.HANDLE["FREE"], curves.HANDLE["ALIGNED"]))
            kinds[wild[by_hand]] = automatic


def _inside(frames: Floats, flips: list[Flip]) -> Bools:
    inside = np.zeros(len(frames), dtype=bool)
    for flip in flips:
        first, last = np.searchsorted(frames, (flip.start + SAME_FRAME, flip.end - SAME_FRAME))
        inside[first:last] = True
    return inside


def _add_keys(curve: bpy.types.FCurve, frames: Floats, values: Floats) -> None:
    keys, added = curves.read_keys(curve), curves.Keys.at(frames, values)
    added.interpolation = keys.interpolation[(np.searchsorted(keys.frames, frames) - 1).clip(0)]
    curves.write_keys(curve, curves.Keys.joined([keys, added]))
