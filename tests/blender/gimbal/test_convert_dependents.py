"""What converting does to everything else that depends on a rotation mode."""

import bpy
import numpy as np
import pytest

from posewright import api
from posewright.scene import actions, versions
from tests.blender import rigs
from tests.blender.gimbal.clips import CLIP, FRAMES, OTHER, animated, change, key, key_axis

LONG = range(1, 80)


def convert(obj, to="QUATERNION", frames=FRAMES, watch=None):
    before = rigs.play(watch or obj, frames)
    report = api.convert_rotations(obj, to)
    assert change(watch or obj, before, frames) <= 0.1
    return report


def unassign(obj):
    clip = actions.active_clip(obj)
    clip.action.use_fake_user = True
    obj.animation_data.action = None
    return clip


def add_driver(obj, source, kind):
    driver = obj.driver_add("rotation_euler", 0).driver
    driver.type = "SUM"
    variable = driver.variables.new()
    variable.type = kind
    target = variable.targets[0]
    target.id = source
    if kind == "TRANSFORMS":
        target.bone_target, target.transform_type = "arm", "ROT_X"
        target.transform_space = "LOCAL_SPACE"
    else:
        target.data_path = 'pose.bones["arm"].rotation_euler[0]'


def test_the_active_action_and_the_nla_both_play_as_before():
    obj, bone = animated()
    strip = rigs.push_down(obj)
    key(bone, OTHER)
    in_front = rigs.play(obj, FRAMES)
    active = unassign(obj)
    behind = rigs.play(obj, FRAMES)
    actions.assign(obj, active)

    assert len(api.convert_rotations(obj, "QUATERNION").converted[0].actions) == 2
    converted = rigs.fingerprint(obj), rigs.fingerprint(obj, strip.action)
    assert not api.convert_rotations(obj, "QUATERNION").converted
    assert (rigs.fingerprint(obj), rigs.fingerprint(obj, strip.action)) == converted
    assert change(obj, in_front) <= 0.1
    unassign(obj)
    assert change(obj, behind) <= 0.1


@pytest.mark.parametrize("dense", [False, True])
def test_a_retimed_strip_holds_the_tolerance_between_the_actions_frames(dense):
    keys = dict(enumerate(CLIP.values(), 1)) if dense else CLIP
    obj, _ = animated(keys)
    rigs.push_down(obj).scale = 23.3 if dense else 2.7
    assert convert(obj, "ZXY", LONG).converted


def test_tweak_mode_is_kept():
    obj, _ = animated()
    strip = rigs.push_down(obj, start=20)
    obj.animation_data.nla_tracks.active = obj.animation_data.nla_tracks[0]
    strip.select = True
    obj.animation_data.use_tweak_mode = True
    assert convert(obj, frames=LONG).converted
    assert obj.animation_data.use_tweak_mode


def test_an_action_constraint_plays_as_before():
    obj, bone = animated()
    clip = unassign(obj)
    bone.rotation_euler = (0, 0, 0)
    constraint = bone.constraints.new("ACTION")
    versions.assign_action(constraint, clip.action, clip.slot)
    constraint.frame_start, constraint.frame_end, constraint.use_eval_time = 1, 25, True
    rigs.key(constraint, "eval_time", {1: 0.0, 79: 1.0})
    assert rigs.degrees_between(*rigs.play(obj, [1, 79])) > 90
    assert convert(obj, frames=LONG).converted


@pytest.mark.parametrize("on_object", [False, True])
def test_unassigned_actions_and_pose_assets_are_converted(on_object):
    obj, owner = animated(on_object=on_object)
    played, clip = rigs.play(obj, FRAMES), unassign(obj)
    key(owner, {1: (30, 60, -45)})
    posed, pose = rigs.play(obj, FRAMES), unassign(obj)
    pose.action.asset_mark()
    api.convert_rotations(obj, "ZYX")
    for each, before in ((clip, played), (pose, posed)):
        actions.assign(obj, each)
        assert owner.rotation_mode == "ZYX"
        assert change(obj, before) <= 0.1


def test_an_unassigned_action_that_fits_two_rigs_is_named_and_untouched():
    obj, bone = animated()
    clip = unassign(obj)
    key(bone, OTHER)
    animated({}, name="Twin")
    before = rigs.fingerprint(obj, clip.action)
    assert clip.name in convert(obj).notes[0]
    assert rigs.fingerprint(obj, clip.action) == before


def test_an_unassigned_action_is_converted_along_with_the_last_rig_that_it_fits():
    obj, _ = animated()
    before, clip = rigs.play(obj, FRAMES), unassign(obj)
    twin, _ = animated(OTHER, name="Twin")
    for rig in (obj, twin):
        api.convert_rotations(rig, "QUATERNION", bones=["arm"])
    actions.assign(obj, clip)
    assert change(obj, before) <= 0.1


def test_a_rig_that_shares_the_action_plays_as_before():
    obj, _ = animated()
    twin, _ = animated({}, name="Twin")
    actions.assign(twin, actions.active_clip(obj))
    before = rigs.play(twin, FRAMES)
    assert "copy" in convert(obj, "ZXY").notes[0]
    assert change(twin, before) == 0


