import json

import bpy
import mathutils
import numpy as np
import pytest

from posewright import api
from posewright.core.rotation import euler, quaternion
from posewright.scene.rotations import live
from tests.blender import rigs
from tests.blender.gimbal.clips import CLIP, animated, key, turn, with_quaternions


def kinds(obj, **options):
    return [finding.kind for finding in api.scan_rotations(obj, **options).findings]


@pytest.mark.parametrize("order", euler.ORDERS)
def test_the_core_agrees_with_mathutils(order):
    for angles in np.random.default_rng(0).uniform(-1.3, 1.3, (20, 3)):
        theirs = mathutils.Euler(angles, order)
        q = euler.to_quaternion(angles, order)
        assert quaternion.angle_between(q, theirs.to_quaternion()) < 1e-6
        assert np.allclose(quaternion.to_matrix(q), theirs.to_matrix(), atol=1e-6)
        assert np.allclose(
            euler.from_quaternion(q, order), mathutils.Quaternion(q).to_euler(order), atol=1e-5
        )


@pytest.mark.parametrize("on_object", [False, True])
def test_every_order_is_rated_between_keys_too(on_object):
    obj, _ = animated(on_object=on_object)
    report = api.scan_rotations(obj)
    (survey,) = report.rotations
    expected = {"XYZ": 80.0, "XZY": 27.8, "YXZ": 45.5, "YZX": 86.3, "ZXY": 78.2, "ZYX": 71.3}
    assert survey.middle_angles == pytest.approx(expected, abs=0.06)
    assert survey.advice == "XZY"
    lock = next(finding for finding in report.findings if finding.kind == "near lock")
    assert (lock.frame, lock.bone) == (25, None if on_object else "arm")
    assert lock.degrees == pytest.approx(10, abs=1e-3)
    assert len(survey.risk) == 25
    assert np.argmax(survey.risk) == 24
    json.dumps(report.to_dict())


def test_lock_that_is_crossed_between_two_frames_is_found():
    obj, _ = animated({1: (0, 60, 0), 2: (20, 120, 10)})
    assert kinds(obj) == ["near lock"]


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("rest", [0, 30, 90])
def test_turning_about_one_axis_is_no_problem(axis, rest):
    end = np.full(3, rest)
    end[axis] += 720
    obj, _ = animated({1: [rest] * 3, 25: end})
    report = api.scan_rotations(obj)
    assert (report.findings, report.notes) == ([], [])
    assert report.rotations[0].advice == "XYZ"


def test_a_real_fast_move_is_no_flip():
    obj, _ = animated({1: (0, 0, 0), 2: (0, 0, 0), 3: (160, 20, 120), 4: (160, 20, 120)})
    assert kinds(obj) == []
    obj, _ = with_quaternions({1: turn(0), 2: turn(175), 3: turn(357)})
    assert kinds(obj) == []


def test_flips_and_detours_are_listed_worst_first():
    obj, _ = animated({1: (0, 0, 0), 13: (120, 60, 150), 25: (120, 60, -170), 30: (120, 80, -170)})
    assert kinds(obj) == ["Euler flip", "near lock", "detour"]
    assert kinds(obj, frames=(1, 13)) == ["detour"]
    obj, _ = with_quaternions({1: turn(0), 13: -turn(20)})
    assert kinds(obj) == ["sign flip"]


def test_strips_are_scanned_in_the_scenes_time():
    obj, _ = animated()
    rigs.push_down(obj, start=101).scale = 2
    report = api.scan_rotations(obj)
    assert report.frames == (101, 149)
    assert [finding.frame for finding in report.findings if finding.kind == "near lock"] == [149]
    assert "plays no action" in api.scan_rotations(obj, nla=False).notes[0]


def test_thinning_keeps_a_spike():
    obj, bone = animated({1: (0, 0, 0), 2000: (10, 0, 10)})
    key(bone, {1000: (5, 0, 5), 1001: (5, 90, 5), 1002: (5, 0, 5)})
    (survey,) = api.scan_rotations(obj).rotations
    assert len(survey.risk) == 400
    assert max(survey.risk) == 1


def test_bad_input_is_named():
    obj, _ = animated()
    with pytest.raises(api.PosewrightError, match="no bone 'leg'"):
        api.scan_rotations(obj, bones=["leg"])
    with pytest.raises(api.PosewrightError, match="range"):
        api.scan_rotations(obj, frames=(9, 1))
    rigs.curves(obj)[0].keyframe_points.foreach_set("co", [1, 0, 13, np.nan, 25, 0])
    with pytest.raises(api.PosewrightError, match=r"'arm'.*not a number"):
        api.scan_rotations(obj)


def test_scanning_changes_nothing():
    obj, _ = animated(CLIP)
    noise = rigs.curves(obj)[0].modifiers.new("NOISE")
    before = rigs.fingerprint(obj)
    assert api.scan_rotations(obj).frames == (1, bpy.context.scene.frame_end)
    assert rigs.fingerprint(obj) == before
    assert not noise.mute


def test_only_euler_bones_that_can_lock_are_marked_while_posing():
    rig = rigs.chain([(0, index, 0) for index in range(7)])
    near, locked, safe, hinge, hidden, as_quaternion = rig.pose.bones
    for bone, degrees in ((near, 65), (locked, -90), (safe, 50), (hinge, 90), (hidden, 90)):
        bone.rotation_mode, bone.rotation_euler.x = "ZXY", np.radians(degrees)
    hinge.lock_rotation, as_quaternion.rotation_euler = (False, True, True), [np.pi / 2] * 3
    bpy.context.view_layer.update()
    margins, heads = live.bones_at_risk(rig, set(rig.pose.bones) - {hidden})
    assert np.degrees(margins) == pytest.approx([25, 0], abs=1e-3)
    assert np.allclose(heads, [near.head, locked.head])
    assert np.degrees(live.margin(near)) == pytest.approx(25, abs=1e-3)
    assert live.margin(hinge) is live.margin(as_quaternion) is None
