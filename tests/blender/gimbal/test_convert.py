"""What converting does to the curves of one action."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from posewright import api
from posewright.core.rotation import modes
from posewright.scene import actions
from posewright.scene.curves import read_keys, write_keys
from tests.blender import rigs
from tests.blender.gimbal.clips import (
    CLIP,
    FRAMES,
    animated,
    change,
    key_axis,
    keyed_degrees,
    steps,
    turn,
    with_quaternions,
)

LONG = range(-30, 90)


def convert(obj, to, frames=FRAMES, **options):
    """Convert, and check that playback is as it was."""
    before = rigs.play(obj, frames)
    report = api.convert_rotations(obj, to, **options)
    assert change(obj, before, frames) <= options.get("tolerance", 0.1)
    return report


def key_counts(obj):
    return [len(curve.keyframe_points) for curve in rigs.curves(obj)]


@pytest.mark.parametrize("group", ["arm", "Left side", None])
def test_to_quaternions_with_few_keys(group):
    obj, bone = animated()
    clip = actions.active_clip(obj)
    for index, curve in enumerate(clip.curves()):
        path, keys = curve.data_path, read_keys(curve)
        clip.remove(curve)
        write_keys(clip.ensure(path, index, group), keys)
    convert(obj, "QUATERNION")
    curves = rigs.curves(obj)
    assert bone.rotation_mode == "QUATERNION"
    assert len(curves) == 4
    assert max(key_counts(obj)) <= 12
    assert {curve.group and curve.group.name for curve in curves} == {group}
    q = np.array([curve.evaluate(21) for curve in curves])
    assert_allclose(q / np.linalg.norm(q), (0.65424, -0.35079, 0.51179, 0.43242), atol=1e-3)


@pytest.mark.parametrize("mode", modes.MODES)
@pytest.mark.parametrize("on_object", [False, True])
def test_to_any_mode_and_back(mode, on_object):
    obj, owner = animated(on_object=on_object)
    before = rigs.play(obj, FRAMES)
    report = convert(obj, mode)
    assert owner.rotation_mode == mode
    assert report.error == pytest.approx(change(obj, before), abs=1e-3)
    convert(obj, "XYZ")


@pytest.mark.parametrize("stretch", [0.37, 4])
@pytest.mark.parametrize("tolerance", [0.005, 1.0])
def test_any_spacing_and_tolerance(stretch, tolerance):
    keys = {frame * stretch: angles for frame, angles in CLIP.items()}
    obj, _ = animated(keys)
    convert(obj, "ZXY", [*keys, *range(int(25 * stretch))], tolerance=tolerance)


@pytest.mark.parametrize("interpolation", ["LINEAR", "BOUNCE", "ELASTIC", "BACK"])
def test_any_easing(interpolation):
    convert(animated(interpolation=interpolation)[0], "QUATERNION")


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE"])
def test_a_spin_survives_there_and_back(axis, mode):
    end = 720 * np.eye(3)[axis]
    obj, _ = animated({1: (0, 0, 0), 25: end}, interpolation="LINEAR")
    for to in (mode, "XYZ"):
        convert(obj, to)
        assert_allclose(steps(obj, FRAMES), 30, atol=0.2)
        assert steps(obj, np.arange(1, 25.1, 0.25)).sum() == pytest.approx(720, abs=0.1)
    assert_allclose(keyed_degrees(obj, 25), end, atol=1e-2)


def test_a_spin_of_over_half_a_turn_a_frame_does_not_run_backwards():
    obj, _ = animated({1: (0, 0, 0), 7: (0, 0, 1500)}, interpolation="LINEAR")
    convert(obj, "QUATERNION")
    assert steps(obj, np.arange(1, 7.01, 0.125)).sum() == pytest.approx(1500, abs=0.1)


def test_flips_between_dense_keys_do_not_come_along():
    obj, _ = with_quaternions({frame: turn(10 * frame) * (-1) ** frame for frame in range(1, 26)})
    convert(obj, "XYZ")
    assert steps(obj, np.arange(1, 25.1, 0.25)).sum() == pytest.approx(240, abs=0.1)
    assert key_counts(obj) == [25] * 3


def test_stepped_keys_stay_stepped():
    obj, _ = animated(interpolation="CONSTANT")
    convert(obj, "QUATERNION", np.arange(0, 27, 0.5))
    assert key_counts(obj) == [3] * 4
    assert {p.interpolation for c in rigs.curves(obj) for p in c.keyframe_points} == {"CONSTANT"}


def test_axes_keyed_on_different_frames_and_in_different_ways():
    obj, bone = animated({})
    bone.rotation_euler.y = 0.5
    key_axis(bone, 0, {1: 0, 8: 60, 20: -40})
    key_axis(bone, 2, {4: 10, 11.5: 90, 25: 0})
    for point in rigs.curves(obj)[0].keyframe_points:
        point.interpolation = "CONSTANT"
    convert(obj, "YZX", [*FRAMES, 11.5])


@pytest.mark.parametrize("cycle", ["REPEAT", "MIRROR"])
@pytest.mark.parametrize("stretch", [1, 0.9])
def test_cycles_keep_cycling(cycle, stretch):
    obj, _ = animated({frame * stretch: angles for frame, angles in CLIP.items()})
    for curve in rigs.curves(obj):
        modifier = curve.modifiers.new("CYCLES")
        modifier.mode_after, modifier.cycles_after = cycle, 2
    convert(obj, "QUATERNION", LONG)
    assert [[m.type for m in curve.modifiers] for curve in rigs.curves(obj)] == [["CYCLES"]] * 4


def test_a_wheel_that_cycles_with_an_offset_keeps_turning():
    obj, _ = animated({1: (20, 0, 0), 25: (20, 0, 360)}, interpolation="LINEAR")
    modifier = rigs.curves(obj)[2].modifiers.new("CYCLES")
    modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"
    assert convert(obj, "QUATERNION", LONG).converted


@pytest.mark.parametrize("to", ["QUATERNION", "ZYX", "AXIS_ANGLE"])
@pytest.mark.parametrize(("endless", "gain"), [("extrapolation", -77), ("cycles", 90)])
def test_a_wheel_keyed_for_part_of_a_turn_spins_for_ever(to, endless, gain):
    interpolation = "LINEAR" if endless == "extrapolation" else "BEZIER"
    obj, _ = animated({1: (20, 30, 10), 9: (20, 30, 10 + gain)}, interpolation=interpolation)
    for curve in rigs.curves(obj):
        if endless == "extrapolation":
            curve.extrapolation = "LINEAR"
        else:
            modifier = curve.modifiers.new("CYCLES")
            modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"
    report = convert(obj, to, [*LONG, *range(3000, 3040)])
    assert report.converted[0].keys_added == key_counts(obj)[0] - 2
    assert "spins for ever" in report.notes[0]


def test_animation_on_twos_stays_on_twos():
    obj, _ = animated()
    for curve in rigs.curves(obj):
        curve.modifiers.new("STEPPED").frame_step = 2
    assert convert(obj, "ZYX").converted
    assert all(curve.modifiers[0].type == "STEPPED" for curve in rigs.curves(obj))


@pytest.mark.parametrize("endless", ["NOISE", "CYCLES", "LINEAR"])
def test_motion_that_keys_cannot_repeat_is_only_baked_on_request(endless):
    obj, bone = animated(interpolation="LINEAR")
    if endless == "LINEAR":
        rigs.curves(obj)[0].extrapolation = "LINEAR"
    else:
        rigs.curves(obj)[0].modifiers.new(endless)
    assert "modifiers or extrapolation" in convert(obj, "ZXY", LONG).left_alone["arm"]
    assert bone.rotation_mode == "XYZ"
    assert "baked" in convert(obj, "ZXY", range(1, 251), bake=True).notes[0]


def test_curves_that_mean_the_same_in_both_orders_are_untouched():
    obj, bone = animated({1: (0, 0, 0), 25: (40, 0, 720)})
    before = rigs.fingerprint(obj)
    convert(obj, "XZY")
    assert (bone.rotation_mode, rigs.fingerprint(obj)) == ("XZY", before)


def test_key_types_and_locks_survive():
    obj, bone = animated()
    bone.lock_rotation = (False, True, False)
    curves = rigs.curves(obj)
    curves[2].keyframe_points[1].type, curves[0].lock = "BREAKDOWN", True
    convert(obj, "QUATERNION")
    for curve in rigs.curves(obj):
        given = {p.co.x: p.type for p in curve.keyframe_points if p.type != "GENERATED"}
        assert given == {1: "KEYFRAME", 13: "BREAKDOWN", 25: "KEYFRAME"}
    assert [curve.lock for curve in rigs.curves(obj)] == [False, True, False, False]
    assert tuple(bone.lock_rotation) == (False, True, False)


def test_muted_curves_stay_muted():
    obj, bone = animated()
    rigs.curves(obj)[0].mute = True
    assert "muted" in convert(obj, "QUATERNION").left_alone["arm"]
    for curve in rigs.curves(obj):
        curve.mute = True
    convert(obj, "QUATERNION")
    assert bone.rotation_mode == "QUATERNION"


def test_curves_of_the_new_mode_do_not_come_alive():
    obj, bone = animated()
    bone.rotation_mode = "QUATERNION"
    assert "muted" in convert(obj, "XYZ", bones=["arm"]).notes[0]


def test_a_pose_without_keys_is_kept():
    obj, bone = animated({})
    bone.rotation_euler = (0.5, 1, -0.7)
    assert not convert(obj, "ZYX").converted
    assert convert(obj, "ZYX", bones=["a*"]).converted


@pytest.mark.parametrize("on_object", [False, True])
def test_a_pose_that_is_not_keyed_yet_is_kept(on_object):
    obj, owner = animated(on_object=on_object)
    rigs.key(owner, "location", {1: (0, 0, 0), 25: (1, 0, 0)})
    bpy.context.scene.frame_set(9)
    owner.location, owner.rotation_euler = (0, 2, 0), (0.4, 1.5, -1)
    before = rigs.world(obj, None if on_object else "arm")
    api.convert_rotations(obj, "XZY")
    assert_allclose(rigs.world(obj, None if on_object else "arm"), before, atol=1e-5)


def test_an_axis_without_keys_keeps_its_angle():
    obj, bone = animated({})
    bone.rotation_euler.x = np.radians(150)
    key_axis(bone, 1, {1: 170, 25: 0})
    convert(obj, "XZY")


def test_axes_whose_keys_do_not_overlap_in_time():
    obj, bone = animated({})
    key_axis(bone, 0, {1: 0, 8: 60})
    key_axis(bone, 2, {14: 10, 25: 90})
    convert(obj, "QUATERNION")


def test_best_only_changes_what_is_at_risk():
    obj, bone = animated()
    convert(obj, "best")
    assert bone.rotation_mode == "XZY"
    assert not api.scan_rotations(obj).rotations[0].at_risk
    assert not convert(obj, "best").converted
    assert not convert(animated({1: (0, 0, 0), 25: (0, 180, 0)})[0], "best").converted


def test_best_is_quaternions_where_every_order_locks():
    poses = [(0, 90, 0), (90, 0, 0), (0, 0, 90), (90, 0, 90), (90, 90, 0)]
    obj, bone = animated({1 + 6 * at: pose for at, pose in enumerate(poses)})
    convert(obj, "best")
    assert bone.rotation_mode == "QUATERNION"


def test_cancelling_changes_nothing():
    obj, bone = animated()
    before = rigs.fingerprint(obj)
    work = api.convert_rotations.steps(obj, "QUATERNION")
    next(work), next(work)
    work.close()
    assert (bone.rotation_mode, rigs.fingerprint(obj)) == ("XYZ", before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "XXZ"}, "QUATERNION, XYZ"),
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"bones": ["leg"]}, "no bone 'leg'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(api.PosewrightError, match=message):
        api.convert_rotations(animated()[0], **options)
