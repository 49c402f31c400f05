import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from posewright import api
from posewright.core.rotation.modes import MODES
from posewright.core.rotation.squad import squad
from tests.blender import rigs
from tests.blender.blending import assert_rotation, key_rotations, one_bone, played, turn, xyz

CLIP = {1: xyz(0, 0, 0), 13: xyz(70, 50, -40), 25: xyz(-30, 80, 100), 31: xyz(10, 20, 120)}


def own_keys(rig):
    every = rigs.fingerprint(rig).items()
    return {curve: [key[:2] for key in keys if key[-1] != "GENERATED"] for curve, keys in every}


def path(method, keys, frames):
    times, rotations = list(keys), Rotation.concatenate(list(keys.values()))
    if method == "slerp":
        return Slerp(times, rotations)(frames)
    return Rotation.from_quat(
        np.roll(squad(times, np.roll(rotations.as_quat(), 1, 1), frames), -1, 1)
    )


def keyed_clip(mode="XYZ"):
    rig, bone = one_bone(mode)
    key_rotations(bone, CLIP)
    return rig, bone


@pytest.mark.parametrize("method", ["slerp", "squad"])
@pytest.mark.parametrize("mode", MODES)
def test_random_keys_stay_put_the_path_plays_and_clear_restores_all(mode, method):
    rig, bone = one_bone(mode)
    keys = dict(zip([1, 9, 12, 30, 31, 40.5, 52], Rotation.random(7, 3), strict=True))
    key_rotations(bone, keys)
    before, own = rigs.fingerprint(rig), own_keys(rig)
    report = api.interpolate_rotations(rig, method)
    assert_rotation(played(rig, range(1, 53)), path(method, keys, np.arange(1, 53)), 0.1)
    assert own_keys(rig) == own
    assert report.errors["bone"] <= 0.1
    api.clear_inbetweens(rig)
    assert rigs.fingerprint(rig) == before


@pytest.mark.parametrize("sign", [1, -1, 1.5])
def test_a_wide_turn_has_a_steady_speed_and_few_keys(sign):
    rig, bone = one_bone()
    end = sign * np.roll(turn(170).as_quat(), 1)
    rigs.key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 101: end})
    api.interpolate_rotations(rig, "slerp")
    frames = np.arange(1, 101.1, 0.25)
    assert_rotation(played(rig, frames), turn(1.7 * (frames - 1)), 0.1)
    assert len(rigs.curves(rig)[0].keyframe_points) <= 5


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY"])
def test_squad_keeps_a_steady_spin_on_uneven_keys(mode):
    rig, bone = one_bone(mode)
    key_rotations(bone, {frame: xyz(0, 0, 5 * frame) for frame in (0, 10, 20, 22, 32, 42)})
    api.interpolate_rotations(rig, "squad")
    assert_rotation(played(rig, range(43)), turn(5.0 * np.arange(43), (0, 0, 1)), 0.1)


def test_running_again_after_edits_replaces_the_generated_keys():
    rig, bone = keyed_clip()
    api.interpolate_rotations(rig, "squad")
    generated = next(
        key[0]
        for key in rigs.fingerprint(rig)[bone.path_from_id("rotation_euler"), 0]
        if key[-1] == "GENERATED"
    )
    edits = {13: xyz(20, -30, 10), generated: xyz(5, 5, 5)}
    key_rotations(bone, edits)
    bone.name = "renamed"
    api.interpolate_rotations(rig, "slerp")
    keys = dict(sorted((CLIP | edits).items()))
    assert_rotation(played(rig, range(1, 32)), path("slerp", keys, np.arange(1, 32)), 0.1)
    once = rigs.fingerprint(rig)
    api.interpolate_rotations(rig, "slerp")
    assert rigs.fingerprint(rig) == once
    api.clear_inbetweens(rig)
    assert [point.co.x for point in rigs.curves(rig)[0].keyframe_points] == list(keys)


def test_keys_that_another_job_baked_survive():
    rig, _ = keyed_clip()
    bpy.context.scene.frame_set(16)
    api.offset_rotations(rig, (10, 0, 0), frames=(14, 18))
    baked, before = played(rig, range(14, 19)), rigs.fingerprint(rig)
    api.interpolate_rotations(rig, "squad")
    assert_rotation(played(rig, range(14, 19)), baked)
    api.clear_inbetweens(rig)
    assert rigs.fingerprint(rig) == before


