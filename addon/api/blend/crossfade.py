"""Crossfade: two actions joined into a new one."""

import math
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.blending import crossfade as fading
from ...core.blending.crossfade import GROUND, UP, Placement
from ...core.blending.easing import EASINGS
from ...core.blending.poses import lerp
from ...core.rotation import quaternion
from ...core.steps import Steps, span
from ...errors import PosewrightError
from ...scene import actions, timing
from ...scene.actions import Clip
from ...scene.blend import roots, takes
from ...scene.blend.takes import Setting, Take
from ...scene.files.takes import name_of
from ...scene.sampling import Place
from ..arguments import choice
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted
from .reports import named

ALIGNMENTS = ("AUTO", "HEADING", "POSITION", "NONE")

_DEFAULT_OVERLAP = 10
_KEY_TIME_NOISE = 1e-3
_SAME_WAY = math.radians(60.0)


@dataclass(kw_only=True)
class CrossfadeReport(Report):
    action: str
    frames: tuple[int, int]
    overlap: tuple[int, int]
    root: str | None = None
    """The bone or object by which the second action was lined up, if it was."""
    moved: float = 0.0
    turned: float = 0.0

    def summary(self) -> str:
        return (
            f"Made '{self.action}', {counted(self.frames[1] - self.frames[0] + 1, 'frame')}, "
            f"fading over {self.overlap[0]} to {self.overlap[1]}"
        )

    def details(self) -> list[str]:
        lined_up = f"Lined up by {self.root}: moved {self.moved:.3g}, turned {self.turned:.1f}°"
        return [lined_up] if self.root else []


@job
def crossfade(
    obj: bpy.types.Object,
    first: bpy.types.Action | str,
    second: bpy.types.Action | str,
    *,
    overlap: int | None = None,
    frames: tuple[int, int] | None = None,
    easing: str = "smooth",
    align: str = "auto",
    root: str | None = None,
    name: str | None = None,
) -> Steps[CrossfadeReport]:
    """Make and assign an action that plays `first` and fades into `second` over `overlap` frames.

    `align` moves `second` along the ground to carry on from `first`, by the bone `root` or the one
    found to travel: "position" shifts it, "heading" also turns it, and "auto" is "heading" unless
    both play on the same spot. The overlap defaults to 10 frames, or half the shorter action.
    `frames` is the part of `first` to use, by default all of it.
    """
    ease, align = EASINGS[choice("easing", easing, EASINGS)], choice("alignment", align, ALIGNMENTS)
    takes.require_new_action(obj)
    if not (first and second):
        raise PosewrightError("Choose the two actions, From and To.")
    clips = [actions.find_clip(obj, action) for action in (first, second)]
    times = _times(obj, clips[0], clips[1], frames)
    overlap = _checked_overlap(overlap, clips, times)
    fade = _Fade(ease(np.linspace(1.0, 0.0, overlap + 1)[::-1]))
    a = takes.read_take(obj, clips[0], times[0])
    yield 0.25
    b = takes.read_take(obj, clips[1], times[1])
    yield 0.5
    # As in playback, a channel that an action does not key stays as it was.
    a.tracks = {key: a.track(*key) for key in a.tracks | b.tracks}
    b.tracks = {
        key: np.tile(track[-1], (b.length, 1)) for key, track in a.tracks.items()
    } | b.tracks

    start = int(times[0][0])
    result = fade.takes(a, b)
    report = CrossfadeReport(
        action="",
        frames=(start, start + result.length - 1),
        overlap=(start + a.length - 1 - overlap, start + a.length - 1),
    )
    place = None if align == "NONE" else roots.find_root([a, b], root)
    if place is not None:
        # The first frame and the last show whether the character travels.
        ends = (
            np.append(times[0][0], fade.tail(times[0])),
            np.append(fade.head(times[1]), times[1][-1]),
        )
        path_a = yield from span(roots.play_root(place, clips[0], ends[0], a), 0.5, 0.7)
        path_b = yield from span(roots.play_root(place, clips[1], ends[1], b), 0.7, 0.9)
        if align != "AUTO" or not _stay_on_the_spot(roots.size_of(a), path_a, path_b):
            paths = Placement(*(v[1:] for v in path_a)), Placement(*(v[:-1] for v in path_b))
            report.root = str(place)
            report.moved, report.turned = _line_up(
                result, (a, b), place, paths, fade, align != "POSITION"
            )
    yield 0.9

    clip = takes.write_take(result, name or " to ".join(map(name_of, clips)), start, clips[0])
    report.action = clip.name
    report.notes = [
        *missing_bones(obj, clip),
        *named(
            "Keyed in another rotation mode, which does not play", sorted(a.unplayed | b.unplayed)
        ),
    ]
    return report


def can_crossfade(obj: bpy.types.Object, first: str, second: str) -> bool:
    """Whether two actions are made for `obj`: they pose its bones, or it plays one of them."""
    if obj.type != "ARMATURE":
        users = (obj.animation_data, *actions.nla_strips(obj))
        return any(
            {clip.name, name_of(clip)} & {first, second}
            for user in users
            if (clip := actions.clip_of(user))
        )
    clips = [actions.find_clip(obj, action) for action in (first, second)]
    return all(
        2 * len(actions.missing_bones(obj, clip)) <= len(clip.bone_names()) for clip in clips
    )


