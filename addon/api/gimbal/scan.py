"""Find gimbal lock, flips and detours in an object's animation."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.rotation import euler, gimbal
from ...core.rotation.flips import Flip
from ...core.steps import Steps
from ...scene import timing
from ...scene.rotations import playback
from ...scene.rotations.tracks import Track, bone_name, index_curves, owners_of, playing_track
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted
from .wording import flip_kind, frames_label, mode_label

_FAR_FROM_ARC = math.radians(25.0)
_VISIBLE_DETOUR = math.radians(60.0)
_RISK_POINTS = 400


@dataclasses.dataclass(frozen=True)
class Finding:
    """One fault of one rotation. Frames are the scene's."""

    kind: str
    """`near lock`, `Euler flip`, `sign flip` or `detour`."""
    name: str
    bone: str | None
    """None if it is the object that turns."""
    action: str
    frames: tuple[float, float]
    frame: float
    """Where it is at its worst."""
    degrees: float
    """The margin left before lock, a flip's needless travel, or a detour's distance off the arc."""
    severity: float
    """From 0 to 1."""

    def description(self) -> str:
        amount = f"{self.degrees:.0f}°"
        return {
            "near lock": f"{self.degrees:.1f}° from lock",
            "detour": f"strays {amount} from the shortest arc",
        }.get(self.kind, f"{self.kind}, {amount} too far")

    def __str__(self) -> str:
        return f"{self.name}: {self.description()}, {frames_label(*self.frames)}"


@dataclasses.dataclass(frozen=True)
class Survey:
    """One rotation over the whole scan."""

    name: str
    bone: str | None
    mode: str
    middle_angles: dict[str, float]
    """The largest middle angle that each Euler order would have. 90 degrees is lock."""
    advice: str
    """The mode that suits the motion best."""
    at_risk: bool
    risk: list[float]
    """From 0 to 1 (locked), at even steps over the report's `frames`. Peaks are kept."""


@dataclasses.dataclass(kw_only=True)
class ScanReport(Report):
    frames: tuple[float, float]
    findings: list[Finding]
    """Worst first."""
    rotations: list[Survey]

    def summary(self) -> str:
        scope = f"{counted(len(self.rotations), 'rotation')}, {frames_label(*self.frames)}"
        if not self.findings:
            return f"No lock or flips in {scope}" if self.rotations else "No rotation is animated"
        kinds = Counter(finding.kind for finding in self.findings)
        at_risk = sum(survey.at_risk for survey in self.rotations)
        parts = [f"{at_risk} near lock"] if kinds.pop("near lock", 0) else []
        parts += [counted(count, kind) for kind, count in kinds.items()]
        return f"{', '.join(parts)} in {scope}"

    def details(self) -> list[str]:
        advice = {survey.name: mode_label(survey.advice) for survey in self.rotations}
        return [
            f"{finding}; use {advice[finding.name]}"
            if finding.kind == "near lock"
            else str(finding)
            for finding in self.findings
        ]

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        for survey in values["rotations"]:
            del survey["risk"]
        return values


class _Pass(NamedTuple):
    """One rotation in one clip."""

    playing: playback.Playing
    frames: Floats
    margins: Floats
    played: Floats


@job
def scan_rotations(
    obj: bpy.types.Object,
    *,
    bones: list[str] | None = None,
    frames: tuple[int, int] | None = None,
    nla: bool = True,
) -> Steps[ScanReport]:
    """Look for gimbal lock, flips and detours on every frame, and advise a mode for each bone.

    It covers the object and all its bones, or just `bones`, in the active action and, with `nla`,
    in each strip that plays. Nothing is changed.
    """
    if frames is not None:
        timing.frames_of(obj, frames)
    owners = owners_of(obj, bones)
    clips = playback.everything(obj) if nla else playback.active(obj)
    indexes = [index_curves(playing.clip) for playing in clips]

    findings: list[Finding] = []
    notes: list[str] = []
    passes: dict[Any, list[_Pass]] = {}
    for done, owner in enumerate(owners):
        yield done / len(owners)
        for playing, index in zip(clips, indexes, strict=True):
            track = playing_track(owner, index)
            if track and (part := playing.part(track.span(), frames)):
                result = track.assess(*part)
                flips = [f for f in track.flips() if f.end > part[0] and f.start < part[1]]
                findings += _findings(playing, track, result, flips)
                notes += [doubt(playing, track, flip) for flip in flips if not flip.certain]
                passes.setdefault(owner, []).append(
                    _Pass(playing, playing.to_scene(result.frames), result.margins, result.played)
                )

    ends = [float(one.frames[at]) for some in passes.values() for one in some for at in (0, -1)]
    span = (min(ends, default=0.0), max(ends, default=0.0))
    return ScanReport(
        frames=span,
        findings=sorted(findings, key=lambda finding: -finding.severity),
        rotations=[_survey(owner, some, span) for owner, some in passes.items()],
        notes=notes + list(_unscanned(obj, clips)),
    )


