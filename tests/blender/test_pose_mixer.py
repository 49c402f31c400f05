import itertools

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posewright import api
from posewright.scene import symmetry, versions
from tests.blender import rigs
from tests.blender.blending import assert_rotation, key_rotations, one_bone, pose, posed, turn, xyz

POSES = {"A": xyz(80, 0, 10), "B": xyz(0, 70, -40), "C": xyz(-20, 30, 150)}


def with_poses(mode="QUATERNION"):
    rig, bone = one_bone(mode)
    for index, (name, rotation) in enumerate(POSES.items()):
        pose(bone, rotation)
        bone.location.x = index + 1
        api.capture_pose(rig, name)
    bone.matrix_basis.identity()
    return rig, bone


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_blending_towards_one_pose_is_slerp(mode):
    rig, bone = with_poses(mode)
    api.blend_poses(rig, {"C": 0.25})
    assert_rotation(posed(bone), POSES["C"] ** 0.25)
    assert bone.location.x == pytest.approx(0.75)


def test_a_mix_is_the_weighted_average_in_any_order():
    rig, bone = with_poses()
    weights, results = {"A": 1.0, "B": 0.5, "C": 0.5}, set()
    for order in itertools.permutations(weights.items()):
        bone.matrix_basis.identity()
        api.blend_poses(rig, dict(order))
        results.add((*bone.rotation_quaternion, *bone.location))
    assert len(results) == 1
    assert_rotation(posed(bone), Rotation.concatenate(list(POSES.values())).mean([2, 1, 1]))
    assert bone.location.x == pytest.approx(1.75)


def test_weights_preview_over_the_same_pose_until_applied_or_reset(addon):
    rig, bone = with_poses()
    first = rig.posewright.blend.poses[0]
    for weight in (0.9, 0.5):
        first.weight = weight
        assert_rotation(posed(bone), POSES["A"] ** weight)
    bpy.ops.posewright.reset_mix()
    assert (bone.matrix_basis.is_identity, first.weight) == (True, 0.0)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    first.weight = 0.5
    assert rig.animation_data is None
    bpy.ops.posewright.apply_mix()
    bpy.context.scene.frame_set(5)
    assert_rotation(posed(bone), POSES["A"] ** 0.5)
    assert first.weight == 0.0 and rigs.curves(rig)


def test_poses_survive_saving_renaming_and_removing_others(tmp_path):
    rig, bone = with_poses()
    bone.name = 'new "name"'
    api.remove_pose(rig, "A")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "poses.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "poses.blend"))
    rig = bpy.data.objects["Rig"]
    api.blend_poses(rig, "B")
    assert_rotation(posed(rig.pose.bones[0]), POSES["B"])


def test_only_selected_bones_blend():
    rig = rigs.leg()
    for bone in rig.pose.bones:
        pose(bone, turn(40))
    api.capture_pose(rig, "Bent")
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
        versions.set_selected(bone, bone.name == "shin")
    assert api.blend_poses(rig, "Bent").bones == ["shin"]
    assert rig.pose.bones["thigh"].matrix_basis.is_identity


def test_a_pose_asset_of_another_rig_gives_the_bones_that_match(tmp_path):
    other = rigs.chain([(0, 0, 0), (0, 1, 0), (0, 2, 0)], ["bone", "wing"], "Other")
    for bone in other.pose.bones:
        key_rotations(bone, {1: turn(10), 9: turn(50)})
    action = other.animation_data.action
    action.name = "Flap"
    action.asset_mark()
    bpy.data.libraries.write(str(tmp_path / "assets.blend"), {action})
    rig, bone = one_bone("YXZ")
    bone.location.x = 3
    assert api.blend_poses(rig, {(action, 9): 1.0}).notes == ["Not in this rig: wing"]
    assert_rotation(posed(bone), turn(50))
    bpy.data.actions.remove(action)
    assert api.capture_pose(rig, action="Flap", library=tmp_path / "assets.blend").unmatched == [
        "wing"
    ]
    api.blend_poses(rig, "Flap")
    assert_rotation(posed(bone), turn(10))
    assert bone.location.x == 3 and not bpy.data.actions