@pytest.mark.skipif(not versions.HAS_SLOTS, reason="needs slots")
def test_other_slots_are_untouched():
    obj, _ = animated()
    twin, bone = animated({}, name="Twin")
    action = obj.animation_data.action
    actions.assign(twin, actions.Clip(action, versions.new_slot(action, "Twin")))
    key(bone, OTHER)
    before = rigs.fingerprint(twin)
    convert(obj)
    assert (rigs.fingerprint(twin), obj.animation_data.action) == (before, action)


def test_a_linked_action_is_copied(tmp_path):
    obj, _ = animated()
    clip = unassign(obj)
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {clip.action})
    bpy.data.actions.remove(clip.action)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (source, target):
        target.actions = source.actions
    actions.assign(obj, actions.find_clip(obj, target.actions[0]))
    before = rigs.fingerprint(obj)
    assert convert(obj).converted
    assert obj.animation_data.action.library is None
    assert rigs.fingerprint(obj, target.actions[0]) == before


@pytest.mark.parametrize("kind", ["LIMIT_ROTATION", "COPY_ROTATION", "TRANSFORM"])
def test_constraints_keep_the_order_that_they_used(kind):
    obj, bone = animated(mode="ZXY")
    constraint = bone.constraints.new(kind)
    if kind == "LIMIT_ROTATION":
        constraint.use_limit_x, constraint.max_x, constraint.owner_space = True, 0.3, "LOCAL"
    else:
        constraint.target = animated(OTHER, on_object=True, name="Target")[0]
    if kind == "COPY_ROTATION":
        constraint.use_x = constraint.use_z = False
    if kind == "TRANSFORM":
        constraint.map_from = constraint.map_to = "ROTATION"
        constraint.from_max_x_rot = constraint.to_max_x_rot = 1
        constraint.from_max_y_rot = constraint.to_max_y_rot = 1
    before = rigs.play(obj, FRAMES)
    assert "ZXY" in api.convert_rotations(obj, "QUATERNION", tolerance=0.01).notes[0]
    assert change(obj, before) <= 0.1


@pytest.mark.parametrize("converted", ["parent", "child"])
@pytest.mark.parametrize("every_axis", [False, True])
def test_a_child_of_constraint_that_picks_axes_needs_the_order(converted, every_axis):
    parent, _ = animated(name="Parent")
    child, _ = animated(OTHER, on_object=True, name="Child")
    bpy.context.scene.frame_set(10)
    constraint = child.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget, constraint.use_rotation_x = parent, "arm", every_axis
    bpy.context.view_layer.update()
    report = convert(parent if converted == "parent" else child, "ZYX", watch=child)
    assert bool(report.converted) == every_axis


def test_a_driver_that_reads_the_transform_keeps_its_order():
    obj, _ = animated({1: (0, 0, 0), 25: (40, 50, -60)}, "ZXY")
    follower = rigs.empty()
    add_driver(follower, obj, "TRANSFORMS")
    assert convert(obj, watch=follower).converted


@pytest.mark.parametrize("kind", ["TRANSFORMS", "SINGLE_PROP"])
def test_a_driver_that_needs_the_euler_channels_keeps_the_bone_as_it_is(kind):
    obj, _ = animated({1: (0, 0, 0), 25: (400, 50, -60)})
    follower = rigs.empty()
    add_driver(follower, obj, kind)
    assert "'Target'" in convert(obj, watch=follower).left_alone["arm"]


def test_a_driven_rotation_is_left_alone():
    obj, bone = animated()
    bone.driver_add("rotation_euler", 1).driver.expression = "frame / 10"
    assert "driver" in convert(obj).left_alone["arm"]


def test_a_keyed_mode_follows_unless_it_changes():
    obj, bone = animated()
    rigs.key(bone, "rotation_mode", {1: "XYZ"})
    convert(obj, "ZXY")
    bpy.context.scene.frame_set(5)
    assert bone.rotation_mode == "ZXY"
    rigs.key(bone, "rotation_mode", {10: "YXZ"})
    assert "another rotation mode" in convert(obj).left_alone["arm"]


@pytest.mark.parametrize("to", ["QUATERNION", "ZYX", "AXIS_ANGLE"])
def test_an_objects_delta_rotation_comes_along(to):
    obj, _ = animated(on_object=True)
    obj.delta_rotation_euler = np.radians((20, 30, 40))
    assert bool(convert(obj, to).converted) == (to != "AXIS_ANGLE")


def test_a_library_override_is_still_converted_after_reloading(tmp_path):
    obj, bone = animated(mode="ZXY")
    limit = bone.constraints.new("LIMIT_ROTATION")
    limit.use_limit_x, limit.max_x, limit.owner_space = True, 0.3, "LOCAL"
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.data.libraries.write(library, {obj})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (source, target):
        target.objects = source.objects
    with pytest.raises(api.PosewrightError, match="library override"):
        api.convert_rotations(target.objects[0], "QUATERNION")

    override = target.objects[0].override_create()
    override.override_library.is_system_override = False
    bpy.context.scene.collection.objects.link(override)
    before = rigs.play(override, FRAMES)
    assert api.convert_rotations(override, "QUATERNION", tolerance=0.01).converted
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot, use_scripts=False)
    assert change(bpy.context.scene.objects[0], before) <= 0.1


def test_an_unkeyed_axis_that_shows_between_strips_keeps_the_bone_as_it_is():
    obj, bone = animated({})
    bone.rotation_euler.y = 0.5
    key_axis(bone, 0, {1: 0, 10: 50})
    rigs.push_down(obj).extrapolation = "NOTHING"
    assert "Key all axes" in convert(obj).left_alone["arm"]
