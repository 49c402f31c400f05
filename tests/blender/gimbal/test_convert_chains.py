"""The tolerance holds in the world, where the errors of many rotations add up."""

import itertools

import bpy
import numpy as np
import pytest

from posewright import api
from tests.blender import rigs
from tests.blender.gimbal.clips import CLIP, FRAMES, animated, change, key


def tail_of(length):
    rig = rigs.chain([(0, 0.1 * index, 0) for index in range(length + 1)])
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    return rig


@pytest.mark.parametrize("to", ["QUATERNION", "ZXY"])
@pytest.mark.parametrize("scale", [None, 1.7])
def test_the_tip_of_a_long_chain_stays_within_the_tolerance(to, scale):
    rig, rng = tail_of(12), np.random.default_rng(1)
    for owner in (rig, *rig.pose.bones):
        key(owner, {frame: rng.uniform(-50, 50, 3) for frame in CLIP})
    if scale:
        rigs.push_down(rig).scale = scale
    before = rigs.play(rig, FRAMES)
    report = api.convert_rotations(rig, to)
    assert len(report.converted) == 13
    assert change(rig, before) <= report.error <= 0.1


def test_a_chain_that_constraints_make_counts_as_one():
    rig = rigs.armature([(f"b{at}", (at, 0, 0), (at, 1, 0), None) for at in range(8)])
    for at, bone in enumerate(rig.pose.bones):
        bone.rotation_mode = "XYZ"
        key(bone, CLIP)
        if at:
            follow = bone.constraints.new("COPY_ROTATION")
            follow.target, follow.subtarget, follow.mix_mode = rig, f"b{at - 1}", "BEFORE"
    before = rigs.play(rig, FRAMES)
    api.convert_rotations(rig, "QUATERNION")
    assert change(rig, before) <= 0.1


def test_objects_parented_in_a_line_share_the_tolerance():
    line = [animated(on_object=True)[0] for _ in range(6)]
    for parent, child in itertools.pairwise(line):
        child.parent = parent
    before = rigs.play(line[-1], FRAMES)
    for obj in bpy.data.objects:
        api.convert_rotations(obj, "QUATERNION")
    assert change(line[-1], before) <= 0.1


def test_bones_that_convert_exactly_cost_the_others_no_keys():
    (alone,) = api.convert_rotations(animated()[0], "QUATERNION").converted
    rig = tail_of(6)
    for bone in rig.pose.bones[:5]:
        key(bone, {1: (10, 20, 30), 25: (10, 20, 30)})
    key(rig.pose.bones[5], CLIP)
    added = [one.keys_added for one in api.convert_rotations(rig, "QUATERNION").converted]
    assert added == [0] * 5 + [alone.keys_added]
