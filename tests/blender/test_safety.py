"""Seeded random rigs, actions and sequences of jobs, against the rules that keep work safe."""

import os

import bpy
import numpy as np
import pytest

from demo.character import TAIL, walking_character
from posewright import api
from posewright.core.rotation import modes, quaternion
from posewright.scene import actions, versions
from posewright.scene.channels import rotation_property
from tests.blender import rigs

SEEDS = range(int(os.environ.get("POSEWRIGHT_SEEDS", "12")))
LAST = 25
FRAMES = np.arange(1, LAST + 1)


def random_tree(rng):
    """A rig with awkward names, any rotation modes and sparse, uneven keys."""
    bones, tails = [], {None: np.array((0, 0, 1.0))}
    for number in range(rng.integers(5, 9)):
        name = f'b{number} "é" [x]'
        parent = bones[max(0, number - rng.choice([1, 1, 1, 2]))][0] if bones else None
        tails[name] = tails[parent] + rng.normal(0, 0.2, 3)
        options = {"roll": rng.uniform(-3, 3), "use_connect": bool(parent and rng.random() < 0.6)}
        bones.append((name, tails[parent], tails[name], parent, options))
    rig = rigs.armature(bones)
    for bone in rig.pose.bones:
        mode = bone.rotation_mode = str(rng.choice(modes.MODES))
        frames = sorted({1, LAST, *rng.integers(2, LAST, 3).tolist()})
        turns = quaternion.from_rotvec(np.cumsum(rng.normal(0, 0.35, (len(frames), 3)), axis=0))
        values = dict(zip(frames, modes.track(turns, mode), strict=True))
        rigs.key(bone, rotation_property(mode), values, rng.choice(["BEZIER", "BEZIER", "LINEAR"]))
    rigs.key(rig.pose.bones[0], "location", {1: (0, 0, 0), LAST: rng.normal(0, 0.3, 3)})
    return rig, [bone[0] for bone in bones[-2:]]


def random_scene(rng):
    rig, loose = (
        random_tree(rng) if rng.random() < 0.6 else (walking_character(LAST, skin=False), TAIL)
    )
    rig.scale = [rng.choice([0.01, 1, 100])] * 3
    rig.rotation_euler.z = rng.uniform(-3, 3)
    layering = rng.choice(["none", "none", "none", "strip", "layer", "tweak"])
    if layering != "none":
        strip = rigs.push_down(rig)
        if layering == "layer":
            rig.animation_data.action_blend_type = "COMBINE"
            rigs.key(rig.pose.bones[0], "location", {1: (0, 0, 0), LAST: (0.05, 0, 0)})
        if layering == "tweak":
            strip.select, rig.animation_data.nla_tracks.active = (
                True,
                rig.animation_data.nla_tracks[0],
            )
            rig.animation_data.use_tweak_mode = True
    bpy.ops.object.mode_set(mode=rng.choice(["OBJECT", "POSE"]))
    for bone in rig.pose.bones:
        versions.set_selected(bone, bool(rng.random() < 0.3))
    bpy.context.scene.frame_end = LAST
    bpy.context.scene.frame_set(int(rng.integers(2, LAST)))
    return rig, list(loose)


def random_job(rig, loose, rng):
    """A job's name, its call, and the frames that it may change."""
    first = int(rng.integers(3, 10))
    frames = (first, first + int(rng.integers(4, 12))) if rng.random() < 0.5 else None
    ranged = {"frames": frames}
    to = str(rng.choice(["best", *modes.MODES]))
    method = str(rng.choice(["slerp", "squad"]))
    name = str(
        rng.choice(["ik", "feet", "follow", "offset", "interpolate", "convert", "repair", "scan"])
    )
    if name == "ik":
        made = api.add_goal(rig, loose[-1], kind=str(rng.choice(["POSITION", "POSE", "AIM"]))).made
        bpy.data.objects[made[0]].location.z += 0.1 * rig.scale.z
    if name == "offset":
        now = bpy.context.scene.frame_current
        frames = (max(1, now - 4), min(LAST, now + 4))
    call = {
        "ik": lambda: api.bake_ik(rig, **ranged),
        "feet": lambda: api.lock_feet(rig, **ranged),
        "follow": lambda: api.follow_through(rig, loose, pre_roll=0.2, **ranged),
        "offset": lambda: api.offset_rotations(rig, (10, 0, 20), bones=loose, frames=frames),
        "interpolate": lambda: api.interpolate_rotations(rig, method),
        "convert": lambda: api.convert_rotations(rig, to),
        "repair": lambda: api.repair_flips(rig),
        "scan": lambda: api.scan_rotations(rig),
    }[name]
    changed = {"convert": (0, -1), "scan": (0, -1), "interpolate": None, "repair": None}
    return name, call, changed.get(name, frames) or (1, LAST)


