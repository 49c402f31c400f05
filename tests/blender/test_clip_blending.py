"""Crossfade, Make Loop and Offset."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posewright import api
from tests.blender import rigs
from tests.blender.blending import (
    assert_rotation,
    key_rotations,
    one_bone,
    played,
    pose,
    posed,
    turn,
    xyz,
)
from tests.blender.commands import run_command


def body():
    """Hips under a still root, and a foot control beside them."""
    return rigs.armature(
        [
            ("root", (0, 0, 0), (0, 0.3, 0), None),
            ("hips", (0, 0, 1), (0, 0.1, 1.2), "root", {"roll": 0.7}),
            ("spine", (0, 0.1, 1.2), (0, 0, 1.6), "hips"),
            ("foot", (0.2, 0, 0), (0.2, -0.2, 0), "root", {"use_local_location": False}),
        ]
    )


def travel(rig, name, start, step, heading=0.0, lean=0.0):
    """An action of 21 frames in which the hips and the foot move steadily, in armature space."""
    facing = xyz(0, 0, heading)
    for bone in (rig.pose.bones["hips"], rig.pose.bones["foot"]):
        rest = Rotation.from_matrix(np.array(bone.bone.matrix_local.to_3x3()))
        axes = rest if bone.bone.use_local_location else Rotation.identity()
        head = np.array(bone.bone.head_local)
        ends = {f: facing.apply(head + (f - 1) * np.array(step)) + start - head for f in (1, 21)}
        rigs.key(bone, "location", {f: axes.inv().apply(end) for f, end in ends.items()}, "LINEAR")
        key_rotations(bone, {1: rest.inv() * facing * rest})
    key_rotations(rig.pose.bones["spine"], {1: turn(lean)})
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    rig.animation_data.action = None
    return action


@pytest.mark.parametrize("is_rigged", [False, True])
@pytest.mark.parametrize("scale", [1.0, 0.01])
def test_the_second_clip_carries_on_from_the_first(scale, is_rigged):
    rig = body()
    rig.scale, rig.rotation_euler.z = [scale] * 3, 0.5
    if is_rigged:
        rig.pose.bones["foot"].constraints.new("LIMIT_SCALE")
    walk = travel(rig, "Walk", (0, 0, 0), (0, -0.05, 0), heading=30)
    travel(rig, "Run", (7, 3, 0), (0, -0.2, 0), heading=160, lean=40)
    before = rigs.fingerprint(rig, walk)
    report = api.crossfade(rig, "Walk", "Run", overlap=8)
    assert (report.frames, report.overlap, report.root) == ((1, 33), (13, 21), "hips")
    assert report.turned == pytest.approx(-130, abs=0.01)

    motion = rigs.play(rig, range(1, 34), ["hips", "foot", "root"])
    steps = np.diff(motion[:, 0, :3, 3], axis=0) / scale
    speeds = np.linalg.norm(steps, axis=1)
    assert_allclose(speeds[[0, 11, 20, -1]], [0.05, 0.05, 0.2, 0.2], atol=1e-4)
    assert (np.diff(speeds) > -1e-4).all()
    assert_allclose(steps / speeds[:, None], np.tile(steps[0] / 0.05, (32, 1)), atol=1e-3)
    foot = (motion[:, 1, :3, 3] - motion[:, 0, :3, 3]) / scale
    assert_allclose(foot[-1], foot[0], atol=1e-4)
    assert is_rigged or np.ptp(motion[:, 2], axis=0).max() == 0
    bpy.context.scene.frame_set(17)
    assert_rotation(posed(rig.pose.bones["spine"]), turn(20))
    assert rigs.fingerprint(rig, walk) == before


def test_an_object_that_travels_is_lined_up_and_its_settings_fade():
    obj = rigs.empty()
    for name, size in (("A", 1.0), ("B", 3.0)):
        rigs.key(obj, "location", {1: (0, 0, 1), 11: (1, 0, 1)}, "LINEAR")
        rigs.key(obj, "empty_display_size", {1: size})
        obj.animation_data.action.name = name
        obj.animation_data.action = None
    api.crossfade(obj, "A", "B", overlap=4, easing="linear")
    assert_allclose(rigs.play(obj, range(1, 18))[:, 0, 0, 3], np.arange(17) / 10, atol=1e-5)
    bpy.context.scene.frame_set(8)
    assert obj.empty_display_size == pytest.approx(1.5)


@pytest.mark.parametrize("first", ["hips", "object"])
@pytest.mark.parametrize("second", ["hips", "object"])
def test_clips_may_travel_by_the_object_or_by_the_hips(first, second):
    rig = body()
    for name, by, start in (("A", first, (0, 0, 0)), ("B", second, (4, 2, 0))):
        step = np.array([0, -0.1, 0])
        rig.animation_data_create().action = None
        rigs.key(rig, "location", {1: start, 21: start + 20 * step * (by == "object")}, "LINEAR")
        travel(rig, name, (0, 0, 0), step * (by == "hips"))
    api.crossfade(rig, "A", "B")
    steps = np.diff(rigs.play(rig, range(1, 32), ["hips", "foot"])[..., :3, 3], axis=0)
    assert_allclose(steps, np.broadcast_to(step, steps.shape), atol=1e-4)


@pytest.mark.parametrize("is_child", [False, True])
def test_an_object_with_delta_transforms_is_turned_about_the_vertical(is_child):
    obj = rigs.empty()
    obj.delta_rotation_euler.x, obj.delta_location = np.pi / 2, (1, 2, 3)
    if is_child:
        obj.parent = rigs.empty((5, 0, 0), "Parent")
        obj.parent.rotation_euler.z, obj.parent.scale = 1.0, (2, 2, 2)
    for name, heading, end in (("A", 0.0, (1, 0, 0)), ("B", np.pi / 2, (0, 1, 0))):
        rigs.key(obj, "location", {1: (0, 0, 0), 11: end}, "LINEAR")
        rigs.key(obj, "rotation_euler", {1: (0, heading, 0)})
        obj.animation_data.action.name = name
        obj.animation_data.action = None
    api.crossfade(obj, "A", "B", overlap=4)
    motion = rigs.play(obj, range(1, 18))[:, 0]
    assert rigs.degrees_between(motion, motion[0]).max() < 0.01
    assert_allclose(np.diff(motion[:, :3, 3], 2, axis=0), 0, atol=1e-5)


def test_rotations_keyed_in_another_mode_are_named():
    rig = body()
    travel(rig, "Walk", (0, 0, 0), (0, -0.05, 0))
    rig.pose.bones["spine"].rotation_mode = "XYZ"
    [note] = api.crossfade(rig, "Walk", "Walk").notes
    assert note.endswith("does not play: spine")


@pytest.mark.parametrize("other", ["ZYX", "QUATERNION"])
def test_actions_that_key_different_rotation_modes_fade_along_the_arc(other):
    rig, bone = one_bone()
    start, apart = xyz(40, 50, 60), turn(70)
    for name, mode, rotation in (("A", "XYZ", start), ("B", other, start * apart)):
        rigs.key(bone, "rotation_mode", {1: mode})
        key_rotations(bone, {1: rotation, 21: rotation})
        rig.animation_data.action.name = name
        rig.animation_data.action = None
    api.crossfade(rig, "A", "B", easing="linear", align="none")
    weights = np.interp(range(1, 32), (11, 21), (0, 1))
    assert_rotation(played(rig, range(1, 32)), start * turn(70 * weights))


def test_clips_on_the_spot_keep_their_stance():
    rig = body()
    travel(rig, "Idle", (0, 0, 0), (0, 0, 0))
    travel(rig, "Guard", (0.05, 0, 0), (0, 0, 0), heading=35)
    assert api.crossfade(rig, "Idle", "Guard").root is None
    assert api.crossfade(rig, "Idle", "Guard", align="heading").turned == pytest.approx(
        -35, abs=0.01
    )


def test_a_bad_crossfade_makes_no_action():
    rig = body()
    travel(rig, "Walk", (0, 0, 0), (0, -0.05, 0))
    with pytest.raises(api.PosewrightError, match="Give 0 to 20"):
        api.crossfade(rig, "Walk", "Walk", overlap=21)
    with pytest.raises(api.PosewrightError, match="no action 'Run'"):
        api.crossfade(rig, "Walk", "Run")
    with pytest.raises(api.PosewrightError, match="no motion in those frames"):
        api.crossfade(rig, "Walk", "Walk", frames=(100, 200))
    with pytest.raises(api.PosewrightError, match="From and To"):
        api.crossfade(rig, "Walk", None)
    with pytest.raises(api.PosewrightError, match="Nothing was given"):
        api.crossfade(None, "Walk", "Walk")
    for curve in rigs.curves(rig, bpy.data.actions["Walk"]):
        curve.keyframe_points[0].co.y = 0.0
    with pytest.raises(api.PosewrightError, match="'hips' on frame 1 is all zeros"):
        api.crossfade(rig, "Walk", "Walk")
    assert bpy.data.actions.keys() == ["Walk"]


def test_the_commands_crossfade_and_interpolate(tmp_path):
    rig = body()
    travel(rig, "Walk", (0, 0, 0), (0, -0.05, 0))
    travel(rig, "Run", (0, 0, 0), (0, -0.2, 0))
    key_rotations(rig.pose.bones["root"], {1: turn(0), 21: turn(160)})
    source, out = tmp_path / "in.blend", tmp_path / "out.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source))
    run_command("interpolate", source, "--method", "squad", "-o", out)
    bpy.ops.wm.open_mainfile(filepath=str(out))
    assert_rotation(played(bpy.data.objects["Rig"], [6]), turn(40), 0.1)
    run_command("crossfade", source, "--from", "Walk", "--to", "Run", "-o", out)
    bpy.ops.wm.open_mainfile(filepath=str(out))
    assert bpy.data.objects["Rig"].animation_data.action.name == "Walk to Run"


@pytest.mark.parametrize("mode", ["QUATERNION", "YZX"])
def test_a_loop_closes_in_pose_and_speed_and_keeps_its_travel(addon, mode):
    rig = body()
    spine = rig.pose.bones["spine"]
    spine.rotation_mode = mode
    action = travel(rig, "Walk", (0, 0, 0), (0, -0.05, 0.002))
    rig.animation_data.action = action
    key_rotations(spine, {f: xyz(30 * np.sin(f / 4), f, 5) for f in range(1, 22)})
    first = rigs.play(rig, [1])[0]
    bpy.ops.posewright.make_loop()
    motion = rigs.play(rig, range(1, 43))
    assert_allclose(motion[0], first, atol=1e-5)
    assert rigs.degrees_between(motion[20], motion[0]).max() < 0.001
    assert_allclose(motion[40, 1:, :3, 3] - motion[0, 1:, :3, 3], [(0, -2, 0)] * 3, atol=1e-4)
    tips = motion[:, 2, :3, 1]
    bends = np.diff(tips[18:23], 2, axis=0)
    assert_allclose(bends[1], (bends[0] + bends[2]) / 2, atol=0.002)
    assert action.use_fake_user


def test_a_lively_cycle_that_is_closed_already_keeps_its_motion():
    rig, bone = one_bone()
    lap = np.random.default_rng(0).normal(0, 10, (16, 3))
    key_rotations(bone, {frame: xyz(*lap[frame % 16]) for frame in range(17)})
    before = played(rig, range(17))
    assert api.make_loop(rig).change < 0.001
    assert_rotation(played(rig, range(16, 33)), before)


def test_noise_at_the_ends_of_a_long_capture_does_not_bend_its_loop():
    rig, bone = one_bone("XYZ")
    frames = np.arange(400)
    angles = 30 * np.sin(frames / 20)[:, None] + np.random.default_rng(1).normal(0, 1, (400, 3))
    rigs.key(bone, "rotation_euler", dict(zip(frames.tolist(), np.radians(angles), strict=True)))
    report = api.make_loop(rig, frames=(0, 377))
    assert report.change < report.gaps["bone"] + 3


def test_too_short_a_loop_is_refused():
    rig, bone = one_bone()
    key_rotations(bone, {1: turn(0), 3: turn(9)})
    with pytest.raises(api.PosewrightError, match="too few"):
        api.make_loop(rig)
    with pytest.raises(api.PosewrightError, match="no motion in those frames"):
        api.make_loop(rig, frames=(50, 90))


@pytest.mark.parametrize("space", ["local", "parent"])
def test_a_constant_offset_turns_every_key_by_the_same_angle(space):
    rig, bone = one_bone()
    frames = range(1, 351)
    key_rotations(bone, {f: xyz(f, 50 * np.sin(f / 20), -2 * f) for f in frames})
    before, offset = played(rig, frames), xyz(0, 20, 0)
    api.offset_rotations(rig, (0, 20, 0), falloff="constant", space=space)
    assert_rotation(played(rig, frames), before * offset if space == "local" else offset * before)
    values = [[point.co.y for point in curve.keyframe_points] for curve in rigs.curves(rig)]
    assert_allclose(np.linalg.norm(values, axis=0), np.ones(350), atol=1e-6)


def test_a_turn_made_by_hand_falls_off_over_the_range():
    rig, bone = one_bone("XYZ")
    key_rotations(bone, {1: xyz(0, 0, 0), 41: xyz(60, 40, 20)})
    before = played(rig, range(1, 42))
    bpy.context.scene.frame_set(15)
    with pytest.raises(api.PosewrightError, match="No bone is turned"):
        api.offset_rotations(rig)
    pose(bone, posed(bone) * turn(30))
    api.offset_rotations(rig, frames=(10, 35), falloff="linear")
    weights = np.interp(range(1, 42), (10, 15, 35), (0, 1, 0))
    assert_rotation(played(rig, range(1, 42)), before * turn(30 * weights))