def doubt(playing: playback.Playing, track: Track, flip: Flip) -> str:
    """The note on a jump that may be meant."""
    frames = frames_label(*sorted(map(playing.to_scene, (flip.start, flip.end))))
    return (
        f"'{track.owner.name}' takes the long way over {frames}: a flip, or a spin that is meant."
    )


def _findings(
    playing: playback.Playing, track: Track, result: gimbal.Assessment, flips: list[Flip]
) -> Iterator[Finding]:
    def finding(kind: str, times: Any, angle: float, severity: float) -> Finding:
        first, worst, last = (float(playing.to_scene(time)) for time in times)
        return Finding(
            kind=kind,
            name=track.owner.name,
            bone=bone_name(track.owner),
            action=playing.clip.name,
            frames=(min(first, last), max(first, last)),
            frame=worst,
            degrees=math.degrees(angle),
            severity=float(severity),
        )

    for samples in gimbal.lock_ranges(result.played):
        margin = result.played[samples[1]]
        times = result.frames[list(samples)]
        length = times[2] - times[0]
        severity = 0.7 - 0.3 * margin / gimbal.DANGER + 0.1 * length / (length + 24.0)
        yield finding("near lock", times, margin, severity)

    certain = [flip for flip in flips if flip.certain]
    interpolated = track.moving(np.array([flip.start for flip in certain]))
    for flip, shows in zip(certain, interpolated, strict=True):
        if shows and flip.detour > _VISIBLE_DETOUR:
            span = flip.start, 0.5 * (flip.start + flip.end), flip.end
            severity = 0.8 + 0.2 * min(flip.detour / euler.TURN, 1.0)
            yield finding(flip_kind(track.mode), span, flip.detour, severity)

    keys = track.keys[(track.keys >= result.frames[0]) & (track.keys <= result.frames[-1])]
    if track.mode in euler.ORDERS and 1 < len(keys) < len(result.frames):
        strays = gimbal.strays(result.frames, result.values, result.rotations, keys)
        for at in np.flatnonzero(strays > _FAR_FROM_ARC):
            first, last = keys[at], keys[at + 1]
            if not any(flip.start < last and first < flip.end for flip in certain):
                span = first, 0.5 * (first + last), last
                yield finding("detour", span, strays[at], 0.8 * min(strays[at] / 1.5, 1.0))


def _survey(owner: Any, passes: list[_Pass], span: tuple[float, float]) -> Survey:
    mode = owner.rotation_mode
    margins = np.min([one.margins for one in passes], axis=0)
    at_risk = any(one.played.min() < gimbal.DANGER for one in passes)
    advice = gimbal.best_mode(margins, mode)
    # A hinge needs no other order, and a bone that is safe as it is needs no quaternions.
    is_hinge = all(one.played.min() >= 0.5 * np.pi for one in passes)
    if mode in euler.ORDERS and not at_risk and (is_hinge or advice == "QUATERNION"):
        advice = mode
    return Survey(
        name=owner.name,
        bone=bone_name(owner),
        mode=mode,
        middle_angles=dict(zip(euler.ORDERS, (90.0 - np.degrees(margins)).tolist(), strict=True)),
        advice=advice,
        at_risk=at_risk,
        risk=_thinned_risk(passes, span).round(3).tolist(),
    )


def _thinned_risk(passes: list[_Pass], span: tuple[float, float]) -> Floats:
    count = min(math.ceil(span[1] - span[0]) + 1, _RISK_POINTS)
    steps = np.linspace(*span, count)
    thinned = np.zeros(count)
    for one in passes:
        forwards = slice(None, None, 1 if one.playing.rate > 0 else -1)
        frames, risk = one.frames[forwards], gimbal.risk(one.played)[forwards]
        thinned = np.maximum(thinned, np.interp(steps, frames, risk, left=0.0, right=0.0))
        nearest = np.rint(np.interp(frames, span, (0, count - 1))).astype(np.intp)
        starts = np.flatnonzero(np.diff(nearest, prepend=-1))
        peaks = np.maximum.reduceat(risk, starts)
        thinned[nearest[starts]] = np.maximum(thinned[nearest[starts]], peaks)
    return thinned


def _unscanned(obj: bpy.types.Object, clips: list[playback.Playing]) -> Iterator[str]:
    if not clips:
        yield f"'{obj.name}' plays no action. Assign one, or unmute an NLA track."
    for clip in dict.fromkeys(playing.clip for playing in clips):
        yield from missing_bones(obj, clip)
