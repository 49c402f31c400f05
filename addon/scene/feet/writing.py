"""Keying a correction, on a rig and on the objects that are its IK targets."""

import bpy

from ...core.arrays import Floats, Ints
from .. import actions, baking, channels, cycles
from ..motion import Changes, Motion
from .moving import Moved

_SAME_VALUE = 1e-4


def repeats(obj: bpy.types.Object) -> bool:
    """A channel that gets its first keys in such an action needs them over the whole cycle."""
    return cycles.repeats(actions.active_clip(obj))


def write(moved: Moved, motion: Motion, rows: Ints, *, overwrite: bool) -> str:
    """Key from the first of `rows` to the last. Returns the rig's action, or else a target's.

    The same keys have been tried on stand-ins, so no write fails after another was made.
    """
    span = slice(rows[0], rows[-1] + 1)
    every = moved.targets | ({motion.rig.obj: moved.changes} if moved.changes else {})
    frames = motion.frames[span]
    for obj, changes in every.items():
        clip = baking.bake(obj, frames, _rows(changes, span), "Locked", overwrite=overwrite)
        keyed = (c for c in clip.curves() if channels.split_path(c.data_path)[0] in changes.bones)
        cycles.repeat_with_the_rest(clip, (c for c in keyed if _closes(c, frames)), motion.frames)
    return clip.name


def _rows(changes: Changes, rows: slice) -> Changes:
    parts = (changes.rotations, changes.locations)
    return Changes(*({bone: track[rows] for bone, track in part.items()} for part in parts))


def _closes(curve: bpy.types.FCurve, frames: Floats) -> bool:
    return abs(curve.evaluate(frames[0]) - curve.evaluate(frames[-1])) < _SAME_VALUE
