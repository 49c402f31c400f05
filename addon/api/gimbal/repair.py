"""Remove Euler flips and quaternion sign flips."""

import dataclasses
import math

import bpy

from ...core.rotation.flips import Flip
from ...core.steps import Steps
from ...scene import actions, timing
from ...scene.blend import marks
from ...scene.rotations import layers, playback
from ...scene.rotations.tracks import Track, index_curves, owners_of, playing_track, rotation_path
from ...scene.rotations.unflipping import can_undo, keys_inside, undo_flips
from ...scene.rotations.unkeyed import keeping_pose
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted
from .scan import doubt
from .wording import flip_kind, frames_label


@dataclasses.dataclass(frozen=True)
class Jump:
    """A flip, or what may be one. Frames are the scene's."""

    kind: str
    name: str
    frames: tuple[float, float]
    degrees: float
    """How much further than needed the rotation's numbers travelled."""

    def __str__(self) -> str:
        return f"{self.name}: {self.kind} of {self.degrees:.0f}°, {frames_label(*self.frames)}"


@dataclasses.dataclass(kw_only=True)
class RepairReport(Report):
    action: str | None
    """The action that plays now."""
    repaired: list[Jump]
    ambiguous: list[Jump]
    """Left as they are, since they may be meant."""

    def summary(self) -> str:
        left = f"; {len(self.ambiguous)} ambiguous left alone" if self.ambiguous else ""
        if not self.repaired:
            return f"No flips to repair{left}"
        rotations = counted(len({jump.name for jump in self.repaired}), "rotation")
        return f"Repaired {counted(len(self.repaired), 'flip')} in {rotations}{left}"

    def details(self) -> list[str]:
        return list(map(str, sorted(self.repaired, key=lambda jump: -jump.degrees)))


@job
def repair_flips(
    obj: bpy.types.Object,
    *,
    bones: list[str] | None = None,
    frames: tuple[int, int] | None = None,
    overwrite: bool = False,
) -> Steps[RepairReport]:
    """Renumber the active action's keys so that no rotation flips between them.

    Every keyed orientation and every clear spin stays. Only flips within `frames` are removed,
    though that renumbers the keys after them too. If there are any, a copy of the action is
    changed and assigned, unless `overwrite`.
    """
    if frames is not None:
        timing.frames_of(obj, frames)
    owners = owners_of(obj, bones)
    report = RepairReport(action=None, repaired=[], ambiguous=[])
    playing = next(iter(playback.active(obj)), None)
    if playing is None:
        report.notes.append(f"'{obj.name}' has no active action. Assign one, or tweak a strip.")
        return report

    first, last = sorted(
        (frame - playing.offset) / playing.rate for frame in frames or (-math.inf, math.inf)
    )
    index, stack = index_curves(playing.clip), layers.layers_of(obj)
    work = []
    for done, owner in enumerate(owners):
        yield done / len(owners)
        if track := playing_track(owner, index):
            flips = [flip for flip in track.flips() if flip.end > first and flip.start < last]
            if flips := _sort_out(playing, stack, track, flips, report):
                work.append((track, flips))

    clip = playing.clip
    if work:
        with keeping_pose(obj):
            clip = actions.clip_to_write(obj, "Repaired", overwrite=overwrite)
            for track, flips in work:
                path = rotation_path(track.owner)
                with marks.carried_over(clip, path, path):
                    undo_flips(clip, track, flips)
        report.notes += missing_bones(obj, clip)
    report.action = clip.name
    return report


def _sort_out(
    playing: playback.Playing,
    stack: list[layers.Layer],
    track: Track,
    flips: list[Flip],
    report: RepairReport,
) -> list[Flip]:
    """Enter each flip in the report, and return those to undo."""
    chosen = []
    for flip in flips:
        start, end = sorted(float(playing.to_scene(frame)) for frame in (flip.start, flip.end))
        name = track.owner.name
        jump = Jump(flip_kind(track.mode), name, (start, end), math.degrees(flip.detour))
        where = f"'{name}' flips over {frames_label(start, end)}"
        if not flip.certain:
            reason = doubt(playing, track, flip)
        elif not can_undo(track, flip):
            reason = (
                f"{where}, but its modifiers or muted curves would not fit repaired keys. "
                "Remove them first."
            )
        elif layers.spoils_repair(stack, playing.clip, track.owner, flip):
            reason = (
                f"{where}, but the NLA would mix repaired keys to other poses. "
                "Bake the layers into one action first."
            )
        else:
            report.repaired.append(jump)
            chosen.append(flip)
            continue
        report.ambiguous.append(jump)
        report.notes.append(reason)
    if chosen and len(inside := playing.to_scene(keys_inside(track, chosen))):
        report.notes.append(
            f"'{track.owner.name}' had keys on only some axes in the middle of a flip, so its pose "
            f"changed there: {', '.join(frames_label(frame, frame) for frame in inside)}."
        )
    return chosen
