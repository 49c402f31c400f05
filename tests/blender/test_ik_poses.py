"""Solve on one frame, judged by the pose that Blender evaluates."""

import math

import bpy
import numpy as np
import pytest

from posewright import api
from posewright.core import ik
from posewright.scene.settings.ik import SOLVERS
from tests.blender import rigs

KNEE = (0, -0.357, 0.65)


def bend(rig):
    thigh, shin = (rigs.tail(rig, name) - rigs.head(rig, name) for name in ("thigh", "shin"))
    return math.degrees(math.atan2(np.linalg.norm(np.cross(thigh, shin)), thigh @ shin))


def miss(rig, bone, target):
    return np.linalg.norm(rigs.tail(rig, bone) - rigs.world(target)[:3, 3])


def hinge(bone, lower=None, upper=None):
    bone.lock_ik_y = bone.lock_ik_z = True
    if lower is not None:
        bone.use_ik_limit_x = True
        bone.ik_min_x, bone.ik_max_x = math.radians(lower), math.radians(upper)


def leg_with_goal(at=(0, 0, 0.3), pole=None, **options):
    rig, target = rigs.leg(), rigs.empty(at)
    api.add_goal(rig, "shin", target, pole=pole and rigs.empty(pole, "Pole"), **options)
    return rig, target


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("hint", ["pole", "limit", "preferred", "none"])
def test_a_straight_leg_bends_the_way_it_is_told(hint, mode):
    rig, target = leg_with_goal(pole=(0, -1, 0.5) if hint == "pole" else None)
    shin = rig.pose.bones["shin"]
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    if hint == "limit":
        hinge(shin, 0, 150)
    if hint == "preferred":
        shin.posewright_range.preferred = (0.5, 0, 0)
    assert api.solve_pose(rig).met
    assert miss(rig, "shin", target) < 1e-4
    assert bend(rig) == pytest.approx(91.15, abs=0.02)
    assert hint == "none" or rigs.head(rig, "shin") == pytest.approx(KNEE, abs=1e-3)
    assert shin.rotation_mode == mode


@pytest.mark.parametrize("solver", [name for name, *_ in SOLVERS])
def test_every_solver_can_be_chosen(solver):
    assert {name for name, *_ in SOLVERS} == set(ik.SOLVERS)
    rig, target = leg_with_goal((0.2, 0.1, 0.4), pole=(0, -1, 0.5))
    rig.posewright.ik.solver = solver
    assert api.solve_pose(rig).met
    assert miss(rig, "shin", target) < 1e-4


def test_a_pole_cannot_break_a_hinge():
    rig, target = leg_with_goal(pole=(1, 0, 0.5))
    hinge(rig.pose.bones["thigh"])
    report = api.solve_pose(rig)
    assert abs(rigs.head(rig, "shin")[0]) < 1e-6
    assert miss(rig, "shin", target) < 1e-4
    assert not report.goals[0].pole_met
    assert "pole" in report.details()[0]


def test_a_range_may_exclude_the_rest_pose():
    rig, _ = leg_with_goal((0, 0, 0))
    own = rig.pose.bones["shin"].posewright_range
    own.use, own.min, own.max = (True,) * 3, (math.radians(5), 0, 0), (math.radians(150), 0, 0)
    [goal] = api.solve_pose(rig).goals
    assert bend(rig) == pytest.approx(5, abs=0.005)
    assert (goal.met, goal.limits) == (False, ["shin X"])
    assert goal.miss == pytest.approx(0.00095, abs=1e-5)


def test_limit_rotation_is_honoured_and_named():
    rig, target = leg_with_goal()
    shin = rig.pose.bones["shin"]
    limit = shin.constraints.new("LIMIT_ROTATION")
    limit.owner_space = "LOCAL"
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    limit.min_x, limit.max_x = -math.pi / 4, math.pi / 4
    [goal] = api.solve_pose(rig).goals
    assert bend(rig) == pytest.approx(45, abs=0.01)
    assert goal.miss == pytest.approx(miss(rig, "shin", target), abs=1e-5)
    assert goal.miss == pytest.approx(math.cos(math.pi / 8) - 0.7, abs=1e-4)
    assert "shin X" in goal.limits[0]


def test_locked_channels_keep_their_values():
    rig, target = leg_with_goal((0.2, 0.1, 0.4))
    shin = rig.pose.bones["shin"]
    shin.rotation_mode, shin.rotation_euler = "XYZ", (0.3, 0.2, 0.1)
    shin.lock_rotation = (False, True, True)
    api.solve_pose(rig)
    assert shin.rotation_euler[1:] == pytest.approx((0.2, 0.1), abs=1e-6)
    assert miss(rig, "shin", target) < 1e-4


