"""Replacing the keys in a range of a curve, while the curve outside it plays as before."""

import bpy
import numpy as np

from ..core.arrays import Floats
from . import curves
from .curves import HANDLE, INTERPOLATION, SAME_FRAME, Keys


def splice(curve: bpy.types.FCurve, keys: Keys, guards: Floats) -> None:
    """Put `keys` in place of all that `curve` has from their first frame to their last.

    `guards` are the frames just outside, where a key may be needed to keep the curve's shape.
    """
    first, last = keys.frames[0] - SAME_FRAME, keys.frames[-1] + SAME_FRAME
    frames = curves.read_field(curve, "co")[:, 0]
    if not len(guards) and not ((frames < first) | (frames > last)).any():
        curves.write_keys(curve, keys)
        return
    for guard in guards:
        cut(curve, guard, keeps_earlier=guard < first)
    guarded = curves.read_keys(curve)
    outside = guarded[(guarded.frames < first) | (guarded.frames > last)]
    outside.type[~np.isin(outside.frames, frames)] = curves.KEY_TYPE["GENERATED"]
    write_keeping_handles(curve, Keys.joined([outside, keys]), outside)


def cut(curve: bpy.types.FCurve, frame: float, *, keeps_earlier: bool) -> None:
    """Add a key at `frame` without changing the curve on the side that is kept."""
    if np.abs(curves.read_field(curve, "co")[:, 0] - frame).min() < SAME_FRAME:
        return
    keys = curves.read_keys(curve)
    after = int(np.searchsorted(keys.frames, frame))
    is_inside = 0 < after < len(keys)
    if is_inside and keys.interpolation[after - 1] == INTERPOLATION["BEZIER"]:
        # Blender divides a segment exactly if its handles are not automatic.
        free = keys[np.arange(len(keys))]
        free.handle_left_type[:] = free.handle_right_type[:] = HANDLE["FREE"]
        curves.write_keys(curve, free)
        curve.keyframe_points.insert(frame, curve.evaluate(frame))
        divided = curves.read_keys(curve)
        untouched = np.abs(np.arange(len(divided)) - after) > 1
        for side in ("handle_left_type", "handle_right_type"):
            types = np.insert(getattr(keys, side), after, HANDLE["FREE"])
            setattr(divided, side, np.where(untouched, types, HANDLE["FREE"]))
        write_keeping_handles(curve, divided, divided[np.arange(len(divided))])
        return
    frames = np.array([frame])
    if is_inside and keys.is_eased()[after - 1]:
        # An easing equation cannot be divided, so the kept side gets a key on each frame.
        end = keys.frames[after - 1 if keeps_earlier else after]
        step = -1.0 if keeps_earlier else 1.0
        frames = np.arange(frame, end - step * SAME_FRAME, step)
        keys.interpolation[after - 1] = INTERPOLATION["LINEAR"]
    added = Keys.at(frames, curves.sample(curve, frames))
    if is_inside:
        added.interpolation[:] = keys.interpolation[after - 1]
    elif after:
        keys.interpolation[-1] = INTERPOLATION["LINEAR"]
    write_keeping_handles(curve, Keys.joined([keys, added]), keys)


def write_keeping_handles(curve: bpy.types.FCurve, keys: Keys, kept: Keys) -> None:
    """Write `keys`, freeing those automatic handles of `kept` that new neighbours would move."""
    if not (kept.interpolation == INTERPOLATION["BEZIER"]).any():
        curves.write_keys(curve, keys)
        return
    rows = np.searchsorted(keys.frames, kept.frames)
    for moved_only in (True, True, False, False):
        curves.write_keys(curve, keys)
        moved = np.zeros(len(kept), dtype=bool)
        for side in ("handle_left", "handle_right"):
            written = curves.read_field(curve, side)[rows]
            moved |= ~np.isclose(written, getattr(kept, side), rtol=1e-6, atol=1e-7).all(axis=1)
        if not moved.any():
            return
        freed = rows[moved] if moved_only else rows
        keys.handle_left_type[freed] = keys.handle_right_type[freed] = HANDLE["FREE"]
