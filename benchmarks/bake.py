"""Baking IK: 30 bones keyed on every frame, two-bone IK on four limbs, eight bones baked."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np

from posewright import api
from posewright.core import ik
from posewright.core.rotation import quaternion
from posewright.scene import actions, baking, channels, curves, posing, versions
from posewright.scene.motion import Changes

from .harness import Job, Row, timed
from .harness.timing import peak_memory

LIMBS = {"arm.L": (0.2, 1.4), "arm.R": (-0.2, 1.4), "leg.L": (0.1, 0.9), "leg.R": (-0.1, 0.9)}
"""Where each starts, across and up."""
BAKED = [f"{limb}.{link}" for limb in LIMBS for link in (0, 1)]
SKIN_SIDE = 448
"""A square grid of this many vertices a side has 200,000."""


def wander(rng: np.random.Generator, frames: int, reach: float) -> Any:
    """A smooth random path (frames, 3) about the origin."""
    phases = np.arange(frames)[:, None, None] * rng.uniform(0.02, 0.12, (3, 2))
    return reach * np.sin(phases + rng.uniform(0, 6, (3, 2))).mean(axis=-1)


def limbed_rig(frames: int, rng: np.random.Generator, bones: int = 30) -> Any:
    """A rig with IK constraints, whose targets are keyed on every frame too."""
    scene: Any = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, frames
    rig = _armature(bones)
    times = np.arange(1.0, frames + 1)
    turns = {bone.name: quaternion.from_rotvec(wander(rng, frames, 0.1)) for bone in rig.pose.bones}
    baking.bake(rig, times, Changes(turns, {"spine.0": wander(rng, frames, 0.04)}), "Action")
    for limb, (x, z) in LIMBS.items():
        constraint = rig.pose.bones[f"{limb}.1"].constraints.new("IK")
        constraint.chain_count, constraint.pole_angle = 2, -np.pi / 2
        for role, at in (("target", (x, 0, z - 0.5)), ("pole_target", (x, -1, z - 0.3))):
            empty = bpy.data.objects.new(f"{limb} {role}", None)
            scene.collection.objects.link(empty)
            path = np.add(at, wander(rng, frames, 0.12))
            baking.bake(empty, times, Changes(locations={None: path}), "Action")
            setattr(constraint, role, empty)
    return rig


def _armature(count: int) -> Any:
    rig: Any = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    context: Any = bpy.context
    context.scene.collection.objects.link(rig)
    context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")

    def add_chain(name: str, points: list[Any], parent: Any = None) -> None:
        for index in range(len(points) - 1):
            bone = rig.data.edit_bones.new(f"{name}.{index}")
            bone.head, bone.tail, bone.parent = points[index], points[index + 1], parent
            parent = bone

    add_chain("spine", [(0, 0, 0.9 + 0.13 * step) for step in range(7)])
    for limb, (x, z) in LIMBS.items():
        points = [(x, y, z - drop) for y, drop in ((0, 0), (-0.05, 0.4), (0, 0.8), (-0.1, 0.85))]
        add_chain(limb, points, rig.data.edit_bones["spine.3" if "arm" in limb else "spine.0"])
    for extra in range(count - len(rig.data.edit_bones)):
        add_chain(f"extra{extra}", [(0, 0, 1.7), (0, 0.1, 1.7)], rig.data.edit_bones["spine.5"])
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        versions.set_selected(bone, bone.name in BAKED)
    return rig


def _add_skin(rig: Any) -> None:
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=SKIN_SIDE - 1, y_subdivisions=SKIN_SIDE - 1)
    context: Any = bpy.context
    skin = context.object
    shares = np.array_split(np.arange(len(skin.data.vertices)), len(rig.pose.bones))
    for bone, share in zip(rig.pose.bones, shares, strict=True):
        skin.vertex_groups.new(name=bone.name).add(share.tolist(), 1.0, "REPLACE")
    skin.modifiers.new("Skin", "ARMATURE").object = rig
    skin.select_set(False)
    context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")


def _ours(rig: Any) -> bool:
    api.goals_from_constraints(rig)
    return api.bake_ik(rig).met


def _nla_bake(rig: Any, keep_others: bool = True) -> None:
    """Only into the current action does it keep the other bones' keys, as our bake does."""
    scene: Any = bpy.context.scene
    rig.select_set(True)
    bpy.ops.nla.bake(
        frame_start=1,
        frame_end=scene.frame_end,
        visual_keying=True,
        use_current_action=keep_others,
        bake_types={"POSE"},
        channel_types={"ROTATION"},
    )


