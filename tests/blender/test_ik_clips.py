"""Bake, judged by what Blender plays back."""

import math

import bpy
import numpy as np
import pytest

from demo.character import walking_character
from posewright import api
from tests.blender import rigs
from tests.blender.commands import run_command


def moving(points, name="Target"):
    target = rigs.empty(points[0], name)
    rigs.key(target, "location", dict(enumerate(points, 1)), "LINEAR")
    return target


def played(rig, count, bone="shin"):
    """The bone's matrices and its tail on each frame."""
    matrices = rigs.play(rig, range(1, count + 1), [bone])[:, 0]
    return matrices, (matrices @ (0, rig.data.bones[bone].length, 0, 1))[:, :3]


def test_the_knee_keeps_its_side_as_the_target_crosses_under_the_hip():
    points = [(0, y, 0.3) for y in np.linspace(-0.0525, 0.0475, 21)]
    rig = rigs.leg()
    api.add_goal(rig, "shin", moving(points))
    assert api.bake_ik(rig).frames == (1, 21)
    shin, ankle = played(rig, 21)
    assert np.abs(ankle - points).max() < 1e-4
    assert np.linalg.norm(np.diff(shin[:, :3, 3], axis=0), axis=1).max() < 0.01


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "YZX"])
def test_a_target_circling_behind_the_root_flips_nothing(mode):
    turn = np.radians(np.arange(0, 480, 1.5))
    points = np.stack([0.6 * np.sin(turn), 0.6 * np.cos(turn), 0 * turn], axis=1)
    rig = rigs.chain([(0, 0, 0), (0, 0.5, 0.05), (0, 1, 0)], ["thigh", "shin"])
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    api.add_goal(rig, "shin", moving(points))
    assert api.bake_ik(rig).met
    halves = rigs.play(rig, np.arange(1, len(turn), 0.5))
    assert rigs.degrees_between(halves[:-2], halves[2:]).max() < 5
    assert rigs.degrees_between(halves[:-1], halves[1:]).max() < 5
    assert np.abs(played(rig, len(turn))[1] - points).max() < 1e-4


def test_every_legal_target_of_a_limited_arm_is_reached_inside_the_limits():
    lengths, limits = (0.4, 0.35, 0.25), np.radians([(-60, 60), (0, 140), (-70, 70)])
    rig = rigs.chain([(0, y, 0) for y in np.cumsum((0, *lengths))])
    for bone, (lower, upper) in zip(rig.pose.bones, limits, strict=True):
        bone.rotation_mode = "XYZ"
        bone.lock_ik_y = bone.lock_ik_z = bone.use_ik_limit_x = True
        bone.ik_min_x, bone.ik_max_x = lower, upper
    angles = np.cumsum(np.random.default_rng(4).uniform(*limits.T, (200, 3)), axis=1)
    points = np.stack([0 * angles, np.cos(angles), np.sin(angles)], axis=1) @ lengths
    api.add_goal(rig, "bone2", moving(points))
    assert api.bake_ik(rig).met
    assert np.linalg.norm(played(rig, 200, "bone2")[1] - points, axis=1).max() < 1e-4
    for frame in range(1, 201):
        bpy.context.scene.frame_set(frame)
        turns = np.array([bone.matrix_basis.to_euler("XYZ") for bone in rig.pose.bones])
        assert np.abs(turns[:, 1:]).max() < 1e-5
        assert ((limits[:, 0] - 1e-5 <= turns[:, 0]) & (turns[:, 0] <= limits[:, 1] + 1e-5)).all()


def test_softness_eases_the_knee_into_full_reach():
    rig = rigs.leg()
    target = moving([(0, 0, z) for z in np.linspace(0.1, 0, 11)])
    api.add_goal(rig, "shin", target, pole=rigs.empty((0, -1, 0.5), "Pole"), softness=0.05)
    api.bake_ik(rig)
    reach = np.linalg.norm(played(rig, 11)[1] - (0, 0, 1), axis=1)
    assert np.abs(np.diff(np.degrees(2 * np.arccos(reach)))).max() <= 3.6


