"""Make Loop: a cycle that closes in pose and in velocity."""

import math
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.blending import loops
from ...core.blending.crossfade import GROUND
from ...core.rotation import quaternion
from ...core.steps import Steps
from ...errors import PosewrightError
from ...scene import actions
from ...scene.blend import roots, takes
from ...scene.blend.takes import Take
from ..arguments import require_finite
from ..job import job
from ..notes import missing_bones
from ..report import Report

# Of the rig's size. A root that ends nearer its start than this has only drifted.
_LEAST_TRAVEL = 0.02
_LEAST_CLIMB = 0.1


@dataclass(kw_only=True)
class LoopReport(Report):
    action: str
    frames: tuple[int, int]
    gaps: dict[str, float]
    """For each bone, the degrees between its last pose and its first that were closed."""
    change: float
    """The most by which any rotation was changed on any frame, in degrees."""
    travel: float
    """How far the root goes in a lap."""

    def summary(self) -> str:
        travel = f", travelling {self.travel:.3g} a lap" if self.travel else ""
        return (
            f"Made '{self.action}', frames {self.frames[0]} to {self.frames[1]}, closing a gap of "
            f"{max(self.gaps.values(), default=0.0):.1f}° with changes of up to "
            f"{self.change:.1f}°{travel}"
        )

    def details(self) -> list[str]:
        worst_first = sorted(self.gaps.items(), key=lambda item: -item[1])
        return [f"{name}: {gap:.1f}°" for name, gap in worst_first if gap >= 0.05]


@job
def make_loop(
    obj: bpy.types.Object,
    *,
    frames: tuple[float, float] | None = None,
    keep_travel: bool = True,
    root: str | None = None,
    name: str | None = None,
) -> Steps[LoopReport]:
    """Make and assign an action that repeats `frames` of the active one with no seam.

    The last frame becomes the first of the next lap. With `keep_travel`, the bone `root`, or the
    one found to travel, goes on from lap to lap, and so does whatever moves along with it.
    """
    takes.require_new_action(obj)
    source = actions.active_clip(obj)
    if source is None:
        raise PosewrightError(f"'{obj.name}' has no action. Assign the one to loop.")
    first, last = frames or takes.clip_range(source)
    require_finite("frame", first, last)
    takes.require_motion(source, first, last)
    length = round(last - first)
    if length + 1 < loops.MIN_SAMPLES:
        raise PosewrightError(
            f"Frames {first:g} to {last:g} are too few to loop. Give {loops.MIN_SAMPLES} or more."
        )
    times = takes.frames_from(obj, first, length + 1, (last - first) / length)
    take = takes.read_take(obj, source, times)
    travel, laps = _travel(take, root) if keep_travel else (0.0, {})

    gaps, change = {}, 0.0
    for done, ((bone, part), track) in enumerate(take.tracks.items()):
        yield done / len(take.tracks)
        if part == "rotation":
            gaps[bone or obj.name] = math.degrees(quaternion.angle_between(track[0], track[-1]))
            take.tracks[bone, part] = closed = loops.close_rotations(track)
            change = max(change, math.degrees(quaternion.angle_between(track, closed).max()))
        else:
            lap = laps.get(bone, 0.0) if part == "location" else 0.0
            take.tracks[bone, part] = loops.close_values(track, lap)
    for setting in take.settings.values():
        if not setting.is_stepped:
            setting.values = loops.close_values(setting.values)

    start = round(first)
    clip = takes.write_take(
        take, name or f"{source.name.removesuffix(' Loop')} Loop", start, source
    )
    takes.repeat(obj, clip, laps)
    return LoopReport(
        action=clip.name,
        frames=(start, start + length),
        gaps=gaps,
        change=change,
        travel=travel,
        notes=missing_bones(obj, clip),
    )


def _travel(take: Take, bone: str | None) -> tuple[float, dict[str | None, Floats]]:
    """The distance of a lap, and how much it adds to the location of each owner that makes it."""
    root = roots.find_root([take], bone)
    if root is None:
        return 0.0, {}

    def gap(owner: str | None) -> tuple[Floats, Floats]:
        track, axes = take.track(owner, "location"), roots.space_of(take, owner).axes
        return axes @ (track[-1] - track[0]), axes

    size, (whole, _) = roots.size_of(take), gap(root.bone or None)
    lap = whole if abs(whole[2]) > _LEAST_CLIMB * size else whole * GROUND
    distance = float(np.linalg.norm(lap))
    if distance < _LEAST_TRAVEL * size:
        return 0.0, {}
    laps = {}
    for (owner, part), track in take.tracks.items():
        if part == "location" and (track[0] != track[-1]).any():
            own, axes = gap(owner)
            if np.linalg.norm(own - lap) < np.linalg.norm(own):
                laps[owner] = np.linalg.pinv(axes) @ lap
    return distance, laps
