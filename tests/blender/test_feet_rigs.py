"""Locking feet on bare legs, IK set-ups and awkward clips, judged by what Blender plays back."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from demo.character import walking_character
from posewright import api
from tests.blender import rigs
from tests.blender.test_feet import (
    FRAMES,
    ankles,
    drift,
    heads,
    ik_walker,
    keyed_leg,
    walk_drift,
    walker,
)


def add_foot(rig):
    bpy.ops.object.mode_set(mode="EDIT")
    foot = rig.data.edit_bones.new("foot")
    foot.head, foot.tail, foot.parent = (0, 0, 0), (0, -0.15, 0), rig.data.edit_bones["shin"]
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("options", [{}, {"feet": ["foot"], "floor": 0.0}])
def test_a_foot_without_keys_stays_on_its_heel_in_a_squat(options):
    rig, frames = keyed_leg({1: (0.98,), 13: (0.6,)}), range(1, 14)
    add_foot(rig)
    api.lock_feet(rig, **options)
    assert np.abs(ankles(rig, frames)).max() < 1e-4
    tips = rigs.play(rig, frames, ["foot"])[:, 0] @ (0, 0.15, 0, 1)
    assert np.abs(tips[:, 2]).max() < 1e-4


SLOW_LIFT = {
    f: (0.9, 0.004 * (np.clip(f, 10, 20) - 10), 0.01 * max(10 - f, f - 20, 0)) for f in range(1, 31)
}
SPARSE = {1: (0.9, 0, 0.2), 7: (0.9, 0, 0.1), 10: (0.9,), 20: (0.9, 0.04), 23: (0.9, 0.04, 0.1)}


@pytest.mark.parametrize("fps", [24, 30])
@pytest.mark.parametrize("poses", [SLOW_LIFT, SPARSE | {30: (0.9, 0.04, 0.2)}])
def test_a_plant_lasts_just_as_long_as_the_foot_is_on_the_floor(poses, fps):
    bpy.context.scene.render.fps = fps
    rig, frames = keyed_leg(poses), range(1, 31)
    before = ankles(rig, frames)
    api.lock_feet(rig)
    after, outside = ankles(rig, frames), np.r_[:6, 23:30]
    assert drift(after[9:20]) < 1e-4
    assert np.allclose(after[outside], before[outside], atol=1e-6)


def test_a_foot_that_rests_and_then_drifts_stays_where_it_rested():
    rig = keyed_leg({f: (0.9, 0.004 * (np.clip(f, 10, 20) - 10)) for f in range(1, 31)})
    api.lock_feet(rig)
    assert np.abs(ankles(rig, range(1, 31))).max() < 1e-4


def test_a_walk_downhill_from_the_origin_is_not_lifted_to_where_it_began():
    rig = walker()
    rig.rotation_euler.x = 0.15
    before = heads(rig)
    api.lock_feet(rig)
    after = heads(rig)
    assert np.abs(after - before)[..., 2].max() < 0.04
    assert walk_drift(after) < 2e-4


def test_channels_that_get_their_first_keys_repeat_with_a_cyclic_action():
    rig = walking_character(25, slide=1.12, skin=False)
    for curve in rigs.curves(rig):
        if "toe" in curve.data_path:
            curve.keyframe_points.clear()
        else:
            curve.modifiers.new("CYCLES").mode_after = "REPEAT_OFFSET"
    api.lock_feet(rig)
    axes = rigs.play(rig, FRAMES, ["toe.L", "toe.R"])[..., :3, :3]
    assert np.allclose(axes[24:], axes[:25], atol=1e-3)


def test_a_foot_that_rides_on_an_ik_shin_is_turned_by_its_own_keys():
    rig = ik_walker()
    for side in "LR":
        constraints = rig.pose.bones[f"foot.{side}"].constraints
        constraints.remove(constraints[0])
    api.lock_feet(rig)
    assert walk_drift(heads(rig)) < 5e-4


def walker_on_empties(parent):
    rig = ik_walker()
    played = rigs.play(rig, FRAMES, ["ik.L", "ik.R"])
    to_parent = np.linalg.inv(rigs.world(parent)) if parent else np.eye(4)
    for side, track in zip("LR", played.swapaxes(0, 1), strict=True):
        target = rigs.empty(name=f"Target.{side}")
        target.parent = parent
        for frame, matrix in zip(FRAMES, track, strict=True):
            target.matrix_basis = Matrix((to_parent @ matrix).tolist())
            for prop in ("location", "rotation_euler"):
                target.keyframe_insert(prop, frame=frame)
        for bone in ("foot", "shin"):
            constraint = rig.pose.bones[f"{bone}.{side}"].constraints[0]
            constraint.target, constraint.subtarget = target, ""
    return rig


@pytest.mark.parametrize("has_parent", [False, True])
def test_ik_targets_that_are_objects_get_the_keys(has_parent):
    parent = rigs.empty((1, 2, 3), "Parent") if has_parent else None
    if parent:
        parent.rotation_euler, parent.scale = (0.3, 0, 1), (2, 2, 2)
    rig = walker_on_empties(parent)
    target = bpy.data.objects["Target.L"]
    action, keys, objects = (
        target.animation_data.action,
        rigs.fingerprint(target),
        len(bpy.data.objects),
    )
    assert walk_drift(heads(rig)) > 0.02
    report = api.lock_feet(rig)
    assert walk_drift(heads(rig)) < 5e-4
    assert report.slide_after < report.slide_before / 50
    assert "Target.L" in str(report)
    assert action.use_fake_user
    assert rigs.fingerprint(target, action) == keys
    assert len(bpy.data.objects) == objects


def test_an_ik_target_that_the_body_carries_is_refused():
    rig = walker_on_empties(None)
    follow = bpy.data.objects["Target.L"].constraints.new("COPY_SCALE")
    follow.target, follow.subtarget = rig, "hips"
    with pytest.raises(api.PosewrightError, match="neither a free object"):
        api.lock_feet(rig)


@pytest.mark.parametrize("tweak", [False, True])
def test_a_walk_in_an_nla_strip_is_locked(tweak):
    rig = walker()
    strip = rigs.push_down(rig, start=101)
    if tweak:
        tracks = rig.animation_data.nla_tracks
        strip.select, tracks.active = True, tracks[0]
        rig.animation_data.use_tweak_mode = True
    api.lock_feet(rig)
    assert walk_drift(heads(rig, range(101, 150))) < 2e-4


def test_chosen_frames_are_locked_however_far_off_other_keys_are():
    rig = walker()
    rigs.key(rig.pose.bones["head"], "location", {1_000_000: (0, 0, 0)})
    assert api.lock_feet(rig, frames=(1, 49)).action
    assert walk_drift(heads(rig)) < 2e-4


def test_frames_beyond_the_keys_are_said_to_be():
    assert "1 to 49" in api.lock_feet(walker(), frames=(100, 200)).notes[0]