def test_a_mirrored_pose_is_the_mirror_image_whatever_the_rolls():
    rig = rigs.armature(
        [
            ("spine", (0, 0, 0), (0, 0, 1), None, {"roll": 0.4}),
            ("arm.L", (0.2, 0, 1), (1, 0.2, 1), "spine", {"roll": 1.0}),
            (
                "arm.R",
                (-0.2, 0, 1),
                (-1, 0.2, 1),
                "spine",
                {"roll": 2.5, "use_local_location": False},
            ),
        ]
    )
    for bone, rotation in zip(rig.pose.bones, POSES.values(), strict=True):
        pose(bone, rotation)
        bone.location = rotation.as_rotvec() / 4
    tails = np.array([rigs.tail(rig, name) for name in ("spine", "arm.R", "arm.L")])
    api.capture_pose(rig, "Wave")
    api.blend_poses(rig, "Wave", mirror=True)
    assert_allclose([rigs.tail(rig, b.name) for b in rig.pose.bones], tails * (-1, 1, 1), atol=1e-5)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"A": 0.0, "B": 0.0}, "All weights are zero"),
        ({"A": -1.0}, "negative"),
        ({"A": float("nan")}, "finite"),
        ({"D": 1.0}, "no pose 'D'. It has: 'A', 'B', 'C'"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    rig, bone = with_poses()
    with pytest.raises(api.PosewrightError, match=message):
        api.blend_poses(rig, weights)
    assert bone.matrix_basis.is_identity


def test_poses_captured_on_a_library_override_survive_a_reload(tmp_path):
    one_bone()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    rig = linked.objects[0].override_create(remap_local_usages=True)
    bpy.context.view_layer.update()
    for name, rotation in POSES.items():
        pose(rig.pose.bones[0], rotation)
        api.capture_pose(rig, name)
    api.remove_pose(rig, "A")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    [rig] = bpy.context.scene.objects
    api.blend_poses(rig, "B")
    assert_rotation(posed(rig.pose.bones[0]), POSES["B"])


def test_a_rig_that_rests_in_a_lopsided_pose_is_mirrored_in_full():
    bones = [("hips", (0, 0, 1), (0, 0, 1.3), None)]
    for side, x in (("L", 1), ("R", -1)):
        bones += [
            (f"arm.{side}", (0.2 * x, 0, 1.3), (0.5 * x, 0.1, 1.2), "hips"),
            (f"hand.{side}", (0.5 * x, 0.1, 1.2), (0.8 * x, 0, 1.2), f"arm.{side}"),
        ]
    rig = rigs.armature(bones)
    pose(rig.pose.bones["hips"], turn(15))
    pose(rig.pose.bones["arm.L"], turn(50))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    pose(rig.pose.bones["hand.R"], turn(30))
    rig.pose.bones["arm.R"].location = (0.1, 0.2, 0.3)
    tips = np.array([rigs.tail(rig, name) for name in ("hand.L", "hand.R")])
    api.blend_poses(rig, api.capture_pose(rig).name, mirror=True)
    swapped = np.array([rigs.tail(rig, name) for name in ("hand.R", "hand.L")])
    assert np.abs(swapped - tips * (-1, 1, 1)).max() < 1e-4


def test_twins_are_found_despite_a_slip_of_case():
    assert symmetry.counterparts(["Lefthand", "Spine", "RightHand"]).tolist() == [2, 1, 0]


def test_a_list_of_poses_is_mixed_evenly_and_an_empty_list_of_bones_is_refused():
    rig, bone = one_bone()
    names = []
    for degrees in (20, 80):
        pose(bone, turn(degrees))
        names.append(api.capture_pose(rig).name)
    api.blend_poses(rig, names)
    assert_rotation(posed(bone), turn(50))
    with pytest.raises(api.PosewrightError, match="list of bones is empty"):
        api.blend_poses(rig, names, bones=[])