def _script(rig: Any) -> None:
    """The quickest way with Blender's IK: step the frames, then write whole curves."""
    scene: Any = bpy.context.scene
    frames = np.arange(1.0, scene.frame_end + 1)
    matrices = np.empty((len(frames), len(rig.pose.bones), 4, 4))
    for row, frame in enumerate(frames):
        scene.frame_set(int(frame))
        matrices[row] = posing.read_matrices(rig)
    clip = actions.new_clip(rig, "Script")
    for name in BAKED:
        bone = rig.pose.bones[name]
        rest = np.array(bone.parent.bone.matrix_local.inverted() @ bone.bone.matrix_local)
        own, parent = (matrices[:, rig.pose.bones.find(b.name)] for b in (bone, bone.parent))
        turns = quaternion.from_matrix((np.linalg.inv(parent @ rest) @ own)[:, :3, :3])
        for index, values in enumerate(turns.T):
            curve = clip.ensure(channels.data_path(bone, "rotation_quaternion"), index, name)
            curves.write_keys(curve, curves.Keys.at(frames, values, "BEZIER", "KEYFRAME"))


def _fresh(frames: int, seed: int, skin: bool = False) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = limbed_rig(frames, np.random.default_rng(seed))
    if skin:
        _add_skin(rig)
    bpy.context.evaluated_depsgraph_get()
    return rig


def _time(
    work: Callable[[Any], Any], frames: int, seed: int, skin: bool = False, repeats: int = 1
) -> tuple[float, Any]:
    runs = []
    for _ in range(repeats):
        runs.append(timed(partial(work, _fresh(frames, seed, skin))))
    return min(runs, key=lambda run: run[0])


def rows(rng: np.random.Generator) -> Iterator[Row]:
    seed = int(rng.integers(2**32))
    for frames, target in ((1000, 4), (5000, 10)):
        work = f"Bake, {frames:,} frames"
        ours, met = _time(_ours, frames, seed, repeats=3)
        memory = peak_memory(partial(_ours, _fresh(frames, seed)))
        note = f"{memory / 1e6:.0f} MB of arrays at the peak"
        yield Row(work, ours, "`nla.bake`", _time(_nla_bake, frames, seed)[0], target, note, met)
        alone = _time(partial(_nla_bake, keep_others=False), frames, seed)[0]
        note = "the peer's action lacks the other 22 bones"
        yield Row(work, ours, "`nla.bake` into a new action", alone, note=note)
        script = _time(_script, frames, seed, repeats=3)[0]
        yield Row(work, ours, "a `frame_set` script", script, 2, correct=met)
    ours, met = _time(_ours, 1000, seed, skin=True, repeats=3)
    peer = _time(_nla_bake, 1000, seed, skin=True)[0]
    yield Row("Bake, 1,000 frames, 200,000-vertex skin", ours, "`nla.bake`", peer, 50, correct=met)


def _with_goals(frames: int, rng: np.random.Generator, bones: int = 30) -> Any:
    rig = limbed_rig(frames, rng, bones)
    api.goals_from_constraints(rig)
    return rig


def _core(frames: int, rng: np.random.Generator) -> Callable[[], object]:
    joints, goals = [], list[ik.Goal]()
    for limb, (x, z) in LIMBS.items():
        upper, lower = f"{limb}.0", f"{limb}.1"
        joints += [ik.Joint(upper, None, 0.4, offset=(x, 0, z)), ik.Joint(lower, upper, 0.4)]
        goals.append(ik.Position(lower, np.add((x, 0.5, z), wander(rng, frames, 0.12))))
        goals.append(ik.Pole(upper, lower, np.add((x, 0.3, z + 1), wander(rng, frames, 0.12))))
    return lambda: ik.solve_clip(ik.Skeleton(joints), goals)


def _reach_forward(rig: Any) -> None:
    """Hold a real clip's left hand where it is on the current frame, relative to the hips."""
    hand = next(bone for bone in rig.pose.bones if bone.name.endswith("LeftHand"))
    target: Any = bpy.data.objects[api.add_goal(rig, hand.name).made[0]]
    bpy.context.evaluated_depsgraph_get()
    place = target.matrix_world.copy()
    target.parent, target.parent_type = rig, "BONE"
    target.parent_bone = hand.parent_recursive[-1].name
    target.matrix_world = place


def _operator(_: Any) -> object:
    operators: Any = bpy.ops
    return operators.posewright.bake_ik()


JOBS = [
    Job(
        "Bake IK",
        scene=_with_goals,
        api=api.bake_ik,
        operator=_operator,
        command=("ik",),
        core=_core,
        size=500,
        clips=["cmu_walk_12_01.bvh", "cmu_climb_hang_swing_long_01_03.bvh"],
        prepare_clip=_reach_forward,
    ),
    Job(
        "Bake IK",
        scene=lambda bones, rng: _with_goals(250, rng, bones),
        api=api.bake_ik,
        operator=_operator,
        command=("ik",),
        size=30,
        unit="bones",
    ),
]