@dataclass
class _Fade:
    weights: Floats
    """Of the second action, on each frame of the overlap."""

    def tail(self, values: Floats) -> Floats:
        return values[-len(self.weights) :]

    def head(self, values: Floats) -> Floats:
        return values[: len(self.weights)]

    def around(self, a: Floats, overlap: Floats, b: Floats) -> Floats:
        return np.concatenate([a[: -len(self.weights)], overlap, b[len(self.weights) :]])

    def takes(self, a: Take, b: Take) -> Take:
        result = Take(a.obj, a.length + b.length - len(self.weights), a.to_world)
        for key, track in a.tracks.items():
            blend = fading.fade_rotations if key[1] == "rotation" else lerp
            overlap = blend(self.tail(track), self.head(b.tracks[key]), self.weights)
            result.tracks[key] = self.around(track, overlap, b.tracks[key])
        for curve, any_one in (b.settings | a.settings).items():
            # A setting that only one action keys holds through the other.
            early = (
                a.settings[curve].values
                if curve in a.settings
                else np.full(a.length, any_one.values[0])
            )
            late = b.settings[curve].values if curve in b.settings else np.full(b.length, early[-1])
            weights = np.floor(self.weights + 0.5) if any_one.is_stepped else self.weights
            overlap = (1.0 - weights) * self.tail(early) + weights * self.head(late)
            result.settings[curve] = Setting(
                self.around(early, overlap, late), any_one.group, any_one.is_stepped
            )
        return result


def _times(
    obj: bpy.types.Object, first: Clip, second: Clip, frames: tuple[int, int] | None
) -> tuple[Floats, Floats]:
    """The times to sample. The first action keeps its frames, and the second plays to its end."""
    start, end = (math.floor(time + _KEY_TIME_NOISE) for time in takes.clip_range(first))
    if frames:
        takes.require_motion(first, *frames)
    later_start, later_end = takes.clip_range(second)
    return (
        timing.frames_of(obj, frames or (start, end)),
        takes.frames_from(
            obj, later_start, math.ceil(later_end - later_start - _KEY_TIME_NOISE) + 1
        ),
    )


def _checked_overlap(overlap: int | None, clips: list[Clip], times: tuple[Floats, Floats]) -> int:
    room, name = min((len(each) - 1, clip.name) for each, clip in zip(times, clips, strict=True))
    if overlap is None:
        return min(_DEFAULT_OVERLAP, (room + 1) // 2)
    if overlap not in range(room + 1):
        raise PosewrightError(
            f"An overlap of {overlap} frames does not fit '{name}'. Give 0 to {room} whole frames."
        )
    return int(overlap)


def _stay_on_the_spot(size: float, a: Placement, b: Placement) -> bool:
    """Whether these are clips for a game or a cycle, whose stances would only be skewed."""
    spread = np.ptp(np.concatenate([a.position, b.position]) * GROUND, axis=0)
    turn = fading.heading_between(a.rotation[1:], b.rotation[:-1])
    return bool(np.linalg.norm(spread) < roots.ON_THE_SPOT * size and abs(turn) < _SAME_WAY)


def _line_up(
    result: Take,
    sources: tuple[Take, Take],
    root: Place,
    paths: tuple[Placement, Placement],
    fade: _Fade,
    turns: bool,
) -> tuple[float, float]:
    """Redo the tracks that move the character. Returns how far, and by how many degrees."""
    path_a, unmoved = paths
    heading = fading.heading_between(path_a.rotation, unmoved.rotation) if turns else 0.0
    turn = quaternion.from_rotvec(heading * UP)
    shift = (path_a.position[0] - quaternion.rotate(turn, unmoved.position[0])) * GROUND
    path_b = unmoved.moved(turn, shift)
    slip = fading.slip(path_a.position, path_b.position, fade.weights)

    for rank, mover in enumerate(roots.find_movers(sources, root)):
        space = roots.space_of(sources[0], mover)
        a, b = (
            space.to_world(take.track(mover, "location"), take.track(mover, "rotation"))
            for take in sources
        )
        b = b.moved(turn, shift)
        tail, head = Placement(*map(fade.tail, a)), Placement(*map(fade.head, b))
        pivots = (path_a.position, path_b.position) if rank == 0 else (tail.position, head.position)
        overlap = fading.fade_about(tail, head, *pivots, fade.weights)
        whole = Placement(
            fade.around(a.position, overlap.position + slip, b.position + slip[-1]),
            fade.around(a.rotation, overlap.rotation, b.rotation),
        )
        result.tracks[mover, "location"], result.tracks[mover, "rotation"] = space.to_channels(
            whole
        )
    moved = path_b.position[-1] + slip[-1] - unmoved.position[-1]
    return float(np.linalg.norm(moved)), math.degrees(heading)