def test_only_the_arms_rotation_curves_change():
    rig = walking_character(25, skin=False)
    original, before = rig.animation_data.action, rigs.fingerprint(rig)
    bpy.context.scene.frame_set(7)
    api.add_goal(rig, "hand.L", rigs.empty((0.3, -0.5, 1.1)))
    report = api.bake_ik(rig)
    after = rigs.fingerprint(rig)
    changed = {path for path, index in after if after[path, index] != before.get((path, index))}
    assert {path.split('"')[1] for path in changed} == {"upper_arm.L", "forearm.L", "hand.L"}
    assert all(".rotation_" in path for path in changed)
    assert rigs.fingerprint(rig, original) == before
    assert (report.action, bpy.context.scene.frame_current) == ("Walk IK", 7)


def test_influence_can_be_animated_and_survives_renaming():
    rig, holder = rigs.leg(), rigs.chain([(0, 0, 0.4), (0, 1, 0.4)], ["aim"], "Holder")
    api.add_goal(rig, "shin", holder.pose.bones["aim"])
    rigs.key(rig.pose.bones["shin"], "posewright_influence", {1: 0, 5: 1}, "LINEAR")
    rig.data.bones["shin"].name, holder.data.bones["aim"].name = 'ca"lf', "mark"
    api.bake_ik(rig)
    assert played(rig, 5, 'ca"lf')[1][:, 2] == pytest.approx(np.linspace(0, 0.4, 5), abs=1e-4)


def test_cancelling_changes_nothing():
    rig = rigs.leg()
    rig.pose.bones["thigh"].constraints.new("LIMIT_SCALE")
    api.add_goal(rig, "shin", moving([(0, 0.01 * n, 0.3) for n in range(40)]))
    sizes = [len(kind) for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.actions)]
    steps = api.bake_ik.steps(rig)
    while next(steps) < 0.52:
        pass
    steps.close()
    assert [len(kind) for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.actions)] == sizes
    assert rig.animation_data is None


def constrained_leg(pole_angle=-math.pi / 2, **options):
    rig = rigs.chain([(0, 0, 1), (0, -0.05, 0.5), (0, 0, 0)], ["thigh", "shin"])
    rigs.key(rig, "location", {1: (0, 0, 0), 20: (0, 0.1, 0)})
    constraint = rig.pose.bones["shin"].constraints.new("IK")
    constraint.target = moving([(0.01 * n, 0, 0.1 + 0.02 * n) for n in range(20)])
    constraint.pole_target = rigs.empty((0.3, -1, 0.5), "Pole")
    constraint.chain_count, constraint.pole_angle = 2, pole_angle
    for name, value in options.items():
        setattr(constraint, name, value)
    return rig, constraint


@pytest.mark.parametrize("pole_angle", [-math.pi / 2, 0.0, 0.7, math.pi])
def test_an_adopted_constraint_plays_the_same_from_keys(pole_angle):
    rig, constraint = constrained_leg(pole_angle)
    before = rigs.play(rig, range(1, 21))
    assert api.goals_from_constraints(rig).bones == ["shin"]
    report = api.bake_ik(rig)
    assert (report.muted, "Muted" in report.notes[0]) == (["shin"], True)
    constraint.target.animation_data_clear()
    assert np.abs(rigs.play(rig, range(1, 21)) - before).max() < 3e-3
    assert constraint.mute


def test_muting_spares_other_frames_and_other_actions():
    rig, constraint = constrained_leg()
    original, before = rig.animation_data.action, rigs.play(rig, range(1, 21))
    api.goals_from_constraints(rig)
    for frames in ((8, 12), (15, 16)):
        api.bake_ik(rig, frames=frames)
    for frame in (20, 1, 7, 8, 12, 13, 14, 15, 16, 17, 10):
        bpy.context.scene.frame_set(frame)
        assert constraint.mute == (8 <= frame <= 12 or frame in (15, 16))
    assert np.abs(rigs.play(rig, range(1, 21)) - before).max() < 3e-3
    rig.animation_data.action = original
    for bone in rig.pose.bones:
        bone.rotation_quaternion = (1, 0, 0, 0)
    assert np.abs(rigs.play(rig, range(1, 21)) - before).max() < 1e-6


def test_a_constraint_that_cannot_be_reproduced_stays_and_is_named():
    rig, constraint = constrained_leg()
    rig.pose.bones["thigh"].ik_stretch = 0.1
    report = api.goals_from_constraints(rig)
    assert (report.bones, report.notes) == (
        [],
        ["'IK' on 'shin' stays active: it stretches 'thigh'."],
    )
    assert constraint.enabled