def surroundings(rig):
    context = bpy.context
    return {
        "frame": context.scene.frame_current,
        "mode": rig.mode,
        "active": context.object,
        "selection": [versions.is_selected(bone) for bone in rig.pose.bones],
        "tweaking": rig.animation_data.use_tweak_mode,
        "data": [len(kind) for kind in (bpy.data.scenes, bpy.data.objects, bpy.data.armatures)],
        "bones": [(bone.name, len(bone.constraints)) for bone in rig.pose.bones],
    }


def all_keys(rig):
    return {action.name: rigs.fingerprint(rig, action) for action in bpy.data.actions}


def local_play(rig):
    """Each bone relative to its parent, so that one bone's error is not charged to another."""
    played = rigs.play(rig, FRAMES)
    names = [bone.name for bone in rig.pose.bones]
    parents = [names.index(b.parent.name) if b.parent else -1 for b in rig.pose.bones]
    above = np.concatenate([played, np.tile(rigs.world(rig), (LAST, 1, 1, 1))], axis=1)
    return np.linalg.inv(above[:, parents]) @ played


def assert_baked_keys_are_continuous(rig):
    quaternions = {}
    for curve in rigs.curves(rig) if rig.animation_data.action else ():
        points = curve.keyframe_points
        assert np.isfinite([(*p.co, *p.handle_left, *p.handle_right) for p in points]).all()
        if curve.data_path.endswith("quaternion"):
            baked = [p.co.x for p in points if p.type == "GENERATED"]
            samples = [[curve.evaluate(f + step) for f in baked] for step in (0, 1)]
            quaternions.setdefault(curve.data_path, []).append(samples)
    for path, samples in quaternions.items():
        if len({len(component[0]) for component in samples}) == 1:
            before, after = np.array(samples).swapaxes(0, 1)
            assert ((before * after).sum(axis=0) > 0).all(), path


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_jobs_keeps_the_users_work(seed):
    rng = np.random.default_rng(seed)
    rig, loose = random_scene(rng)
    done = 0
    for _ in range(5):
        name, call, (first, last) = random_job(rig, loose, rng)
        played, around, keys = local_play(rig), surroundings(rig), all_keys(rig)
        rotation_modes = [bone.rotation_mode for bone in rig.pose.bones]
        try:
            assert call().summary()
            done += 1
        except api.PosewrightError:
            assert all_keys(rig) == keys, name
            name, first, last = f"refused {name}", 0, -1

        assert surroundings(rig) == around, name
        if name != "convert":
            assert [bone.rotation_mode for bone in rig.pose.bones] == rotation_modes, name
        if name not in {"convert", "interpolate"}:
            assert {action: all_keys(rig).get(action) for action in keys} == keys, name
            assert all(bpy.data.actions[action].users for action in keys), name
        assert_baked_keys_are_continuous(rig)
        spared = (first > FRAMES) | (last < FRAMES)
        now, then = local_play(rig)[spared], played[spared]
        turned = rigs.degrees_between(now, then).max(initial=0)
        assert turned < (0.1 if name == "convert" else 0.005), name
        assert np.abs(now - then)[..., :3, 3].max(initial=0) < 1e-4, name
    assert done


@pytest.mark.parametrize(
    "job",
    [
        api.bake_ik,
        api.lock_feet,
        api.scan_rotations,
        api.make_loop,
        lambda rig: api.interpolate_rotations(rig, "squad"),
        lambda rig: api.convert_rotations(rig, "QUATERNION"),
        lambda rig: api.follow_through(rig, TAIL, pre_roll=0),
        lambda rig: api.offset_rotations(rig, (10, 0, 0), bones="head", frames=(1, 9)),
    ],
)
def test_curves_of_a_bone_that_is_gone_are_kept_and_named(job):
    rig = walking_character(LAST, skin=False)
    api.add_goal(rig, "hand.L")
    path = 'pose.bones["gone"].location'
    actions.active_clip(rig).ensure(path, 0, "gone").keyframe_points.insert(3, 1.0)
    assert any("do not exist: gone" in note for note in job(rig).notes)
    assert (path, 0) in rigs.fingerprint(rig)