@pytest.mark.parametrize("missing", [1, 2])
@pytest.mark.parametrize("interpolation", ["BEZIER", "CONSTANT", "BACK", "ELASTIC"])
def test_only_the_range_changes_even_where_channels_have_their_own_keys(interpolation, missing):
    rig, _ = keyed_clip()
    curve = rigs.curves(rig)[1]
    curve.keyframe_points.remove(curve.keyframe_points[missing])
    for curve in rigs.curves(rig):
        for point in curve.keyframe_points:
            point.interpolation = interpolation
        curve.update()
    outside = [*range(1, 14), *range(25, 33)]
    before, kept, motion = rigs.fingerprint(rig), played(rig, outside), played(rig, range(1, 32))
    for method in ("squad", "slerp"):
        api.interpolate_rotations(rig, method, frames=(10, 28))
    assert_rotation(played(rig, outside), kept)
    assert_rotation(played(rig, range(13, 26)), Slerp([13, 25], kept[[12, 13]])(range(13, 26)), 0.1)
    api.clear_inbetweens(rig)
    assert rigs.fingerprint(rig) == before
    assert_rotation(played(rig, range(1, 32)), motion)


def test_clearing_a_range_keeps_the_other_inbetweens():
    rig, _ = keyed_clip()
    api.interpolate_rotations(rig, "squad")
    api.clear_inbetweens(rig, frames=(1, 13))
    assert all(
        key[0] > 13
        for keys in rigs.fingerprint(rig).values()
        for key in keys
        if key[-1] == "GENERATED"
    )
    assert_rotation(played(rig, range(13, 32)), path("squad", CLIP, np.arange(13, 32)), 0.1)


def test_a_missing_channel_gets_a_curve_until_it_is_cleared():
    obj = rigs.empty()
    obj.rotation_euler.y = 0.25
    for frame, angle in ((1, 0.0), (20, 1.5)):
        obj.rotation_euler.x = obj.rotation_euler.z = angle
        for index in (0, 2):
            obj.keyframe_insert("rotation_euler", index=index, frame=frame)
    ends, before = played(obj, [1, 20]), rigs.fingerprint(obj)
    api.interpolate_rotations(obj)
    assert_rotation(played(obj, range(1, 21)), Slerp([1, 20], ends)(range(1, 21)), 0.1)
    bpy.context.scene.frame_set(9)
    api.clear_inbetweens(obj)
    assert rigs.fingerprint(obj) == before
    assert obj.rotation_euler.y == 0.25


def test_a_cycle_stays_smooth_across_its_seam():
    rig, bone = one_bone()
    key_rotations(bone, {0: xyz(0, 0, 0), 10: xyz(40, 0, 0), 20: xyz(20, 40, 0), 30: xyz(0, 0, 0)})
    for curve in rigs.curves(rig):
        curve.modifiers.new("CYCLES")
    api.interpolate_rotations(rig, "squad", tolerance=0.01)
    before, seam, after = played(rig, [29.9, 30, 30.1])
    assert_rotation(before.inv() * seam, seam.inv() * after, 0.02)


def test_a_spin_is_left_alone_and_named():
    rig, bone = one_bone("XYZ")
    rigs.key(bone, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 4 * np.pi)})
    before = rigs.fingerprint(rig)
    assert "spin: bone from frame 1" in api.interpolate_rotations(rig).notes[0]
    assert rigs.fingerprint(rig) == before


def test_bad_input_is_explained_and_changes_nothing():
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    with pytest.raises(api.PosewrightError, match="has no keys"):
        api.interpolate_rotations(rig)
    key_rotations(shin, {1: turn(5)})
    assert api.interpolate_rotations(rig).notes == ["Fewer than two rotation keys: shin"]
    key_rotations(thigh, CLIP)
    rigs.key(shin, "rotation_quaternion", {9: (0, 0, 0, 0)})
    before = rigs.fingerprint(rig)
    for options, message in [
        ({}, "'shin' on frame 9 is all zeros"),
        ({"method": "cubic"}, "slerp, squad"),
        ({"tolerance": 0}, "tolerance"),
        ({"frames": (9, 1)}, "empty"),
    ]:
        with pytest.raises(api.PosewrightError, match=message):
            api.interpolate_rotations(rig, **options)
    assert rigs.fingerprint(rig) == before
    assert len(bpy.data.actions) == 1


def test_clear_removes_inbetweens_whose_first_key_was_deleted():
    rig, bone = one_bone()
    key_rotations(bone, {1: turn(0), 41: turn(170)})
    api.interpolate_rotations(rig)
    bone.keyframe_delete("rotation_quaternion", frame=1)
    assert api.clear_inbetweens(rig).removed > 0
    assert [len(curve.keyframe_points) for curve in rigs.curves(rig)] == [1] * 4


