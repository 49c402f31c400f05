import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from posewright import api
from posewright.core.rotation.modes import MODES
from posewright.scene import versions
from tests.blender import rigs
from tests.blender.blending import assert_rotation, key_rotations, one_bone, posed, turn, xyz


@pytest.mark.parametrize("mode", MODES)
def test_halfway_is_on_the_shortest_arc_in_every_mode(mode):
    rig, bone = one_bone(mode)
    key_rotations(bone, {1: xyz(0, 0, 0), 11: xyz(90, 80, 90)})
    bpy.context.scene.frame_set(4)
    api.tween(rig, 0.5)
    assert_rotation(posed(bone), xyz(90, 80, 90) ** 0.5)
    assert bone.rotation_mode == mode


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(
    ("start", "end", "factor", "options", "expected"),
    [
        (170, -170, 0.5, {}, 180),
        (170, -170, 0.5, {"method": "squad"}, 180),
        (0, 170, 0.5, {}, 85),
        (0, 170, 0.5, {"long_way": True}, -95),
        (0, 170, 0.25, {"long_way": True, "method": "squad"}, -47.5),
        (0, 40, 1.5, {}, 60),
        (0, 40, -0.5, {"method": "squad"}, -20),
    ],
)
def test_euler_angles_land_next_to_the_previous_key(axis, start, end, factor, options, expected):
    rig, bone = one_bone("XYZ")
    unit = np.radians(np.eye(3)[axis])
    rigs.key(bone, "rotation_euler", {1: start * unit, 11: end * unit})
    bpy.context.scene.frame_set(6)
    api.tween(rig, factor, **options)
    assert_rotation(posed(bone), xyz(*np.degrees(expected * unit)))
    if axis != 1:
        assert_allclose(bone.rotation_euler, expected * unit, atol=1e-5)


def test_squad_tween_lies_on_the_curve_that_interpolate_builds():
    rig, bone = one_bone()
    key_rotations(bone, {1: xyz(0, 0, 0), 9: xyz(60, 0, 0), 19: xyz(60, 70, 0), 25: xyz(0, 70, 50)})
    bpy.context.scene.frame_set(12)
    api.interpolate_rotations(rig, "squad", tolerance=0.01)
    bpy.context.scene.frame_set(12)
    on_curve = posed(bone)
    bpy.context.scene.frame_set(16)
    api.tween(rig, 0.3, method="squad")
    assert_rotation(posed(bone), on_curve, 0.011)


def test_each_channel_blends_between_its_own_keys_and_only_selected_bones_move():
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    for bone in (thigh, shin):
        key_rotations(bone, {1: turn(0), 21: turn(80)})
    rigs.key(thigh, "location", {1: (9, 9, 9), 5: (0, 0, 0), 9: (4, 0, 0)})
    rigs.key(thigh, "scale", {1: (1, 1, 1), 21: (3, 3, 3)})
    bpy.context.scene.frame_set(7)
    bpy.ops.object.mode_set(mode="POSE")
    versions.set_selected(thigh, True)
    versions.set_selected(shin, False)
    untouched = shin.rotation_quaternion.copy()
    assert api.tween(rig, 0.75).bones == ["thigh"]
    assert_allclose([thigh.location, thigh.scale], [(3, 0, 0), (2.5, 2.5, 2.5)])
    assert shin.rotation_quaternion == untouched


def test_auto_keying_keys_the_breakdown_and_a_second_tween_ignores_that_key(addon):
    rig, bone = one_bone()
    key_rotations(bone, {1: turn(0), 11: turn(100)})
    bpy.context.scene.frame_set(6)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.posewright.tween(factor=0.9)
    bpy.context.window_manager.posewright_blend.tween.factor = 0.2
    bpy.context.scene.frame_set(6)
    assert_rotation(posed(bone), turn(20))
    assert [len(curve.keyframe_points) for curve in rigs.curves(rig)] == [3] * 4


def test_tween_follows_a_tweaked_strip_in_scene_time():
    rig, bone = one_bone()
    key_rotations(bone, {1: turn(0), 11: turn(100)})
    strip = rigs.push_down(rig, start=101)
    strip.select = True
    rig.animation_data.nla_tracks.active = rig.animation_data.nla_tracks[0]
    rig.animation_data.use_tweak_mode = True
    bpy.context.scene.frame_set(103)
    api.tween(rig, 0.7)
    assert_rotation(posed(bone), turn(70))


def test_bones_without_two_keys_are_named_and_left_alone():
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    with pytest.raises(api.PosewrightError, match="a key before this frame and one after"):
        api.tween(rig)
    key_rotations(thigh, {1: turn(0), 11: turn(100)})
    key_rotations(shin, {1: turn(30)})
    bpy.context.scene.frame_set(6)
    assert "shin" in api.tween(rig).notes[0]
    assert_rotation(posed(shin), turn(30))


def test_a_zero_quaternion_is_refused():
    rig, bone = one_bone()
    rigs.key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 11: (0, 0, 0, 0)})
    bpy.context.scene.frame_set(6)
    with pytest.raises(api.PosewrightError, match="'bone' on frame 11 is all zeros"):
        api.tween(rig)


def squatting_leg():
    """The ankle is at the origin on frames 1 and 13, and sinks between them."""
    rig = rigs.armature(
        [
            ("hips", (0, 0, 1), (0, 0, 1.2), None, {"use_local_location": False}),
            ("thigh", (0, 0, 1), (0, 0, 0.5), "hips"),
            ("shin", (0, 0, 0.5), (0, 0, 0), "thigh", {"use_connect": True}),
            ("foot", (0, 0, 0), (0, -0.2, 0), "shin", {"use_connect": True}),
        ]
    )
    hips, thigh, shin, foot = rig.pose.bones
    for frame, height in ((1, 0.98), (13, 0.6)):
        bend = np.degrees(np.arccos(height))
        rigs.key(hips, "location", {frame: (0, 0, height - 1)})
        for bone, angle in ((thigh, -bend), (shin, 2 * bend), (foot, -bend)):
            key_rotations(bone, {frame: xyz(angle, 0, 0)})
    api.pin_bones(rig, "foot")
    return rig


def test_a_pinned_foot_stays_planted_in_a_breakdown():
    rig = squatting_leg()
    bpy.context.scene.frame_set(7)
    api.tween(rig, 0.5)
    assert rigs.head(rig, "foot")[2] < -0.05
    assert not api.tween(rig, 0.5, hold_pins=True).notes
    assert_allclose(rigs.head(rig, "foot"), 0, atol=1e-4)
    assert rigs.head(rig, "hips")[2] == pytest.approx(0.79, abs=1e-4)


def test_a_pinned_foot_stays_planted_in_a_mix():
    rig = squatting_leg()
    bpy.context.scene.frame_set(1)
    api.blend_poses(rig, {(rig.animation_data.action, 13): 0.5}, hold_pins=True)
    assert_allclose(rigs.head(rig, "foot"), 0, atol=1e-4)
    assert rigs.head(rig, "hips")[2] == pytest.approx(0.79, abs=1e-4)
