"""Converting and repairing where the NLA mixes clips."""

import numpy as np
import pytest

from posewright import api
from tests.blender import rigs
from tests.blender.gimbal.clips import (
    CLIP,
    OTHER,
    animated,
    change,
    key,
    key_axis,
    turn,
    with_quaternions,
)

LONG = range(-3, 65)
REST = {1: (0, 0, 0), 25: (0, 0, 0)}
WRAP = {1: (0, 0, 170), 13: (0, 0, -170)}
TWIN = {1: (0, 80, 0), 13: (180, 80, 180)}


def layered(base, top, blend, influence=1.0):
    obj, bone = animated(base)
    rigs.push_down(obj)
    key(bone, top)
    obj.animation_data.action_blend_type, obj.animation_data.action_influence = blend, influence
    return obj


def convert(obj, to):
    before = rigs.play(obj, LONG)
    report = api.convert_rotations(obj, to)
    assert change(obj, before, LONG) <= 0.1
    return report


@pytest.mark.parametrize("mixing", ["ADD", "COMBINE", "fade", "axes"])
def test_mixed_layers_are_left_alone_with_the_reason(mixing):
    obj, bone = animated()
    rigs.push_down(obj)
    if mixing == "axes":
        key_axis(bone, 0, {1: 0, 25: 50})
    else:
        key(bone, OTHER)
        strip = rigs.push_down(obj, "REPLACE" if mixing == "fade" else mixing)
        strip.blend_in = 10 * (mixing == "fade")
    report = convert(obj, "QUATERNION")
    assert bone.rotation_mode == "XYZ"
    assert "NLA" in report.left_alone["arm"]
    assert "'arm' was left alone" in report.notes[0]


@pytest.mark.parametrize("to", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize(("base", "top", "influence"), [(CLIP, REST, 0.6), (REST, CLIP, 1.0)])
def test_a_layer_that_keys_the_bone_at_rest_is_no_obstacle(to, base, top, influence):
    report = convert(layered(base, top, "COMBINE", influence), to)
    assert bool(report.converted) == (to != "AXIS_ANGLE")


@pytest.mark.parametrize("axis", range(3))
def test_combined_turns_of_a_hinge_are_converted_there_and_back(axis):
    unit = np.eye(3)[axis]
    obj = layered({1: 130 * unit, 25: 400 * unit}, {5: -100 * unit, 30: 70 * unit}, "COMBINE")
    assert convert(obj, "QUATERNION").converted
    assert convert(obj, "ZYX").converted


@pytest.mark.parametrize("blend", ["REPLACE", "ADD", "COMBINE"])
def test_any_mix_is_kept_by_an_order_that_means_the_same(blend):
    obj = layered({1: (0, 0, 0), 25: (80, 0, 0)}, {1: (0, 30, 0), 25: (0, 90, 0)}, blend, 0.5)
    assert convert(obj, "XZY").converted
    assert convert(obj, "YXZ").left_alone


def test_combine_strips_that_follow_one_another_mix_with_nothing():
    obj, bone = animated()
    rigs.push_down(obj, "COMBINE")
    key(bone, OTHER)
    animation = obj.animation_data
    animation.nla_tracks[0].strips.new("Next", 35, animation.action).blend_type = "COMBINE"
    animation.action = None
    assert convert(obj, "QUATERNION").converted


@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE"])
def test_the_action_that_tweak_mode_sets_aside_still_counts(blend):
    obj = layered(CLIP, OTHER, blend)
    animated({}, name="Twin")
    before, animation = rigs.play(obj, LONG), obj.animation_data
    animation.nla_tracks.active = animation.nla_tracks[0]
    animation.nla_tracks[0].strips[0].select = True
    animation.use_tweak_mode = True
    assert bool(api.convert_rotations(obj, "QUATERNION").converted) == (blend == "REPLACE")
    animation.use_tweak_mode = False
    assert change(obj, before, LONG) <= 0.1


@pytest.mark.parametrize(
    ("keys", "blend", "influence", "is_repaired"),
    [
        (WRAP, "ADD", 1.0, True),
        (WRAP, "REPLACE", 0.5, False),
        (TWIN, "REPLACE", 1.0, True),
        (TWIN, "COMBINE", 1.0, False),
    ],
)
def test_repair_keeps_the_poses_that_layers_mix(keys, blend, influence, is_repaired):
    obj = layered(OTHER, keys, blend, influence)
    before = rigs.play(obj, keys)
    report = api.repair_flips(obj)
    assert bool(report.repaired) == is_repaired
    assert is_repaired or "NLA" in report.notes[0]
    assert change(obj, before, keys) < 1e-3


@pytest.mark.parametrize("blend", ["COMBINE", "ADD"])
def test_repair_only_turns_a_sign_that_layers_ignore(blend):
    obj, bone = with_quaternions({1: turn(50, (1, 0, 0))})
    rigs.push_down(obj)
    rigs.key(bone, "rotation_quaternion", {1: turn(10), 13: -turn(30)})
    obj.animation_data.action_blend_type = blend
    before = rigs.play(obj, [1, 13])
    assert bool(api.repair_flips(obj).repaired) == (blend == "COMBINE")
    assert change(obj, before, [1, 13]) < 1e-3


def test_repairing_clip_by_clip_keeps_the_poses_that_strips_mix():
    obj = layered(OTHER, TWIN, "REPLACE")
    rigs.push_down(obj, "ADD")
    before = rigs.play(obj, TWIN)
    assert sum(len(api.repair_flips(obj).ambiguous) for _ in api.each_clip(obj)) == 1
    assert change(obj, before, TWIN) == 0
