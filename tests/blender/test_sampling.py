import itertools

import bpy
import numpy as np
import pytest

from posewright.core.steps import finish
from posewright.errors import PosewrightError
from posewright.scene import sampling, scratch, timing
from posewright.scene.channels import rotation_property
from posewright.scene.rig import read_rig
from tests.blender import rigs

FRAMES = np.arange(1.0, 10.0)
MODES = ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE", "YXZ")
SCALE_MODES = ("FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE", "NONE_LEGACY")


def animate(owner, mode, rng, mirror=1):
    owner.rotation_mode = mode
    prop = rotation_property(mode)
    size = len(getattr(owner, prop))
    rigs.key(owner, prop, {frame: rng.uniform(0.2, 1.2, size) for frame in (1, 4, 9)})
    rigs.key(owner, "location", {frame: rng.uniform(-0.2, 0.2, 3) for frame in (1, 9)})
    rigs.key(owner, "scale", {f: rng.uniform(0.8, 1.2, 3) * (mirror, 1, 1) for f in (1, 9)})


def random_rig(seed, mirror=1, **options):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-0.3, 0.3, (5, 2, 3))
    names = ['a"b', "back\\slash", "é [1]", "d", "e"]
    rig = rigs.armature(
        [
            (
                name,
                *ends,
                parent,
                {"roll": rng.uniform(-3, 3), "use_connect": name == "e"} | options,
            )
            for name, ends, parent in zip(names, points, [None, *names], strict=False)
        ]
    )
    for bone, mode in zip(rig.pose.bones, MODES, strict=True):
        animate(bone, mode, rng, mirror if mode == "XYZ" else 1)
    animate(rig, "ZYX", rng)
    return rig


def assert_sampled_as_played(rig, frames=FRAMES):
    motion = sampling.play(read_rig(rig), frames)
    sampled = np.stack([motion.world(name) for name in motion.rig.names], axis=1)
    assert np.abs(sampled - rigs.play(rig, frames, motion.rig.names)).max() < 1e-5
    return motion


@pytest.mark.parametrize(
    ("scale", "rotation", "local"), list(itertools.product(SCALE_MODES, *[(True, False)] * 2))
)
def test_forward_kinematics_agrees_with_blender(scale, rotation, local):
    options = {"inherit_scale": scale, "use_inherit_rotation": rotation}
    rig = random_rig(3, mirror=1 if local else -1, use_local_location=local, **options)
    assert assert_sampled_as_played(rig, np.arange(0, 11, 1.5)).is_plain


def test_constraints_layers_and_parents_are_evaluated_without_a_trace():
    rig = random_rig(1)
    rig.parent = rigs.empty((1, 2, 3), "Parent")
    rigs.push_down(rig)
    rig.pose.bones["d"].constraints.new("DAMPED_TRACK").target = rigs.empty((1, 0, 0))
    bpy.context.scene.frame_set(5)
    before = rigs.world(rig, "e")
    sampling.play(read_rig(rig), FRAMES)
    assert (len(bpy.data.scenes), len(bpy.data.objects)) == (1, 3)
    assert bpy.context.scene.frame_current == 5
    assert (rigs.world(rig, "e") == before).all()
    assert not assert_sampled_as_played(rig).is_plain


def test_a_disabled_rig_in_rest_position_is_sampled_as_posed():
    rig = random_rig(2)
    constraint = rig.pose.bones["e"].constraints.new("DAMPED_TRACK")
    constraint.target, constraint.subtarget = rig, 'a"b'
    expected = rigs.play(rig, FRAMES, ["e"])[:, 0]
    rig.hide_viewport, rig.data.pose_position = True, "REST"
    assert np.abs(sampling.play(read_rig(rig), FRAMES).world("e") - expected).max() < 1e-5
    assert len(bpy.data.armatures) == 1


def test_cancelling_leaves_nothing_behind():
    rig = random_rig(2)
    rigs.push_down(rig)
    steps = sampling.sample_motion(read_rig(rig), FRAMES)
    next(steps)
    steps.close()
    assert len(bpy.data.scenes) == 1


def test_places_follow_parents_and_bones():
    rig = random_rig(4)
    child, carried = rigs.empty((1, 0, 0), "Child"), rigs.empty((0, 1, 0), "Carried")
    child.parent = carried.parent = rig
    carried.parent_type, carried.parent_bone = "BONE", "d"
    places = [sampling.Place(child), sampling.Place(carried), sampling.Place(rig, "e")]
    for place, sampled in zip(places, finish(sampling.sample_places(places, FRAMES)), strict=True):
        played = rigs.play(place.obj, FRAMES, [place.bone or None])[:, 0]
        assert np.abs(sampled - played).max() < 1e-5


def test_a_key_that_is_not_a_number_is_named():
    rig = rigs.leg()
    rigs.key(rig.pose.bones["shin"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (1, 0, 0, 0)})
    rigs.curves(rig)[0].keyframe_points.foreach_set("co", [1, float("nan"), 9, 1])
    with pytest.raises(PosewrightError, match=r"'shin'.*frame 1"):
        sampling.play(read_rig(rig), FRAMES)


def test_a_stray_key_is_refused_at_once():
    rig = rigs.leg()
    rigs.key(rig, "location", {1: (0, 0, 0), 1_000_000: (1, 0, 0)})
    with pytest.raises(PosewrightError, match="stray key"):
        timing.frames_of(rig)


def test_a_pose_that_is_not_keyed_yet_survives_sampling():
    rig = random_rig(5)
    ignored = [("d", rig.pose.bones["d"].constraints.new("LIMIT_SCALE").name)]
    rig.pose.bones["e"].constraints.new("LIMIT_SCALE")
    bpy.context.scene.frame_set(3)
    rig.pose.bones["d"].scale = (2, 2, 2)
    before = rigs.world(rig, "e")
    finish(sampling.sample_motion(read_rig(rig), FRAMES, ignored))
    with scratch.stand_in(rig, own_action=True):
        pass
    assert (rigs.world(rig, "e") == before).all()
