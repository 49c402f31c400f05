import bpy
import numpy as np
import pytest

from posewright.core.rotation import quaternion
from posewright.errors import PosewrightError
from posewright.scene import actions, baking, posing
from posewright.scene.channels import rotation_property
from posewright.scene.motion import Changes
from tests.blender import rigs

WHOLE, PART = np.arange(1.0, 41.0), np.arange(14.0, 24.0)


def keyed_leg(mode="XYZ", interpolation=None):
    rig = rigs.leg()
    rng = np.random.default_rng(0)
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
        prop = rotation_property(mode)
        size = len(getattr(bone, prop))
        values = {frame: rng.uniform(0.3, 1, size) for frame in (1, 4, 8, 18, 29, 33, 36, 40)}
        rigs.key(bone, prop, values, interpolation)
    return rig


def assert_bakes(rig, frames, checked=WHOLE, **options):
    """The thigh plays the given turn on `frames`, and as before on all others."""
    turn = quaternion.from_rotvec(np.linspace((0.1, -0.4, 0.2), (-1.5, 0.6, 1.0), len(frames)))
    expected = rigs.play(rig, checked, ["thigh"])[:, 0, :3, :3]
    rest = np.array(rig.data.bones["thigh"].matrix_local)[:3, :3]
    expected[np.isin(checked, frames)] = rest @ quaternion.to_matrix(turn)
    clip = baking.bake(rig, frames, Changes({"thigh": turn}), "Test", **options)
    played = rigs.play(rig, checked, ["thigh"])[:, 0]
    assert rigs.degrees_between(played, expected).max() < 2e-3
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == (1, 1)
    return clip


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "YZX", "AXIS_ANGLE"])
@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR", "CONSTANT", "BOUNCE"])
def test_only_the_range_changes(mode, interpolation):
    rig = keyed_leg(mode, interpolation)
    original, before = rig.animation_data.action, rigs.fingerprint(rig)
    assert_bakes(rig, PART)
    assert rig.animation_data.action != original
    assert original.use_fake_user
    assert rigs.fingerprint(rig, original) == before
    for (path, index), keys in rigs.fingerprint(rig).items():
        if "shin" in path:
            assert keys == before[path, index]
        else:
            assert [key[-1] for key in keys if key[0] in PART] == ["GENERATED"] * len(PART)


def test_a_whole_bake_keeps_the_length_and_may_overwrite():
    rig = keyed_leg()
    original = rig.animation_data.action
    assert assert_bakes(rig, WHOLE, overwrite=True).action == original
    assert tuple(original.frame_range) == (1, 40)


def test_an_unkeyed_bone_keeps_its_pose_outside_the_range():
    rig = rigs.leg()
    rig.pose.bones["thigh"].rotation_quaternion = (0.8, 0.6, 0, 0)
    assert_bakes(rig, PART)


@pytest.mark.parametrize("modifier", ["NOISE", "CYCLES"])
def test_modifiers_are_not_applied_twice(modifier):
    rig = keyed_leg()
    for curve in rigs.curves(rig):
        curve.modifiers.new(modifier)
    assert_bakes(rig, PART + 40, np.arange(1.0, 120.0))


def test_a_cycle_stays_a_cycle():
    rig = keyed_leg()
    for curve in rigs.curves(rig):
        curve.modifiers.new("CYCLES")
    assert_bakes(rig, WHOLE)
    assert np.allclose(rigs.play(rig, [5, 20]), rigs.play(rig, [44, 59]), atol=1e-5)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE", "ADD"])
@pytest.mark.parametrize("influence", [1.0, 0.8])
def test_keys_mean_the_right_thing_above_nla_strips(mode, blend, influence):
    rig = keyed_leg(mode)
    rigs.push_down(rig)
    rig.animation_data.action_blend_type = blend
    rig.animation_data.action_influence = influence
    assert_bakes(rig, PART)
    assert len(bpy.data.actions) == 2


@pytest.mark.parametrize("reverse", [False, True])
def test_tweak_mode_maps_time_and_copies_the_strips_action(reverse):
    rig = keyed_leg("QUATERNION")
    original, before = rig.animation_data.action, rigs.fingerprint(rig)
    strip = rigs.push_down(rig, start=11)
    strip.scale, strip.use_reverse, strip.select = 2.0, reverse, True
    rig.animation_data.nla_tracks.active = rig.animation_data.nla_tracks[0]
    rig.animation_data.use_tweak_mode = True
    assert rig.animation_data.action == original
    clip = assert_bakes(rig, PART + 20, np.arange(1.0, 100.0))
    assert rig.animation_data.use_tweak_mode
    assert strip.action == clip.action != original
    assert rigs.fingerprint(rig, original) == before


def test_a_soloed_track_is_named_and_nothing_changes():
    rig = keyed_leg()
    rigs.push_down(rig)
    rig.animation_data.nla_tracks[0].is_solo = True
    with pytest.raises(PosewrightError, match="soloed"):
        assert_bakes(rig, PART)
    assert len(bpy.data.actions) == 1


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="slots came in Blender 4.4")
def test_other_slots_are_untouched():
    rig, prop = keyed_leg(), rigs.empty()
    action = rig.animation_data.action
    actions.assign(prop, actions.Clip(action, action.slots.new("OBJECT", "Prop")))
    rigs.key(prop, "location", {1: (0, 0, 0), 9: (1, 2, 3)})
    before = rigs.fingerprint(prop)
    turn = np.tile(quaternion.IDENTITY, (len(PART), 1))
    baking.bake(rig, PART, Changes({"thigh": turn}), "Test", overwrite=True)
    assert rigs.fingerprint(prop) == before


def test_auto_keying_keeps_unkeyed_changes_of_other_bones():
    rig = keyed_leg()
    bpy.context.scene.frame_set(6)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    thigh, shin = rig.pose.bones
    shin.rotation_euler = (1, 1, 1)
    before = posing.read_channels(rig)
    posing.write_pose(rig, Changes({"thigh": quaternion.from_rotvec(np.array([[0.5, 0, 0]]))}))
    assert posing.auto_key(rig, posing.changed_channels(rig, before)) == 1
    bpy.context.view_layer.update()
    assert tuple(shin.rotation_euler) == (1, 1, 1)
    bpy.context.scene.frame_set(6)
    assert tuple(thigh.rotation_euler) == pytest.approx((0.5, 0, 0), abs=1e-6)