def set_interpolation(obj, interpolation, frames):
    for curve in rigs.curves(obj):
        for point in curve.keyframe_points:
            if point.co.x in frames:
                point.interpolation = interpolation
        curve.update()


@pytest.mark.parametrize("method", ["slerp", "squad"])
def test_a_step_among_curves_is_kept_and_named(method):
    rig, _ = keyed_clip()
    set_interpolation(rig, "CONSTANT", [13])
    before = rigs.fingerprint(rig)
    for _ in range(2):
        [note] = api.interpolate_rotations(rig, method).notes
        assert note.startswith("Kept as a step")
        assert note.endswith("bone from frame 13")
        assert_rotation(played(rig, [13, 19, 24.9]), CLIP[13])
        assert_rotation(played(rig, [7]), path("slerp", CLIP, [7]), 0.1)
    api.clear_inbetweens(rig)
    assert rigs.fingerprint(rig) == before


def test_blocking_that_is_all_stepped_is_rebuilt_and_said_to_be():
    rig, _ = keyed_clip()
    set_interpolation(rig, "CONSTANT", CLIP)
    for method in ("slerp", "squad"):
        assert "all stepped" in api.interpolate_rotations(rig, method).notes[0]
        assert_rotation(played(rig, range(1, 32)), path(method, CLIP, np.arange(1, 32)), 0.1)


def test_another_object_that_plays_the_action_is_left_as_it_was():
    obj = rigs.empty()
    obj.rotation_mode = "XYZ"
    key_rotations(obj, CLIP)
    other = obj.copy()
    other.rotation_mode = "ZYX"
    bpy.context.collection.objects.link(other)
    before = rigs.fingerprint(other)
    assert "shared" in api.interpolate_rotations(obj).notes[0]
    assert rigs.fingerprint(other) == before
    assert_rotation(played(obj, range(1, 32)), path("slerp", CLIP, np.arange(1, 32)), 0.1)
    assert not api.clear_inbetweens(obj).notes
    assert rigs.fingerprint(obj) == before


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY"])
def test_nothing_spins_between_frames_where_keys_are_flipped(mode):
    rig, bone = one_bone(mode)
    keys = {1: xyz(10, 20, 150), 9: xyz(30, 0, -160), 17: xyz(0, 10, 140)}
    key_rotations(bone, keys)
    if mode == "QUATERNION":
        rigs.key(bone, "rotation_quaternion", {9: -np.roll(keys[9].as_quat(canonical=False), 1)})
    api.interpolate_rotations(rig)
    frames = np.concatenate([np.arange(1, 17, 0.25), 9 + np.arange(-6, 7) / 100])
    assert_rotation(played(rig, frames), path("slerp", keys, frames), 0.3)


@pytest.mark.parametrize("then", ["QUATERNION", "ZXY", "repair", "reopen"])
def test_clear_still_knows_its_keys_after_other_work(then, tmp_path):
    rig, bone = one_bone("XYZ")
    keys = {1: xyz(0, 0, 100), 13: xyz(60, 40, 170), 25: xyz(-20, 60, -150), 37: xyz(50, 0, -80)}
    key_rotations(bone, keys)
    set_interpolation(rig, "LINEAR", [25])
    api.interpolate_rotations(rig, "squad")
    if then == "reopen":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
        rig = bpy.data.objects["Rig"]
    elif then == "repair":
        api.repair_flips(rig)
        assert rigs.curves(rig)[2].evaluate(37) == pytest.approx(np.radians(280))
    else:
        api.convert_rotations(rig, then)
    assert_rotation(played(rig, range(1, 38)), path("squad", keys, np.arange(1, 38)), 0.2)
    api.clear_inbetweens(rig)
    for curve in rigs.curves(rig):
        points = curve.keyframe_points
        assert [point.co.x for point in points] == list(keys)
        assert [point.interpolation for point in points][:3] == ["BEZIER", "BEZIER", "LINEAR"]
        assert {point.handle_left_type for point in points} == {"AUTO_CLAMPED"}
    assert_rotation(played(rig, keys), Rotation.concatenate(list(keys.values())))


def test_a_bone_that_holds_still_is_passed_over():
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    key_rotations(thigh, CLIP)
    key_rotations(shin, dict.fromkeys(CLIP, turn(30)))
    report = api.interpolate_rotations(rig, "squad")
    assert (list(report.added), report.notes) == (["thigh"], [])