def test_goals_and_ranges_survive_on_a_library_override(tmp_path):
    library, shot = str(tmp_path / "rig.blend"), str(tmp_path / "shot.blend")
    rigs.key(rigs.leg(), "location", {1: (0, 0, 0), 5: (0, 0.1, 0)})
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    [linked] = wanted.objects
    bpy.context.scene.collection.objects.link(linked)
    with pytest.raises(api.PosewrightError, match="library override"):
        api.add_goal(linked, "shin")
    scene = bpy.context.scene
    rig = linked.override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    holder = rigs.chain([(0, 0, 0.3), (0, 1, 0.3)], ["aim"], "Holder")
    api.add_goal(rig, "shin", holder.pose.bones["aim"], softness=0.01)
    own = rig.pose.bones["shin"].posewright_range
    own.use, own.min, own.max = (True,) * 3, (0.1, 0, 0), (2, 0, 0)
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=shot)
        bpy.ops.wm.open_mainfile(filepath=shot, use_scripts=False)
        rig = bpy.data.objects["Rig", None]
        assert rig.pose.bones["shin"].posewright_range.min[0] == pytest.approx(0.1)
        assert api.bake_ik(rig).met
        assert rig.animation_data.action.library is None
        assert np.abs(played(rig, 5)[1] - (0, 0, 0.3)).max() < 1e-4


def test_the_command_bakes_a_goal(tmp_path):
    rigs.leg()
    moving([(0, 0.02 * n, 0.3) for n in range(5)], "Mark = 1")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    run_command("ik", tmp_path / "in.blend", "--goal", "shin=Mark = 1", "-o", tmp_path / "o.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "o.blend"), use_scripts=False)
    assert played(bpy.data.objects["Rig"], 5)[1][-1] == pytest.approx((0, 0.08, 0.3), abs=1e-4)
    with pytest.raises(api.PosewrightError, match=r"no bone 'Shin'.*'shin'"):
        run_command("ik", tmp_path / "in.blend", "--goal", "Shin=x", "-o", tmp_path / "x.blend")


def spoil_target(rig, target):
    target.location.x = math.nan


def delete_target(rig, target):
    bpy.data.objects.remove(target)


def hang_target(rig, target):
    target.parent, target.parent_type, target.parent_bone = rig, "BONE", "thigh"


def flatten_bone(rig, target):
    rig.pose.bones["thigh"].scale = (1, 0, 1)


def flatten_rig(rig, target):
    rig.scale = (0, 0, 0)


def cross_range(rig, target):
    own = rig.pose.bones["shin"].posewright_range
    own.use[0], own.min[0], own.max[0] = True, 1, -1


@pytest.mark.parametrize("job", [api.solve_pose, api.bake_ik])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_target, "'Target'.*not a number"),
        (delete_target, "'shin' has no target"),
        (hang_target, "'Target'.*hangs from 'thigh'"),
        (flatten_bone, "'thigh'.*scale of zero"),
        (flatten_rig, "'Rig'.*scale of zero"),
        (cross_range, "X range of bone 'shin'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(job, spoil, message):
    rig, target = rigs.leg(), rigs.empty((0, 0, 0.3))
    api.add_goal(rig, "shin", target)
    spoil(rig, target)
    with pytest.raises(api.PosewrightError, match=message):
        job(rig)
    assert rig.animation_data is None
    assert all(tuple(bone.rotation_quaternion) == (1, 0, 0, 0) for bone in rig.pose.bones)


def test_a_bone_of_no_length_is_carried():
    points = [(0, 0, 1), (0, 0, 0.5), (0, 0, 0.49999), (0, 0, 0)]
    rig = rigs.chain(points, ["thigh", "knee", "shin"])
    api.add_goal(rig, "shin", rigs.empty((0.1, 0, 0.3)))
    assert api.bake_ik(rig, frames=(1, 2)).met
    assert played(rig, 2)[1][1] == pytest.approx((0.1, 0, 0.3), abs=1e-4)


def test_a_rotation_mode_that_changes_over_time_is_refused():
    rig = rigs.leg()
    api.add_goal(rig, "shin", rigs.empty((0, 0, 0.3)))
    rigs.key(rig.pose.bones["shin"], "rotation_mode", {1: "XYZ", 9: "QUATERNION"})
    with pytest.raises(api.PosewrightError, match="rotation mode of 'shin'"):
        api.bake_ik(rig)
    assert len(bpy.data.actions) == 1
