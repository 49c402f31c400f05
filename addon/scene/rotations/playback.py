"""The clips that an object plays now, and when it plays their frames."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from .. import actions
from ..actions import Clip


@dataclasses.dataclass(frozen=True)
class Playing:
    """A clip in the scene's time: scene frame = `offset + rate * action frame`."""

    clip: Clip
    offset: float = 0.0
    rate: float = 1.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The part of the action that is played."""

    def to_scene(self, frames: Any) -> Any:
        return self.offset + self.rate * frames

    def part(
        self, span: tuple[float, float], scene_frames: tuple[float, float] | None
    ) -> tuple[float, float] | None:
        """The action frames played in `scene_frames`, or else those of `span`; None if none."""
        if scene_frames is None:
            first, last = np.clip(span, *self.limits)
            return first, last
        first, last = sorted((frame - self.offset) / self.rate for frame in scene_frames)
        first, last = max(first, self.limits[0]), min(last, self.limits[1])
        return (first, last) if first <= last else None


def active(obj: bpy.types.Object) -> list[Playing]:
    """The active clip, if there is one. In tweak mode it runs in the time of its strip."""
    if strip := actions.tweaked_strip(obj):
        return list(_in_strips([strip]))
    clip = actions.active_clip(obj)
    return [Playing(clip)] if clip else []


def everything(obj: bpy.types.Object) -> list[Playing]:
    """The active clip, and the first pass of each NLA strip that plays."""
    strips = [strip for strip in actions.playing_strips(obj) if not strip.mute]
    found: dict[tuple[Clip, float, float], Playing] = {}
    for playing in (*active(obj), *_in_strips(strips)):
        found.setdefault((playing.clip, playing.offset, playing.rate), playing)
    return list(found.values())


def _in_strips(strips: Iterable[bpy.types.NlaStrip]) -> Iterator[Playing]:
    for strip in strips:
        yield from _in_strips(strip.strips)
        if clip := actions.clip_of(strip):
            limits = strip.action_frame_start, strip.action_frame_end
            rate = -strip.scale if strip.use_reverse else strip.scale
            yield Playing(clip, strip.frame_start - rate * limits[strip.use_reverse], rate, limits)
