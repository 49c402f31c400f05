"""Automatic limits, judged by where they let the bones go."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scipy.spatial.transform import Rotation

from demo.character import build_character, walking_character
from posewright import api
from posewright.core import ik
from posewright.scene import joints, sampling, symmetry, timing
from posewright.scene.rig import read_rig
from tests.blender import rigs

HINGES = {"shin.L", "shin.R", "forearm.L", "forearm.R"}


def hinges(report):
    return {bone.bone for bone in report.bones if bone.evidence}


def turn_in_range(rig, name, degrees):
    """Pose a bone by a rotation vector in the axes of its range."""
    bone = rig.pose.bones[name]
    axes = Rotation.from_euler("xyz", bone.posewright_range.axes[:])
    x, y, z, w = Rotation.from_rotvec(axes.apply(np.radians(degrees))).as_quat()
    bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", (w, x, y, z)


def tail_travel(rig, name, degrees):
    before = rigs.tail(rig, name)
    turn_in_range(rig, name, degrees)
    moved = rigs.tail(rig, name) - before
    turn_in_range(rig, name, (0, 0, 0))
    return moved


def worst_violation(rig, names):
    """How far, in degrees, the solver's reading of the limits would move the clip."""
    motion = sampling.play(read_rig(rig, names), timing.frames_of(rig))
    skeleton = ik.Skeleton([joints.read_joint(rig.pose.bones[name]) for name in names])
    played = motion.rotations[:, [motion.rig.index[name] for name in names]]
    kept = ik.project(skeleton, ik.Pose(played)).rotations
    return np.degrees(2 * np.arccos(np.minimum(np.abs((played * kept).sum(-1)), 1))).max()


def reshape(rig, change):
    bpy.ops.object.mode_set(mode="EDIT")
    for index, bone in enumerate(rig.data.edit_bones):
        change(index, bone)
    bpy.ops.object.mode_set(mode="OBJECT")


def roll_at_random(index, bone):
    bone.roll = 0.5 + np.pi / 2 * (index * 7 % 4)


def straighten(index, bone):
    if bone.name in HINGES:
        bone.head.y = 0


def anonymous_quadruped():
    bones = [("b0", (0, 0.5, 1), (0, 0, 1), None), ("b1", (0, 0, 1), (0, -0.5, 1), "b0")]
    for y, parent, knee in ((0.5, "b0", -0.1), (-0.5, "b1", 0.1)):
        for x in (0.15, -0.15):
            points = [(x, y, 1), (x, y + knee, 0.55), (x, y, 0.1), (x, y - 0.12, 0)]
            above = parent
            for head, tail in pairwise(points):
                bones.append((f"b{len(bones)}", head, tail, above))
                above = bones[-1][0]
    return rigs.armature(bones)


@pytest.mark.parametrize("changes", [(), (roll_at_random,), (straighten, roll_at_random)])
@pytest.mark.parametrize("turn", [(0, 0, 0), (90, 0, 0), (0, 0, 135)])
def test_knees_bend_backward_and_elbows_forward(changes, turn):
    rig = build_character(skin=False)
    for change in changes:
        reshape(rig, change)
    placed = Rotation.from_euler("xyz", turn, degrees=True)
    matrix = np.eye(4)
    matrix[:3, :3] = 100 * placed.as_matrix()
    rig.data.transform(Matrix(matrix.tolist()))
    rig.data.update_tag()
    rig.scale = (0.01,) * 3

    assert hinges(api.auto_limits(rig)) == HINGES
    for name in HINGES:
        own = rig.pose.bones[name].posewright_range
        assert own.min[1:] == own.max[1:] == (0, 0)
        assert -6 < np.degrees(own.min[0]) <= 0.01
        moved = placed.inv().apply(tail_travel(rig, name, (5, 0, 0)))
        assert moved[1] / np.linalg.norm(moved) * (1 if "shin" in name else -1) > 0.98


