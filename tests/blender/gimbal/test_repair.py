import numpy as np
import pytest
from numpy.testing import assert_allclose

from posewright import api
from posewright.core.rotation import euler
from posewright.scene import actions
from tests.blender import rigs
from tests.blender.gimbal.clips import (
    animated,
    change,
    key_axis,
    keyed_degrees,
    steps,
    turn,
    with_quaternions,
)


def in_order(order, first, middle, last):
    by_axis = dict(zip(order, (first, middle, last), strict=True))
    return [by_axis[axis] for axis in "XYZ"]


@pytest.mark.parametrize("order", euler.ORDERS)
@pytest.mark.parametrize("side", [1, -1])
def test_a_flip_across_lock_on_unevenly_keyed_axes(order, side):
    keys = {1: in_order(order, 0, 80 * side, 0), 13: in_order(order, 180, 80 * side, 180)}
    obj, bone = animated(keys, order)
    key_axis(bone, "XYZ".index(order[0]), {19: 180})
    assert len(api.repair_flips(obj).repaired) == 1
    assert_allclose(keyed_degrees(obj, 13), in_order(order, 0, 100 * side, 0), atol=1e-3)
    assert steps(obj, range(1, 20)).sum() == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("middle_keys", [{}, {1: 80}, {1: 70, 30: 85}])
def test_orientations_stay_where_only_some_axes_are_keyed(middle_keys):
    obj, bone = animated({})
    bone.rotation_euler.y = np.radians(80)
    key_axis(bone, 0, {1: 0, 5: 10, 13: 185, 19: 160, 30: 200})
    key_axis(bone, 1, middle_keys)
    key_axis(bone, 2, {1: 5, 5: 0, 13: 180, 24: 150})
    frames = [1, 5, 13, 19, 24, 30]
    before = rigs.play(obj, frames)
    api.repair_flips(obj)
    assert change(obj, before, frames) < 1e-3
    assert steps(obj, range(5, 14)).sum() < 40


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("on_object", [False, True])
def test_a_wrap_is_removed_and_a_spin_is_kept(axis, on_object):
    unit = np.eye(3)[axis]
    obj, _ = animated({1: 170 * unit, 25: -170 * unit}, on_object=on_object)
    api.repair_flips(obj)
    assert_allclose(keyed_degrees(obj, 25), 190 * unit, atol=1e-3)

    obj, _ = animated({1: 0 * unit, 25: 360 * unit}, on_object=on_object)
    action = obj.animation_data.action
    report = api.repair_flips(obj)
    assert (report.repaired, report.ambiguous, obj.animation_data.action) == ([], [], action)
    assert steps(obj, range(1, 26)).sum() == pytest.approx(360, abs=0.01)


def test_a_spin_after_a_flip_is_kept():
    obj, _ = animated({1: (0, 0, 170), 9: (0, 0, -170), 33: (0, 0, -530)})
    api.repair_flips(obj)
    assert_allclose([keyed_degrees(obj, frame)[2] for frame in (9, 33)], [190, -170], atol=1e-3)


def test_what_may_be_meant_is_listed_and_left():
    obj, _ = animated({1: (0, 0, 110), 25: (0, 0, -110)})
    before = rigs.fingerprint(obj)
    report = api.repair_flips(obj)
    assert [jump.frames for jump in report.ambiguous] == [(1, 25)]
    assert "'arm'" in report.notes[0]
    assert rigs.fingerprint(obj) == before


@pytest.mark.parametrize("degrees", [0, 20, 120])
@pytest.mark.parametrize("gap", [1, 12])
def test_a_negated_quaternion_takes_the_short_way(degrees, gap):
    axis = (0.6, 0, 0.8)
    obj, _ = with_quaternions({1: turn(40, axis), 1 + gap: -turn(40 + degrees, axis)})
    api.repair_flips(obj)
    assert steps(obj, np.linspace(1, 1 + gap, 49)).sum() == pytest.approx(degrees, abs=0.01)
    assert not api.scan_rotations(obj).findings


def test_a_lone_key_in_the_middle_does_not_hide_a_sign_flip():
    obj, _ = with_quaternions({1: turn(0), 13: -turn(20)})
    rigs.curves(obj)[1].keyframe_points.insert(7, 0)
    api.repair_flips(obj)
    assert steps(obj, range(1, 14)).sum() == pytest.approx(20, abs=0.01)


def test_one_run_finds_every_sign_flip_of_an_unevenly_keyed_quaternion():
    obj, bone = with_quaternions({1: (0.56, -0.71, 0.4, -0.15)})
    channels = (
        {7: -0.48, 13: 0.42, 19: -0.43, 25: 0.41},
        {7: 0.71, 13: -0.67, 19: 0.76, 25: -0.71},
        {7: -0.44, 13: 0.42, 19: -0.44},
        {25: -0.44},
    )
    for index, keys in enumerate(channels):
        for frame, value in keys.items():
            bone.rotation_quaternion[index] = value
            bone.keyframe_insert("rotation_quaternion", index=index, frame=frame)
    before = rigs.play(obj, range(1, 26, 6))
    report = api.repair_flips(obj)
    assert (len(report.repaired), len(report.ambiguous)) == (3, 1)
    assert change(obj, before, range(1, 26, 6)) < 1e-3
    assert not api.repair_flips(obj).repaired


@pytest.mark.parametrize("job", [api.scan_rotations, api.repair_flips, api.convert_rotations])
def test_curves_of_missing_bones_are_kept_and_named(job):
    obj, _ = animated({1: (0, 80, 0), 13: (180, 80, 180)})
    path = 'pose.bones["cape"].rotation_euler'
    actions.active_clip(obj).ensure(path, 0, None).keyframe_points.insert(1, 0.5)
    assert "cape" in job(obj).notes[-1]
    assert (path, 0) in rigs.fingerprint(obj)


def test_a_key_in_the_middle_of_another_axis_flip_is_named():
    obj, bone = animated({1: (0, 0, 170), 13: (0, 0, -170)})
    key_axis(bone, 0, {7: 15})
    assert "frame 7" in api.repair_flips(obj).notes[0]
    assert_allclose(keyed_degrees(obj, 7), (15, 0, 180), atol=1e-3)


def test_the_original_is_kept_unless_it_is_to_be_overwritten():
    obj, _ = animated({1: (170, 0, 170), 9: (170, 0, -170), 17: (-170, 0, -170)})
    original, before = obj.animation_data.action, rigs.fingerprint(obj)
    assert len(api.repair_flips(obj, frames=(1, 9)).repaired) == 1
    assert rigs.fingerprint(obj, original) == before
    copy = obj.animation_data.action
    assert len(api.repair_flips(obj, overwrite=True).repaired) == 1
    assert obj.animation_data.action == copy != original
    assert not api.repair_flips(obj).repaired
