"""Slerp, squad and Tween against their peers, the blending jobs, and in-betweens of real clips."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from posewright import api
from posewright.core.rotation import quaternion
from posewright.core.rotation.slerp import slerp
from posewright.core.rotation.squad import squad
from posewright.scene import actions, channels, curves, sampling, timing
from posewright.scene.rig import read_rig
from tests.blender import rigs

from .harness import Job, Row, cpu_time, markdown_table, open_clip, timed
from .harness.jobs import DATA

SAMPLES = 1_000_000
SPACING = 8
CLIPS = (
    "cmu_walk_12_01.bvh",
    "mass_run.bvh",
    "mass_cartwheel.bvh",
    "mass_backflip.bvh",
    "rokoko_dance.bvh",
    "fair_zombie_walk_z_up.bvh",
    "cmu_acrobatics_49_08.fbx",
    "biped_walk_scale_001.fbx",
    "khronos_fox.glb",
)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield from _sample_rows(rng)
    for method in ("slerp", "squad"):
        yield _tween_row(method, rng)


def _sample_rows(rng: np.random.Generator) -> Iterator[Row]:
    import quaternion as peer

    def agree(ours: Any, theirs: Any) -> bool:
        return bool(quaternion.angle_between(ours, peer.as_float_array(theirs)).max() < 1e-9)

    a, b = quaternion.normalize(rng.normal(size=(2, SAMPLES, 4)))
    t = rng.random(SAMPLES)
    ours = partial(slerp, a, b, t)
    theirs = partial(np.slerp_vectorized, peer.as_quat_array(a), peer.as_quat_array(b), t)
    work = "Slerp, a million pairs"
    yield Row(
        work,
        cpu_time(ours),
        "numpy-quaternion",
        cpu_time(theirs),
        1,
        correct=agree(ours(), theirs()),
    )

    # Steps of one size, so that the guard against overshoot, which the peer lacks, stays idle.
    steps = quaternion.from_rotvec(0.5 * Rotation.random(1000, rng).apply([1.0, 0.0, 0.0]))
    keys, times = steps.copy(), np.arange(1000.0)
    for index in range(1, len(keys)):
        keys[index] = quaternion.multiply(keys[index - 1], steps[index])
    at = np.linspace(1.0, 998.0, SAMPLES)
    ours, theirs = (
        partial(squad, times, keys, at),
        partial(peer.squad, peer.as_quat_array(keys), times, at),
    )
    work = "Squad, a million samples of 1,000 keys"
    yield Row(
        work,
        cpu_time(ours),
        "numpy-quaternion",
        cpu_time(theirs),
        2,
        correct=agree(ours(), theirs()),
    )


def _tween_row(method: str, rng: np.random.Generator) -> Row:
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = keyed_rig(49, 200, rng)
    session = api.Tween(rig)

    def step(factor: float) -> None:
        session.show(factor, method)
        bpy.context.view_layer.update()

    seconds = [timed(partial(step, factor))[0] for factor in np.linspace(0.0, 1.0, 60)]
    reached = rigs.world(rig, "bone199")
    return Row(
        f"Tween step by {method}, 200 bones, evaluated",
        float(np.median(seconds)),
        "a 60 Hz frame",
        1 / 60,
        target=1 / 60 / 0.004,
        note=f"95th percentile {np.percentile(seconds, 95) * 1e3:.2g} ms",
        correct=bool(rigs.degrees_between(reached, rigs.play(rig, [25])[0, -1]) < 0.01),
    )


def keyed_rig(frames: int, bones: int, rng: np.random.Generator) -> Any:
    """Limbs of five bones, Euler and quaternion by turns, with a key on every eighth frame."""
    rig = rigs.armature(
        [
            (
                f"bone{i}",
                (i // 5, 0, i % 5),
                (i // 5, 0, i % 5 + 1),
                f"bone{i - 1}" if i % 5 else None,
            )
            for i in range(bones)
        ]
    )
    clip = actions.clip_to_write(rig, "Action")
    at = np.arange(1.0, frames + 1, SPACING)
    for index, bone in enumerate(rig.pose.bones):
        bone.rotation_mode = "XYZ" if index % 2 else "QUATERNION"
        for prop in ("location", channels.rotation_property(bone.rotation_mode), "scale"):
            rest = np.array(getattr(bone, prop)[:])
            values = rest + rng.uniform(-0.2, 0.2, (len(at), len(rest))) * (prop != "scale")
            if prop == "rotation_quaternion":
                values = quaternion.normalize(values)
            for axis, channel in enumerate(values.T):
                curve = clip.ensure(channels.data_path(bone, prop), axis, bone.name)
                curves.write_keys(curve, curves.Keys.at(at, channel, "BEZIER", "KEYFRAME"))
    bpy.context.scene.frame_set(20)
    return rig


def _jobs(name: str, call: Any, operator: Any, command: tuple[str, ...] = ()) -> list[Job]:
    return [
        Job(name, lambda size, rng: keyed_rig(size, 30, rng), call, operator, command),
        Job(
            name,
            lambda size, rng: keyed_rig(97, size, rng),
            call,
            operator,
            command,
            size=20,
            unit="bones",
        ),
    ]


_ACTION = "Rig Action"
JOBS = [
    *_jobs(
        "Interpolate",
        lambda rig: api.interpolate_rotations(rig, "squad"),
        lambda rig: bpy.ops.posewright.interpolate(method="SQUAD"),
        ("interpolate", "--method", "squad"),
    ),
    *_jobs(
        "Crossfade",
        lambda rig: api.crossfade(rig, _ACTION, _ACTION),
        lambda rig: bpy.ops.posewright.crossfade(first=_ACTION, second=_ACTION),
        ("crossfade", "--from", _ACTION, "--to", _ACTION),
    ),
    *_jobs("Make Loop", api.make_loop, lambda rig: bpy.ops.posewright.make_loop()),
    *_jobs(
        "Offset",
        lambda rig: api.offset_rotations(rig, (20, 0, 0)),
        lambda rig: bpy.ops.posewright.offset(turn=(0.35, 0, 0)),
    ),
]


def tables(rng: np.random.Generator) -> Iterator[str]:
    if DATA.is_dir():
        headings = ("Clip", "Rotations", "Frames a second", "Blender's curves", "Slerp", "Squad")
        yield markdown_table(headings, [_thinned_line(name) for name in CLIPS])


def _thinned_line(name: str) -> list[str]:
    """Mean and largest error, in degrees, of a clip rebuilt from every eighth frame."""
    obj = open_clip(name)
    rig = read_rig(obj)
    frames = timing.frames_of(obj)[name.startswith("cmu_walk") :]  # It starts with a T-pose.
    frames = frames[: (len(frames) - 1) // SPACING * SPACING + 1]
    original = sampling.play(rig, frames).rotations
    moving = quaternion.angle_between(original, original[0]).max(axis=0) > np.radians(1.0)
    for curve in actions.active_clip(obj).curves():
        kept = frames[::SPACING]
        curves.write_keys(
            curve, curves.Keys.at(kept, curves.sample(curve, kept), "BEZIER", "KEYFRAME")
        )

    def errors() -> str:
        angles = quaternion.angle_between(sampling.play(rig, frames).rotations, original)
        between = np.degrees(angles[np.arange(len(frames)) % SPACING > 0][:, moving])
        return f"{between.mean():.2f} / {between.max():.0f}"

    cells = [errors()]
    for method in ("slerp", "squad"):
        api.interpolate_rotations(obj, method, tolerance=0.01)
        cells.append(errors())
    kind = "quaternion" if "QUATERNION" in rig.rotation_modes else "Euler"
    return [f"`{name}`", kind, f"{timing.frame_rate(obj):.0f}", *cells]