def test_the_clip_outranks_the_usual_direction():
    rig = build_character(skin=False)
    reshape(rig, straighten)
    shin = rig.pose.bones["shin.L"]
    rigs.key(shin, "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)})
    bpy.context.scene.frame_set(9)
    assert rigs.tail(rig, "shin.L")[1] < -0.2  # Forward, like a bird's.
    bpy.context.scene.frame_set(1)
    api.auto_limits(rig)
    assert tail_travel(rig, "shin.L", (20, 0, 0))[1] < -0.1


def test_hips_open_further_forward_and_outward_than_back_and_across():
    rig = build_character(skin=False)
    api.auto_limits(rig)
    for side, outward in (("L", 1), ("R", -1)):
        name = f"thigh.{side}"
        own = rig.pose.bones[name].posewright_range
        widest = np.where(np.abs(own.max) > np.abs(own.min), 30, -30)
        assert tail_travel(rig, name, widest * (1, 0, 0))[1] < -0.1
        assert tail_travel(rig, name, widest * (0, 0, 1))[0] * outward > 0.1


def test_a_quadruped_needs_no_names():
    report = api.auto_limits(anonymous_quadruped())
    parts = {bone.bone: bone.part for bone in report.bones if bone.evidence}
    assert parts == {"b3": "knee", "b6": "knee", "b9": "elbow", "b12": "elbow"}


def test_the_clip_stays_legal_however_wild_and_no_key_changes():
    rig = walking_character(25, skin=False)
    rng = np.random.default_rng(4)
    for name in ("shin.L", "hand.R", "spine", "toe.L"):
        turns = Rotation.from_rotvec(rng.normal(0, 0.5, (25, 3))).as_quat()[:, [3, 0, 1, 2]]
        rigs.key(rig.pose.bones[name], "rotation_quaternion", dict(enumerate(turns, 1)))
    keys = rigs.fingerprint(rig)
    names = [bone.bone for bone in api.auto_limits(rig).bones]
    assert worst_violation(rig, names) < 0.01
    assert rigs.fingerprint(rig) == keys
    assert not {"hips", "tail.1"} & set(names)


def test_limits_that_are_there_are_kept_unless_overwritten():
    rig = build_character(skin=False)
    api.set_limits(rig, "shin.L", x=(5, 90))
    rig.pose.bones["shin.R"].use_ik_limit_x = True
    report = api.auto_limits(rig)
    assert hinges(report) == {"forearm.L", "forearm.R"}
    assert "shin.L, shin.R" in report.notes[0]
    assert np.degrees(rig.pose.bones["shin.L"].posewright_range.max[0]) == pytest.approx(90)
    assert hinges(api.auto_limits(rig, bones=["shin*"], overwrite=True)) == {"shin.L", "shin.R"}


def test_mirrored_limits_allow_the_mirrored_poses_whatever_the_rolls():
    rig = build_character(skin=False)
    reshape(rig, roll_at_random)
    api.set_limits(rig, "thigh.R", x=(-10, 70), y=(-5, 40), z=(-20, 50), axes=(10, 30, -20))
    assert [bone.bone for bone in api.mirror_limits(rig).bones] == ["thigh.L"]
    left, right = (rig.pose.bones[f"thigh.{side}"].posewright_range for side in "LR")
    for axis, (of_left, of_right) in enumerate(
        [(left.max, right.max), (left.min, right.max), (left.max, right.min)]
    ):
        turn_in_range(rig, "thigh.L", np.degrees(of_left) * np.eye(3)[axis])
        turn_in_range(rig, "thigh.R", np.degrees(of_right) * np.eye(3)[axis])
        assert rigs.tail(rig, "toe.L") * (-1, 1, 1) == pytest.approx(
            rigs.tail(rig, "toe.R"), abs=1e-4
        )


def test_with_both_sides_chosen_the_left_leads():
    rig = build_character(skin=False)
    api.set_limits(rig, "shin.L", x=(5, 90))
    api.set_limits(rig, "shin.R", x=(0, 20))
    (mirrored,) = api.mirror_limits(rig).bones
    assert (mirrored.bone, mirrored.x, mirrored.y) == ("shin.R", (5, 90), None)


@pytest.mark.parametrize(
    "pair",
    [
        ("hand.L", "hand.R"),
        ("calf_l", "calf_r"),
        ("mixamorig:LeftArm", "mixamorig:RightArm"),
        ("Bip01 L Calf", "Bip01 R Calf"),
        ("LHipJoint", "RHipJoint"),
        ("lfemur", "rfemur"),
        ("LowerLeg.L.001", "LowerLeg.R.001"),
        ("RIG_Leg_L", "RIG_Leg_R"),
        ("b_LeftFoot01_017", "b_RightFoot01_021"),
    ],
)
def test_twins_are_found_by_any_usual_naming(pair):
    assert symmetry.counterparts(["Root", "LowerBack", *pair]).tolist() == [0, 1, 3, 2]
    assert [symmetry.is_left(name) for name in pair] == [True, False]


def test_bad_input_names_the_cause_and_changes_nothing():
    rig = rigs.chain([(0, 0, 0), (0, 0, 1)])
    for call, message in (
        (lambda: api.auto_limits(rig), "No arm or leg"),
        (lambda: api.auto_limits(rigs.empty()), "not an armature"),
        (lambda: api.set_limits(rig, "bone0", x=(90, 5)), "x must be the least"),
        (lambda: api.set_limits(rig, "bone0", z=(0, np.nan)), "z must be"),
        (lambda: api.set_limits(rig, ["bone0", "bone7"], x=(0, 5)), "no bone 'bone7'"),
        (lambda: api.mirror_limits(rig), "a twin"),
    ):
        with pytest.raises(api.PosewrightError, match=message):
            call()
    assert not any(rig.pose.bones[0].posewright_range.use)


def test_the_operators_work_on_the_selection(addon):
    rig = build_character(skin=False)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.posewright.auto_limits()
    bpy.ops.pose.select_all(action="DESELECT")
    bpy.ops.object.select_pattern(pattern="shin.R")
    bpy.ops.posewright.clear_limits()
    assert [any(rig.pose.bones[f"shin.{side}"].posewright_range.use) for side in "LR"] == [
        True,
        False,
    ]
    bpy.ops.pose.select_all(action="DESELECT")
    bpy.ops.posewright.mirror_limits()
    assert all(rig.pose.bones["shin.R"].posewright_range.use)


@pytest.mark.parametrize(
    "name",
    [
        "biped_walk_scale_001.fbx",
        "cmu_walk_12_01.bvh",
        "fair_zombie_walk_z_up.bvh",
        "gdquest_mannequin.glb",
        "khronos_fox.glb",
        "mass_run.bvh",
        "robot_expressive.glb",
        "rokoko_dance.bvh",
    ],
)
def test_real_rigs_get_four_hinges_that_hold_their_clip(data, name):
    rig = api.open_file(data / name).rig
    report = api.auto_limits(rig)
    assert len(hinges(report)) == 4
    assert worst_violation(rig, [bone.bone for bone in report.bones]) < 0.6
    assert len(api.mirror_limits(rig, bones=list(hinges(report))).bones) == 2
