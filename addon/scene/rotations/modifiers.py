"""Carry a rotation's cycles, steps and endless spins over to curves of another mode."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Floats, Ints
from ...core.rotation import euler, fitting
from .. import curves
from .tracks import Track

Modifier = dict[str, Any]
"""The settings of a curve modifier."""

_MODIFIER_STATE = {"rna_type", "is_valid", "active", "show_expanded", "name"}
_FOR_EVER: Modifier = {"type": "CYCLES", "mode_before": "REPEAT", "mode_after": "REPEAT"}
_MOST_CYCLES = 36
_LONGEST_TURN = 100_000  # Frames.


class Pattern(NamedTuple):
    """Frames to key, and the modifiers that make all of a motion from them."""

    keys: Floats
    interpolation: Ints
    modifiers: list[Modifier]

    def leaves_whole_frames(self) -> bool:
        """Whether the modifiers make whole frames show the keys' motion from between frames."""
        periods = []
        for settings in self.modifiers:
            if settings["type"] == "CYCLES":
                periods += [self.keys[0], self.keys[-1]]
            else:
                periods += [settings["frame_step"], settings["frame_offset"]]
        return any(abs(period - round(period)) > 1e-3 for period in periods)


def pattern_of(track: Track) -> Pattern | None:
    """How to key a track in any mode; None if keys and modifiers cannot repeat its motion.

    Modifiers carry over if they only change time, and do so alike on all channels that move.
    """
    if track.modifiers_add_motion() or not all(c.keyframe_points for c in track.curves.values()):
        return None
    if not any(c.modifiers or c.extrapolation != "CONSTANT" for c in track.curves.values()):
        return Pattern(track.keys, track.interpolation, [])
    moving = [index for index in track.curves if not track.is_flat(index)] or list(track.curves)
    stack, *others = ([*map(_settings, curves.active_modifiers(track.curves[i]))] for i in moving)
    if any(other != stack for other in others):
        return None
    pattern = Pattern(track.keys, track.interpolation, stack)
    cycles = next((settings for settings in stack if settings["type"] == "CYCLES"), None)
    sides = {cycles["mode_before"], cycles["mode_after"]} if cycles else {"NONE"}
    if "NONE" in sides and any(map(track.extrapolates, moving)):
        return None if stack or len(moving) > 1 else _steady_spin(track, moving[0])
    if cycles is None:
        return pattern
    frames, values = np.stack([np.array(track.channels[i])[:, [0, -1]] for i in moving], axis=1)
    if np.abs(frames - track.keys[[0, -1]]).max() > fitting.SAME_FRAME:
        return None
    gains = values[:, 1] - values[:, 0]
    if "REPEAT_OFFSET" not in sides or _comes_round(gains, track.mode):
        return pattern
    is_limited = cycles["cycles_before"] or cycles["cycles_after"] or cycles["use_restricted_range"]
    return None if is_limited or len(sides) > 1 else _unrolled(pattern, gains, track.mode)


def _comes_round(gains: Floats, mode: str) -> bool:
    """Whether adding `gains` to a rotation's channels leaves it as it is."""
    return bool(np.abs(euler.wrap(gains) if mode in euler.ORDERS else gains).max() < 1e-5)


def _steady_spin(track: Track, index: int) -> Pattern | None:
    """An angle that grows at one speed for ever, like a wheel's, is a cycle of whole turns."""
    first, last = track.keys[[0, -1]]
    frames = np.concatenate([[first - 100.0], track.frames(first, last), [last + 100.0]])
    angles = track.values_at(frames)[:, index]
    speed = (angles[-1] - angles[0]) / (frames[-1] - frames[0])
    is_steady = np.allclose(angles, angles[0] + speed * (frames - frames[0]), atol=1e-5)
    if track.mode not in euler.ORDERS or not is_steady or abs(speed) * _LONGEST_TURN < euler.TURN:
        return None
    period = euler.TURN / abs(speed)
    end = first + period * np.ceil((last - first - 1e-3) / period)
    keys = np.append(track.keys[track.keys < end - fitting.SAME_FRAME], np.float32(end))
    return Pattern(keys, np.full(len(keys), fitting.LINEAR), [_FOR_EVER])


def _unrolled(pattern: Pattern, gains: Floats, mode: str) -> Pattern | None:
    """Cycles that each gain part of a turn, as one cycle of as many as make whole turns."""
    count = next((n for n in range(_MOST_CYCLES) if _comes_round((n + 1) * gains, mode)), None)
    if count is None:
        return None
    keys, kinds = pattern.keys, pattern.interpolation
    later = keys[1:] + (keys[-1] - keys[0]) * np.arange(1, count + 1)[:, None]
    kinds = np.append(np.tile(kinds[:-1], count + 1), kinds[-1])
    return Pattern(np.append(keys, later.astype(np.float32)), kinds, pattern.modifiers)


def for_keys(settings: Modifier, keys: fitting.FittedKeys, mode: str) -> Modifier:
    """An offset of whole turns only means nothing to Euler angles. Elsewhere, just repeat."""
    if _comes_round(keys.values[-1] - keys.values[0], mode):
        return settings
    return {
        prop: "REPEAT" if value == "REPEAT_OFFSET" else value for prop, value in settings.items()
    }


def add(curve: bpy.types.FCurve, settings: Modifier) -> None:
    modifier = curve.modifiers.new(settings["type"])
    # Twice, because the ends of a range and its blends limit each other.
    for prop, value in 2 * list(settings.items()):
        if prop != "type":
            setattr(modifier, prop, value)


def _settings(modifier: bpy.types.FModifier) -> Modifier:
    names = [prop.identifier for prop in modifier.bl_rna.properties]
    return {name: getattr(modifier, name) for name in names if name not in _MODIFIER_STATE}