def test_a_stiff_joint_does_less_of_the_work():
    turned = []
    for stiffness in (0.0, 0.9):
        rig = rigs.chain([(0, 0, 0), (0, 1, 0.2), (0, 2, 0), (0, 3, 0.3)])
        first = rig.pose.bones[0]
        first.ik_stiffness_x = first.ik_stiffness_y = first.ik_stiffness_z = stiffness
        api.add_goal(rig, "bone2", rigs.empty((0.4, 2.9, 0.5)))
        assert api.solve_pose(rig).met
        turned.append(first.rotation_quaternion.angle)
    assert turned[1] < turned[0] / 2


@pytest.mark.parametrize("scale", [(0.01,) * 3, (100,) * 3, (-1, 1, 1), (1, 2, 0.5), (-2, 1, 0.7)])
def test_the_object_may_be_turned_and_scaled(scale):
    size = np.abs(scale)
    rig = rigs.chain([(0, 1 / size[1], 0), (0, 0.5 / size[1], 0), (0, 0, 0)], ["thigh", "shin"])
    rig.scale, rig.rotation_euler = scale, (math.pi / 2, 0, 0)
    target = rigs.empty((0, 0, 0.3))
    api.add_goal(rig, "shin", target, pole=rigs.empty((0, -1, 0.5), "Pole"))
    before = rigs.world(rig)
    assert api.solve_pose(rig).met
    assert miss(rig, "shin", target) < 1e-4
    assert (rigs.world(rig) == before).all()
    assert rigs.head(rig, "shin")[0] == pytest.approx(0, abs=1e-3)
    assert len(set(size)) > 1 or rigs.head(rig, "shin") == pytest.approx(KNEE, abs=1e-3)


@pytest.mark.parametrize("inherits", [True, False])
@pytest.mark.parametrize("mode", ["FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE"])
def test_any_roll_inheritance_and_bone_scale(mode, inherits):
    options = {"inherit_scale": mode, "use_inherit_rotation": inherits}
    rig = rigs.armature(
        [
            ("chest", (0, 0, 0), (0, 0, 0.3), None),
            ("upper", (0.1, 0, 0.3), (0.4, 0.02, 0.3), "chest", {"roll": 1.0} | options),
            ("lower", (0.4, 0.02, 0.3), (0.7, 0, 0.3), "upper", {"roll": -2.0} | options),
            ("hand", (0.7, 0, 0.3), (0.8, 0, 0.3), "lower", {"roll": 0.4} | options),
        ]
    )
    chest, upper = rig.pose.bones["chest"], rig.pose.bones["upper"]
    chest.scale, chest.rotation_quaternion = (1.2, 0.9, 1.1), (0.95, 0.2, 0.1, 0.2)
    upper.scale = (0.9, 1.15, 0.9)
    target = rigs.empty((0.35, -0.3, 0.45))
    api.add_goal(rig, "hand", target, chain_length=3)
    assert api.solve_pose(rig).met
    assert miss(rig, "hand", target) < 1e-4


@pytest.mark.parametrize("kind", ["POSITION", "POSE", "ROTATION", "AIM", "BALANCE"])
@pytest.mark.parametrize("point", ["HEAD", "TAIL"])
def test_a_new_goal_is_already_met_and_follows_its_target(kind, point):
    rig = rigs.chain([(0, 0, 1), (0, -0.2, 0.6), (0, 0, 0.2), (0, -0.2, 0.1)])
    rig.pose.bones[0].rotation_quaternion = (0.9, 0.3, 0.2, 0.1)
    bone = "bone0" if kind == "BALANCE" else "bone2"
    before = rigs.play(rig, [1])
    target = bpy.data.objects[api.add_goal(rig, bone, kind=kind, point=point).made[0]]
    if kind in {"POSITION", "POSE"}:
        api.add_pole(rig, bone)
    assert api.solve_pose(rig).met
    assert np.abs(rigs.play(rig, [1]) - before).max() < 1e-4

    target.location.z += 0.05
    target.location.x += 0.05
    target.rotation_euler.z += 0.2
    assert api.solve_pose(rig).met
    at, head, tail = rigs.world(target)[:3, 3], rigs.head(rig, bone), rigs.tail(rig, bone)
    if kind in {"POSITION", "POSE"}:
        assert (head if point == "HEAD" else tail) == pytest.approx(at, abs=1e-4)
    if kind in {"POSE", "ROTATION"}:
        assert rigs.degrees_between(rigs.world(rig, bone), rigs.world(target)) < 0.06
    if kind == "AIM":
        assert np.abs(np.cross(at - head, tail - head)).max() < 1e-4
    if kind == "BALANCE":
        ends = np.array([(rigs.head(rig, b.name), rigs.tail(rig, b.name)) for b in rig.pose.bones])
        centre = np.average(ends.mean(axis=1), axis=0, weights=[b.length for b in rig.data.bones])
        assert centre[:2] == pytest.approx(at[:2], abs=2e-4)


