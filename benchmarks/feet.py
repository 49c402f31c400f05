"""Foot locking: its speed beside importing the clip, and what it does to real clips.

The judge here shares nothing with the product. It reads what Blender plays, frame by frame.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from demo.character import walking_character
from posewright import api
from posewright.core.contact.feet.gait import Gait
from posewright.core.contact.feet.lock import lock
from posewright.core.contact.feet.survey import RestStance, survey
from posewright.scene import baking, sampling, timing
from posewright.scene.motion import Changes

from .harness import Job, Row, markdown_table, open_clip, timed
from .harness.jobs import DATA

LONG_CLIP = "cmu_climb_hang_swing_long_01_03.bvh"
_USUAL = ("{}UpLeg", "{}Leg", "{}Foot", "{}ToeBase")
CLIPS = {
    "cmu_walk_12_01.bvh": _USUAL,
    "biped_walk_scale_001.fbx": (*_USUAL[:3], "{}FootThumb1"),
    "fair_zombie_walk_z_up.bvh": _USUAL,
    "mass_run.bvh": tuple(f"Character1_{name}" for name in _USUAL),
    "cmu_3dsmax_hop_metres_131_03.bvh": ("{}Hip", "{}Knee", "{}Ankle", "{}Toe"),
    "rokoko_dance.bvh": _USUAL,
}
"""The hip, knee, ankle and ball of each."""

# A joint is planted where, in the clip as it came, it is this low and this slow for this long.
_LOW = 0.03  # heights over its own 5th percentile
_SLOW = 0.15  # heights a second
_SLOW_OF_HIPS = 0.15  # if that is more, as in a run
_SECONDS = 0.05


@dataclass(frozen=True)
class Verdict:
    """Distances are shares of the figure's height."""

    slide_before: float
    slide_after: float
    depth_before: float
    depth_after: float
    knee_turn: float
    """The peak speed at which a knee bends, after over before."""
    knee_move: float
    """The peak speed at which a knee travels, likewise."""
    hips: float


def judge(name: str, travel: float) -> Verdict:
    """Lock a real clip whose root travel is scaled by `travel`."""
    rig = open_clip(name)
    if "z_up" in name:
        rig.rotation_euler.x -= math.pi / 2
    frames, fps = timing.frames_of(rig), timing.frame_rate(rig)
    legs = [[bone.format(side) for bone in CLIPS[name]] for side in ("Left", "Right")]
    original, height = played(rig, frames, legs)
    hips = original[:, :, 0].mean(axis=1)
    [location] = sampling.sample_channels(rig, [(None, "location")], frames)
    location += (travel - 1) * (hips - hips[0]) * (1, 1, 0)
    baking.bake(rig, frames, Changes(locations={None: location}), "Scaled")

    start = int(name.startswith("cmu_walk"))  # a T-pose
    before = played(rig, frames[start:], legs)[0]
    floor = api.lock_feet(rig).floor
    after = played(rig, frames[start:], legs)[0]
    planted = _planted(original[start:] / height, fps)

    def both(measure: Callable[[np.ndarray], float]) -> list[float]:
        return [float(measure(joints)) for joints in (before, after)]

    slides = both(lambda joints: _steps(joints[:, :, 2:, :2])[planted].sum() / height)
    depths = both(lambda joints: max(floor - joints[..., 2].min(), 0) / height)
    turns = both(lambda joints: np.abs(np.diff(_knee_angles(joints), axis=0)).max())
    moves = both(lambda joints: _steps(joints[:, :, 1]).max())
    given = np.linalg.norm(after[:, :, 0] - before[:, :, 0], axis=-1).max() / height
    return Verdict(*slides, *depths, turns[1] / turns[0], moves[1] / moves[0], float(given))


def played(rig: Any, frames: np.ndarray, legs: list[list[str]]) -> tuple[np.ndarray, float]:
    """The heads (frames, legs, joints, 3) of some bones, and the figure's usual height."""
    scene: Any = bpy.context.scene
    bones = rig.pose.bones
    buffer, heads = np.empty(3 * len(bones), dtype=np.float32), []
    for frame in frames:
        scene.frame_set(int(frame))
        bones.foreach_get("head", buffer)
        to_world = np.array(rig.matrix_world, dtype=float)
        heads.append(buffer.reshape(-1, 3) @ to_world[:3, :3].T + to_world[:3, 3])
    every = np.array(heads)
    rows = [[bones.find(name) for name in leg] for leg in legs]
    return every[:, rows], float(np.median(np.ptp(every[..., 2], axis=1)))


def _steps(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.diff(points, axis=0), axis=-1)


