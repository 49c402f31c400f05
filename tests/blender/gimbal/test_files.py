"""The commands, and real clips."""

import bpy
import numpy as np
import pytest

from posewright import api
from posewright.scene import actions, channels
from tests.blender import rigs
from tests.blender.commands import run_command
from tests.blender.gimbal.clips import CLIP, FRAMES, animated, change, key
from tests.blender.marks import reads_blender_5

CLIPS = [
    "biped_walk_scale_001.fbx",
    "cartoon_knight_ik_drivers_nla.blend",
    "cmu_3dsmax_hop_metres_131_03.bvh",
    "cmu_acrobatics_49_08.fbx",
    "cmu_climb_hang_swing_long_01_03.bvh",
    "cmu_walk_12_01.bvh",
    "fair_zombie_walk_z_up.bvh",
    "gdquest_mannequin.glb",
    pytest.param("human_backflip_linked.blend", marks=reads_blender_5),
    "khronos_fox.glb",
    "khronos_interpolation_test.gltf",
    "khronos_rigged_simple.gltf",
    "mass_backflip.bvh",
    "mass_cartwheel.bvh",
    "mass_run.bvh",
    "minetest_character.blend",
    "robot_expressive.glb",
    "rokoko_dance.bvh",
]


def kinds(outcome):
    return {finding["kind"] for result in outcome.results for finding in result.report["findings"]}


def test_repair_and_convert_clear_what_check_finds(tmp_path):
    obj, bone = animated()
    key(bone, {30: (-30, 80, 170), 40: (-30, 80, -170)})
    before = rigs.play(obj, CLIP)
    first, repaired, converted = (tmp_path / f"{name}.blend" for name in "abc")
    bpy.ops.wm.save_as_mainfile(filepath=str(first))

    assert {"near lock", "Euler flip"} <= kinds(run_command("check", first))
    run_command("repair", first, "-o", repaired)
    run_command("convert", repaired, "--to", "best", "-o", converted)
    assert run_command("check", converted).status == "ok"
    assert change(api.open_file(converted).rig, before, CLIP) <= 0.1


@pytest.mark.parametrize("ending", [".blend", ".bvh"])
def test_a_converted_file_keeps_the_order_and_the_motion(tmp_path, ending):
    animated()
    source, target = tmp_path / f"a{ending}", tmp_path / f"b{ending}"
    bpy.context.scene.frame_end = 25
    api.save_file(source)
    before = rigs.play(api.open_file(source).rig, FRAMES)
    run_command("convert", source, "--to", "best", "--tolerance", "0.01", "-o", target)
    assert "near lock" not in kinds(run_command("check", target))
    assert change(api.open_file(target).rig, before) <= 0.01


def world_rotations(objects):
    """Every bone's orientation as Blender plays it, on up to 30 frames of each clip."""
    for mesh in bpy.data.objects:
        mesh.hide_viewport = mesh.type == "MESH" and mesh not in objects
    played = []
    for obj in objects:
        for _ in api.each_clip(obj):
            first, last = actions.active_clip(obj).key_range()
            for frame in np.unique(np.linspace(first, last, 30).astype(int)).tolist():
                bpy.context.scene.frame_set(frame)
                world = obj.matrix_world
                matrices = [world, *(world @ bone.matrix for bone in channels.pose_bones(obj))]
                played += [matrix.to_quaternion()[:] for matrix in matrices]
    return np.array(played)


@pytest.mark.parametrize("name", CLIPS)
def test_real_clips_play_the_same_in_every_mode(data, name):
    objects = [bpy.data.objects[found] for found in api.open_file(data / name).objects]
    before = world_rotations(objects)
    for to in ("QUATERNION", "XYZ", "best"):
        assert not any(api.convert_rotations(obj, to).left_alone for obj in objects)
        after = world_rotations(objects)
        chords = np.minimum(*(np.linalg.norm(after + s * before, axis=1) for s in (1, -1)))
        assert np.degrees(2 * chords.max()) <= 0.1
        before = after
    for obj in objects:
        for _ in api.each_clip(obj):
            assert not any(survey.at_risk for survey in api.scan_rotations(obj).rotations)


def test_repairing_a_strip_keeps_the_poses_that_the_action_above_mixes_from_it(tmp_path):
    obj, bone = animated()
    key(bone, {30: (-30, 80, 170), 40: (-30, 80, -170)})
    rigs.push_down(obj)
    key(bone, {1: (0, 0, 20)})
    obj.animation_data.action_influence = 0.5
    name, before = obj.name, rigs.play(obj, [30, 40])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    outcome = run_command("repair", tmp_path / "in.blend", "-o", tmp_path / "out.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"), use_scripts=False)
    assert rigs.degrees_between(rigs.play(bpy.data.objects[name], [30, 40]), before).max() < 0.01
    assert any("NLA would mix" in n for result in outcome.results for n in result.report["notes"])
