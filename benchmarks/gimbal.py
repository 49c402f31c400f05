"""Scanning, converting and repairing rotations, and the cost of the overlay."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import bpy
import numpy as np
from mathutils import Matrix

from posewright import api
from posewright.core.arrays import Floats
from posewright.core.rotation import euler, fitting, gimbal
from posewright.scene import actions, channels, curves
from tests.blender import rigs

from .harness import Job, Row, cpu_time, timed
from .harness.jobs import DATA

BONES = 30
LONG_CLIP = "cmu_climb_hang_swing_long_01_03.bvh"


def wander(frames: int, rng: np.random.Generator) -> Floats:
    """Smooth Euler angles (frames, 3) that reach lock now and then."""
    time = np.arange(frames)[:, None, None]
    waves = np.sin(time * rng.uniform(0.01, 0.15, (3, 3)) + rng.uniform(0, 6, (3, 3)))
    return 0.6 * waves.sum(axis=2)


def keyed_rig(
    frames: int, rng: np.random.Generator, bones: int = BONES, *, wrapped: bool = False
) -> Any:
    """A chain of XYZ bones with a key on every frame; `wrapped` gives them flips."""
    rig = rigs.chain([(0, 0.1 * index, 0) for index in range(bones + 1)])
    clip = actions.new_clip(rig, "Dense")
    actions.assign(rig, clip)
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
        angles = wander(frames, rng)
        for index, values in enumerate((euler.wrap(3 * angles) if wrapped else angles).T):
            curve = clip.ensure(channels.data_path(bone, "rotation_euler"), index, bone.name)
            keys = curves.Keys.at(np.arange(1.0, frames + 1), values, "BEZIER", "KEYFRAME")
            curves.write_keys(curve, keys)
    return rig


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield _convert_row(int(rng.integers(1 << 31)))
    yield _scan_row(rng)
    yield _overlay_row(rng)


def _convert_row(seed: int, frames: int = 1000) -> Row:
    def fresh_rig() -> Any:
        bpy.ops.wm.read_homefile(use_empty=True)
        return keyed_rig(frames, np.random.default_rng(seed))

    def ours() -> float:
        rig = fresh_rig()
        return timed(lambda: api.convert_rotations(rig, "QUATERNION"))[0]

    checked = range(1, frames + 1, 37)
    before = rigs.play(fresh_rig(), checked)
    seconds = min(ours() for _ in range(3))
    error = rigs.degrees_between(rigs.play(bpy.context.object, checked), before).max()

    rig = fresh_rig()
    handlers = list(bpy.app.handlers.load_post)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.mode_set(mode="POSE")
    options = {"affected_bones": "ALL", "selected_action": rig.animation_data.action.name}
    peer, _ = timed(
        lambda: bpy.ops.pose.convert_rotation(target_rotation_mode="QUATERNION", **options)
    )
    bpy.ops.preferences.addon_disable(module="rigify")
    bpy.app.handlers.load_post[:] = handlers  # Rigify leaves one behind, which then fails.
    work = f"Convert {BONES} bones, {frames:,} dense frames, to quaternions"
    return Row(work, seconds, "Rigify", peer, target=30, correct=bool(error <= 0.1))


def _scan_row(rng: np.random.Generator) -> Row:
    """On a real clip where it is present, and else on one of the same size."""
    with tempfile.TemporaryDirectory() as folder:
        path = DATA / LONG_CLIP
        if not path.exists():
            path = Path(folder) / "dense.bvh"
            bpy.ops.wm.read_homefile(use_empty=True)
            keyed_rig(4511, rng)
            bpy.ops.export_anim.bvh(filepath=str(path), frame_start=1, frame_end=4511)
        bpy.ops.wm.read_homefile(use_empty=True)
        importing, _ = timed(lambda: bpy.ops.import_anim.bvh(filepath=str(path)))
    rig = bpy.context.object
    seconds = cpu_time(lambda: api.scan_rotations(rig))
    return Row("Scan 4,511 frames in all six orders", seconds, "importing the BVH", importing, 4)


class _WithViewport:
    """Blender's context, with the region that it lacks without a window."""

    region = SimpleNamespace(width=1600, height=1000)
    region_data = SimpleNamespace(view_matrix=Matrix(), perspective_matrix=Matrix())

    def __getattr__(self, name: str) -> Any:
        return getattr(bpy.context, name)


def _overlay_row(rng: np.random.Generator) -> Row:
    """There is no window here, so this is all of a redraw but the calls to the graphics card."""
    from posewright.ui.gimbal import rings

    bpy.ops.wm.read_homefile(use_empty=True)
    rig = rigs.chain([(0, 0.01 * index, 0) for index in range(701)])
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.rotation_euler = "XYZ", rng.uniform(1.1, 1.6, 3)
    bpy.ops.object.mode_set(mode="POSE")
    context = _WithViewport()
    unseen = dict.fromkeys(("draw_lines", "draw_triangles", "draw_label"), lambda *_, **__: None)
    with mock.patch.multiple(rings, **unseen):
        seconds = cpu_time(lambda: [rings.draw(context, rig.pose.bones[0]) for _ in range(100)])
    note = "all of them near lock; without the GPU calls"
    return Row("Gimbal overlay, 700 bones", seconds / 100, "its budget", 0.002, 1, note=note)


def _assess(frames: int, rng: np.random.Generator) -> Callable[[], object]:
    tracks = [wander(frames, rng) for _ in range(BONES)]
    times, moving = np.arange(float(frames)), np.ones(frames - 1, dtype=bool)
    return lambda: [gimbal.assess(times, angles, "XYZ", moving) for angles in tracks]


def _fit(frames: int, rng: np.random.Generator) -> Callable[[], object]:
    tracks = [euler.to_quaternion(wander(frames, rng), "XYZ") for _ in range(BONES)]
    times = np.arange(float(frames))
    return lambda: [
        fitting.fit_keys(lambda at, q=q: q[at.astype(int)], times, "ZXY", np.radians(0.1))
        for q in tracks
    ]


def _job(name: str, command: tuple[str, ...], function: str, **settings: Any) -> Job:
    options = {"to": "ZXY"} if function == "convert_rotations" else {}
    return Job(
        name,
        api=lambda rig: getattr(api, function)(rig, **options),
        operator=lambda rig: getattr(bpy.ops.posewright, function)(**options),
        command=command,
        **settings,
    )


_TO_ZXY = ("convert", "--to", "ZXY")
_BY_BONES = {"scene": lambda size, rng: keyed_rig(100, rng, size), "size": 70, "unit": "bones"}
_BY_FRAMES = {"scene": keyed_rig, "clips": [LONG_CLIP]}

JOBS = [
    _job("Scan", ("check",), "scan_rotations", writes=False, core=_assess, **_BY_FRAMES),
    _job("Scan", ("check",), "scan_rotations", writes=False, **_BY_BONES),
    _job("Convert", _TO_ZXY, "convert_rotations", core=_fit, **_BY_FRAMES),
    _job("Convert", _TO_ZXY, "convert_rotations", **_BY_BONES),
    _job(
        "Repair",
        ("repair",),
        "repair_flips",
        scene=lambda size, rng: keyed_rig(size, rng, wrapped=True),
    ),
]