def test_a_target_out_of_reach_gets_the_closest_pose_and_says_so():
    rig, _ = leg_with_goal((0, -2, 1))
    report = api.solve_pose(rig)
    assert rigs.tail(rig, "shin") == pytest.approx((0, -1, 1), abs=1e-3)
    assert report.summary() == "0 of 1 goal met, 1 out of reach"
    assert report.details() == ["shin: misses by 1; out of reach"]


def test_influence_goes_part_of_the_way():
    rig, _ = leg_with_goal((0, 0, 0.4), influence=0.25)
    api.solve_pose(rig)
    assert rigs.tail(rig, "shin") == pytest.approx((0, 0, 0.1), abs=1e-4)


def test_a_root_may_move():
    rig, target = leg_with_goal((2, 1, 0), move_root=True)
    rig.scale = (2, 2, 2)
    assert api.solve_pose(rig).met
    assert miss(rig, "shin", target) < 2e-4


def test_a_target_held_by_another_chain_is_reached_where_that_chain_leaves_it():
    rig = rigs.armature(
        (f"{name}.{side}", (x, y, 0), (x, y + 0.5, 0.05), parent and f"{parent}.{side}")
        for side, x in (("L", 0.2), ("R", -0.2))
        for name, y, parent in (("upper", 0, None), ("lower", 0.5, "upper"))
    )
    prop = rigs.empty((0, -0.2, 0), "Prop")
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "lower.R"
    api.add_goal(rig, "lower.L", prop)
    api.add_goal(rig, "lower.R", rigs.empty((0, 0.6, 0.4)))
    assert api.solve_pose(rig).met
    assert miss(rig, "lower.L", prop) < 1e-4


def test_solve_keys_only_with_auto_keying():
    rig, target = leg_with_goal()
    api.solve_pose(rig)
    assert rig.animation_data is None
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    target.location = (0.2, 0, 0.4)
    api.solve_pose(rig)
    assert {curve.data_path.rpartition(".")[2] for curve in rigs.curves(rig)} == {
        "rotation_quaternion"
    }
    bpy.context.scene.frame_set(9)
    assert miss(rig, "shin", target) < 1e-4


def test_a_collider_in_the_way_is_honoured_and_named():
    rig, _ = leg_with_goal((0.3, 0, 0.1))
    api.set_floor(rig, 0.25)
    report = api.solve_pose(rig)
    assert rigs.tail(rig, "shin")[2] > 0.25 - 2e-4
    assert "collider" in report.notes[0]


def test_comparing_solvers_changes_nothing():
    rig = rigs.chain([(0, 0, 0), (0, 1, 0.2), (0, 2, 0), (0, 3, 0.3)])
    api.add_goal(rig, "bone2", rigs.empty((0.4, 2.5, 0.5)))
    before = rigs.play(rig, [1])
    report = api.compare_solvers(rig)
    assert [result.solver for result in report.solvers] == list(ik.SOLVERS)
    assert all(r.miss < 3e-4 and r.iterations >= 1 and r.seconds > 0 for r in report.solvers)
    assert (rigs.play(rig, [1]) == before).all()


def test_an_armature_becomes_a_core_skeleton():
    rig = rigs.leg()
    rig.location, rig.scale = (1, 2, 3), (2, 2, 2)
    rig.pose.bones["shin"].rotation_quaternion = (0.8, 0.6, 0, 0)
    hinge(rig.pose.bones["shin"], 0, 120)
    skeleton, pose = api.skeleton_of(rig)
    assert ik.forward(skeleton, pose).tails[1] == pytest.approx(rigs.tail(rig, "shin"), abs=1e-5)
    assert skeleton.joints[1].limit_x == pytest.approx((0, math.radians(120)))
