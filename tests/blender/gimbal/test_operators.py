import bpy
import numpy as np
import pytest

from posewright.scene import versions
from posewright.scene.rotations import live
from posewright.ui.common import reports
from posewright.ui.gimbal.state import RINGS, SCAN
from tests.blender import rigs
from tests.blender.gimbal.clips import CLIP, OTHER, animated, key, keyed_degrees

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def limb():
    rig = rigs.chain([(0, 0, 0), (0, 1, 0.5), (1, 2, 0)], ["upper", "lower"])
    for bone, keys in zip(rig.pose.bones, (OTHER, CLIP), strict=True):
        bone.rotation_mode = "XYZ"
        key(bone, keys)
    return rig


def test_a_finding_selects_its_bone_and_goes_to_its_frame(limb):
    bpy.ops.posewright.scan_rotations()
    bpy.ops.posewright.show_finding(index=0)
    assert (limb.mode, limb.data.bones.active.name) == ("POSE", "lower")
    assert [versions.is_selected(bone) for bone in limb.pose.bones] == [False, True]
    assert bpy.context.scene.frame_current == 25
    with pytest.raises(RuntimeError, match="Scan again"):
        bpy.ops.posewright.show_finding(index=99)


def test_converting_brings_the_findings_up_to_date(limb):
    bpy.ops.posewright.scan_rotations()
    bpy.ops.posewright.convert_rotations(to="BEST")
    assert [bone.rotation_mode for bone in limb.pose.bones] == ["XYZ", "XZY"]
    assert not any(survey.at_risk for survey in reports.last(SCAN, limb).rotations)


def test_active_means_the_bone_in_pose_mode_and_else_the_object(limb):
    bpy.ops.posewright.convert_rotations(to="ZYX", scope="ACTIVE")
    bpy.ops.object.mode_set(mode="POSE")
    limb.data.bones.active = limb.data.bones["upper"]
    bpy.ops.posewright.convert_rotations(to="YXZ", scope="ACTIVE")
    assert [owner.rotation_mode for owner in (limb, *limb.pose.bones)] == ["ZYX", "YXZ", "XYZ"]


def test_repair():
    obj, _ = animated({1: (0, 0, 170), 9: (0, 0, -170)})
    bpy.ops.posewright.repair_flips()
    assert keyed_degrees(obj, 9)[2] == pytest.approx(190)


def test_the_overlay_is_only_installed_while_it_is_on():
    assert not RINGS.is_shown
    bpy.context.window_manager.posewright_gimbal.show_rings = True
    assert RINGS.is_shown


@pytest.mark.parametrize("bone", [None, "lower"])
def test_each_ring_lies_about_the_axis_that_its_angle_turns(limb, bone):
    bpy.context.scene.frame_set(10)
    limb.animation_data_clear()
    limb.parent, limb.rotation_euler, limb.scale = rigs.empty(), (0.3, 0.7, -1), (0.01,) * 3
    limb.parent.rotation_euler = (1, 0.2, 0)
    owner = limb.pose.bones[bone] if bone else limb
    for axis in range(3):
        before = rigs.world(limb, bone)
        centre, axes = live.ring_axes(owner)
        owner.rotation_euler[axis] += 0.5
        turn = rigs.world(limb, bone)[:3, :3] @ np.linalg.inv(before[:3, :3])
        assert np.allclose(turn @ axes[axis], axes[axis], atol=1e-4)
        assert np.allclose(centre, before[:3, 3], atol=1e-5)
