"""IK on control rigs and on real files."""

import bpy
import numpy as np
import pytest

from posewright import api
from posewright.scene import actions
from posewright.scene.lineage import Lineage
from tests.blender import rigs
from tests.blender.commands import run_command
from tests.blender.marks import reads_blender_5


@pytest.mark.slow
def test_a_rigify_arm_in_fk_moves_the_skin():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    target = bpy.data.objects[api.add_goal(rig, "hand_fk.L").made[0]]
    start = np.array(target.location)
    rigs.key(target, "location", {1: start, 6: start + np.array((-0.25, -0.25, 0.1))})
    assert "IK-FK on 'upper_arm_parent.L'" in api.solve_pose(rig).notes[0]

    rig.pose.bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    report = api.bake_ik(rig)
    assert (report.met, report.notes) == (True, [])
    keyed = {curve.data_path.split('"')[1] for curve in rigs.curves(rig)}
    assert keyed == {"upper_arm_fk.L", "forearm_fk.L", "hand_fk.L"}
    for frame in range(1, 7):
        bpy.context.scene.frame_set(frame)
        assert rigs.tail(rig, "DEF-hand.L") == pytest.approx(target.location, abs=2e-4)

    rig.pose.bones["hand_fk.L"].posewright_goal.chain_length = 6
    target.location.y -= 0.3
    assert api.solve_pose(rig).met
    assert rigs.tail(rig, "DEF-hand.L") == pytest.approx(target.location, abs=3e-4)
    with pytest.raises(api.PosewrightError, match="control"):
        api.add_goal(rig, "DEF-hand.L")


@pytest.mark.parametrize(
    ("name", "bone", "limb"),
    [
        ("cmu_walk_12_01.bvh", "LeftFoot", ["LeftFoot", "LeftLeg", "LeftUpLeg"]),
        ("cmu_walk_12_01.bvh", "LeftForeArm", ["LeftForeArm", "LeftArm"]),
        ("cmu_3dsmax_hop_metres_131_03.bvh", "LeftElbow", ["LeftElbow", "LeftShoulder"]),
        ("rokoko_dance.bvh", "RightHand", ["RightHand", "RightForeArm", "RightArm"]),
        ("gdquest_mannequin.glb", "hand.l", ["hand.l", "lowerarm.l", "upperarm.l"]),
    ],
)
def test_the_automatic_chain_is_the_limb(data, name, bone, limb):
    assert Lineage(api.open_file(data / name).rig).limb(bone) == limb


@reads_blender_5
def test_a_linked_backflip_plays_the_same_from_keys(data, tmp_path):
    source, frames = data / "human_backflip_linked.blend", range(1, 61)
    rig = api.open_file(source).rig
    name, limbs = rig.name, []
    for bone in rig.pose.bones:
        for constraint in (c for c in bone.constraints if c.type == "IK"):
            played = rigs.play(rig, frames, [bone.name, constraint.subtarget])
            tip = played[:, 0] @ (0, bone.bone.length, 0, 1)
            length = bone.bone.length + bone.parent.bone.length
            reached = np.linalg.norm(tip - played[:, 1, :, 3], axis=1) < 1e-3 * length
            limbs.append((bone.name, played[:, 0], reached, length))
    assert len(limbs) == 4

    run_command("ik", source, "--from-constraints", "-o", tmp_path / "baked.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"), use_scripts=False)
    rig = bpy.data.objects[name, None]
    for bone, before, reached, length in limbs:
        ends = np.array([(0, 0, 0, 1), (0, rig.data.bones[bone].length, 0, 1)]).T
        moved = (rigs.play(rig, frames, [bone])[:, 0] - before) @ ends
        assert reached.sum() > 20
        assert np.linalg.norm(moved, axis=1)[reached].max() < 0.01 * length
        assert all(c.mute for c in rig.pose.bones[bone].constraints if c.type == "IK")


@reads_blender_5
def test_a_missing_library_is_named(data, tmp_path):
    with pytest.raises(api.PosewrightError, match="missing"):
        source = data / "kaiju_walk_missing_library.blend"
        run_command("ik", source, "--from-constraints", "-o", tmp_path / "out.blend")


def test_a_knight_with_driven_influences_plays_the_same_from_keys(data):
    rig = api.open_file(data / "cartoon_knight_ik_drivers_nla.blend").rig
    strip = max(actions.nla_strips(rig), key=lambda strip: strip.frame_end - strip.frame_start)
    actions.assign(rig, actions.clip_of(strip))
    frames, bones = range(1, 60, 3), ["forearm.L", "forearm.R", "shin.L", "shin.R"]
    before = rigs.play(rig, frames, bones)
    assert sorted(api.goals_from_constraints(rig).bones) == bones
    api.bake_ik(rig, frames=(1, 60))
    moved = np.linalg.norm((rigs.play(rig, frames, bones) - before)[..., :3, 3], axis=-1)
    assert moved.max() < 0.02 * rig.data.bones["shin.L"].length