def _planted(joints: np.ndarray, fps: float) -> np.ndarray:
    soles = joints[:, :, 2:]
    low = soles[1:, ..., 2] < np.quantile(soles[..., 2], 0.05, axis=0) + _LOW
    limit = np.maximum(_SLOW / fps, _SLOW_OF_HIPS * _steps(joints[:, :, :1]))
    marks = low & (_steps(soles) < limit)
    size = math.ceil(_SECONDS * fps)
    starts = np.lib.stride_tricks.sliding_window_view(marks, size, axis=0).all(axis=-1)
    lasting = np.zeros_like(marks)
    for offset in range(size):
        lasting[offset : offset + len(starts)] |= starts
    return lasting


def _knee_angles(joints: np.ndarray) -> np.ndarray:
    thigh, shin = joints[:, :, 1] - joints[:, :, 0], joints[:, :, 2] - joints[:, :, 1]
    return np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=-1), (thigh * shin).sum(axis=-1))


def rows(rng: np.random.Generator) -> Iterator[Row]:
    if not DATA.is_dir():
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    path = str(DATA / LONG_CLIP)
    theirs, _ = timed(lambda: bpy.ops.import_anim.bvh(filepath=path, update_scene_fps=True))
    rig: Any = bpy.context.object
    ours, report = timed(lambda: api.lock_feet(rig))
    yield Row(
        "Lock the feet of a 4,511-frame clip",
        ours,
        "importing that BVH",
        theirs,
        target=1,
        note=f"{len(report.plants)} plants",
        correct=report.slide_after < report.slide_before / 10,
    )


def tables(rng: np.random.Generator) -> Iterator[str]:
    if not DATA.is_dir():
        return
    headings = ("Clip", "Travel", "Slide before", "after", "Removed", "Depth before", "after")
    lines = [_line(name, travel) for name in CLIPS for travel in (1.0, 1.1, 0.9)]
    yield markdown_table((*headings, "Knee turn", "Knee travel", "Hips"), lines)
    others = sorted(
        p.name for p in DATA.iterdir() if p.suffix in {".bvh", ".fbx", ".glb", ".gltf", ".blend"}
    )
    yield markdown_table(
        ("File", "Result"), ([f"`{n}`", _outcomes(n)] for n in others if n not in CLIPS)
    )


def _line(name: str, travel: float) -> list[str]:
    found = judge(name, travel)
    return [
        f"`{name}`" if travel == 1 else "",
        f"{travel:g}",
        *(f"{slide:.1%}" for slide in (found.slide_before, found.slide_after)),
        f"{1 - found.slide_after / found.slide_before:.1%}",
        *(f"{depth:.2%}" for depth in (found.depth_before, found.depth_after)),
        *(f"{ratio - 1:+z.0%}" for ratio in (found.knee_turn, found.knee_move)),
        f"{found.hips:.1%}",
    ]


def _outcomes(name: str) -> str:
    """What happens to each clip of a file, by the product's own report."""
    counts: dict[str, int] = {}
    reports = []
    try:
        rig = api.open_file(DATA / name).rig
        reports = [api.lock_feet(rig) for _ in api.each_clip(rig)]
    except api.PosewrightError as error:
        return f"Refused: {str(error).split('. ')[0]}"
    for report in reports:
        kind = "locked" if report.action else "clean already" if report.plants else "with no plant"
        if report.in_place:
            kind = "in place and lifted out of the floor" if report.action else "in place"
        counts[kind] = counts.get(kind, 0) + 1
    before, after = (
        sum(getattr(r, f"slide_{when}") for r in reports) for when in ("before", "after")
    )
    slide = f"; slide {before:.3g} to {after:.3f}" if before > 0.001 else ""
    return ", ".join(f"{count} {kind}" for kind, count in counts.items()) + slide or "No animation"


def _core(size: int, rng: np.random.Generator) -> Callable[[], object]:
    rig = walking_character(size, skin=False)
    legs = [[f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe", "toe")] for side in "LR"]
    gait = Gait(played(rig, timing.frames_of(rig), legs)[0], 24)
    bpy.data.objects.remove(rig)

    def work() -> object:
        found = survey(gait, RestStance())
        return lock(gait, found.held, found.ground)

    return work


JOBS = [
    Job(
        "Lock feet",
        scene=lambda size, rng: walking_character(size, slide=rng.uniform(1.08, 1.15)),
        api=api.lock_feet,
        operator=lambda rig: bpy.ops.posewright.lock_feet(),  # type: ignore[attr-defined]
        command=("lock-feet",),
        core=_core,
        clips=("cmu_walk_12_01.bvh",),
    )
]
