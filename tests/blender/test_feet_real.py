import bpy
import numpy as np
import pytest

from benchmarks.feet import CLIPS, judge
from posewright import api
from tests.blender import rigs
from tests.blender.marks import reads_blender_5


@pytest.mark.parametrize("travel", [1.0, 1.1, 0.9])
@pytest.mark.parametrize("name", CLIPS)
def test_real_clips_stop_sliding_and_sinking_without_knee_pops(data, name, travel):
    verdict = judge(name, travel)
    assert verdict.slide_after <= verdict.slide_before * (1 if travel == 1 else 0.1)
    assert verdict.depth_after <= 0.001
    assert max(verdict.knee_turn, verdict.knee_move) <= 1.2


@pytest.mark.parametrize("name", ["biped_walk_scale_001.fbx", "mass_run.bvh"])
def test_a_second_lock_finds_nothing_to_speak_of(data, name):
    rig = api.open_file(data / name).rig
    api.lock_feet(rig)
    again = api.lock_feet(rig)
    assert again.slide_before < 0.005 * again.leg_length


def test_the_fox_has_four_feet_and_walks_in_place(data):
    rig = api.open_file(data / "khronos_fox.glb").rig
    reports = [api.lock_feet(rig) for _ in api.each_clip(rig)]
    assert [len(report.feet) for report in reports] == [4, 4, 4]
    assert sum(report.in_place for report in reports) == 2


def test_the_low_hands_of_a_short_legged_robot_are_not_feet(data):
    rig = api.open_file(data / "robot_expressive.glb").rig
    for _ in api.each_clip(rig):
        assert api.find_plants(rig).feet == ["Foot.L", "Foot.R"]


@reads_blender_5
def test_a_linked_ik_rig_is_improved(data):
    report = api.lock_feet(api.open_file(data / "human_backflip_linked.blend").rig)
    assert report.slide_after < report.slide_before / 10
    assert all(foot.depth_after < foot.depth_before / 10 for foot in report.feet)


@pytest.mark.slow
def test_rigify_legs_are_locked_through_the_controls_in_use():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    bones = rig.pose.bones
    bones["thigh_parent.R"]["IK_FK"] = 1.0
    for name in ("torso", "foot_ik.L"):
        rigs.key(bones[name], "location", {1: (0, 0, 0), 13: (0, 0.06, 0)})
    api.lock_feet(rig)
    played = rigs.play(rig, range(1, 14), ["DEF-foot.L", "DEF-foot.R"])
    assert np.ptp(played[..., :3, 3], axis=0).max() < 1e-3
    keyed = {curve.data_path.split('"')[1] for curve in rigs.curves(rig)}
    assert {"thigh_fk.R", "foot_ik.L"} <= keyed
    assert not any(name.startswith(("MCH-", "ORG-", "DEF-", "thigh_fk.L")) for name in keyed)


@reads_blender_5
def test_edited_plants_on_a_library_override_survive_saving(data, tmp_path):
    rig = api.open_file(data / "human_backflip_linked.blend").rig
    api.find_plants(rig)
    edited = api.remove_plant(rig, 0).plants
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert api.lock_feet(api.open_file(tmp_path / "saved.blend").rig).plants == edited
