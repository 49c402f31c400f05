"""Locking feet, judged by what Blender plays back."""

import bpy
import numpy as np
import pytest

from demo.character import build_character, walking_character
from posewright import api
from tests.blender import rigs
from tests.blender.commands import run_command

JOINTS = [f"{part}.{side}" for side in "LR" for part in ("thigh", "shin", "foot", "toe")]
FRAMES = range(1, 50)
FLAT_LEFT, FLAT_RIGHT = slice(27, 34), slice(15, 22)


def walker(slide=1.12):
    return walking_character(len(FRAMES), slide=slide, skin=False)


def heads(rig, frames=FRAMES, bones=JOINTS):
    return rigs.play(rig, frames, bones)[..., :3, 3]


def drift(points):
    return np.linalg.norm(np.ptp(points, axis=0), axis=-1).max()


def walk_drift(joints):
    return max(drift(joints[FLAT_LEFT, 2:4]), drift(joints[FLAT_RIGHT, 6:8]))


def knee_bends(joints):
    thighs, shins = joints[:, 1::4] - joints[:, 0::4], joints[:, 2::4] - joints[:, 1::4]
    return np.arctan2(np.cross(thighs, shins)[..., 0], (thighs * shins).sum(axis=-1))


def pose_leg(hip, ankle_y=0.0, ankle_z=0.0):
    """Values that put the hip of `rigs.leg` at a height and its ankle at a place, knee forward."""
    reach = np.array([ankle_y, hip - ankle_z])
    bend = np.arccos(np.linalg.norm(reach))
    lean = np.arctan2(*reach)
    return (0, 1 - hip, 0), (lean - bend, 0, 0), (2 * bend, 0, 0)


def keyed_leg(poses, interpolation=None):
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    thigh.rotation_mode = shin.rotation_mode = "XYZ"
    values = {frame: pose_leg(*pose) for frame, pose in poses.items()}
    tracks = [(thigh, "location"), (thigh, "rotation_euler"), (shin, "rotation_euler")]
    for index, (bone, prop) in enumerate(tracks):
        rigs.key(bone, prop, {frame: pose[index] for frame, pose in values.items()}, interpolation)
    return rig


def ankles(rig, frames):
    return (rigs.play(rig, frames, ["shin"])[:, 0] @ (0, 0.5, 0, 1))[:, :3]


def drifting_leg():
    """It lands on frame 10, drifts 40 mm and lifts on frame 20."""
    away = {f: max(10 - f, f - 20, 0) for f in range(1, 31)}
    path = {
        f: (0.9, 0.004 * (np.clip(f, 10, 20) - 15) + 0.03 * np.sign(f - 15) * n, 0.02 * n)
        for f, n in away.items()
    }
    return keyed_leg(path)


@pytest.mark.parametrize(("scale", "turn"), [(1, 0), (0.01, 1.0), (100, -2.5), (-1, 0.5)])
@pytest.mark.parametrize("options", [{}, {"blend": 3, "plants": [api.Plant("shin", 10, 20)]}])
def test_a_drifting_ankle_is_held_and_other_frames_are_unchanged(scale, turn, options):
    rig, frames = drifting_leg(), range(1, 31)
    rig.scale, rig.rotation_euler.z = (scale, abs(scale), abs(scale)), turn
    before = rigs.play(rig, frames)
    assert drift(ankles(rig, range(10, 21))) == pytest.approx(0.04 * abs(scale), rel=1e-3)
    report = api.lock_feet(rig, **options)
    assert drift(ankles(rig, range(10, 21))) < 1e-4 * abs(scale)
    outside = np.r_[:6, 23:30]
    assert np.allclose(rigs.play(rig, frames)[outside], before[outside], atol=1e-6 * abs(scale))
    assert report.slide_before == pytest.approx(0.04 * abs(scale), rel=1e-3)
    assert report.slide_after < 1e-3 * abs(scale)


@pytest.mark.parametrize("floor", [None, 0.0])
@pytest.mark.parametrize("last", [7, 13, 49])
def test_a_squat_keeps_its_ankle_on_the_floor(floor, last):
    rig, frames = keyed_leg({1: (0.98,), last: (0.6,)}), range(1, last + 1)
    hips = heads(rig, frames, ["thigh"])
    report = api.lock_feet(rig, floor=floor)
    assert report.feet[0].depth_before == pytest.approx(0.055, abs=0.002)
    assert np.abs(ankles(rig, frames)).max() < 1e-4
    assert np.allclose(heads(rig, frames, ["thigh"]), hips, atol=1e-5)


def test_a_flap_rests_on_the_floor_and_is_not_pulled_once_lifted():
    tip = (0, 0.2 * np.cos(np.pi / 3), -0.2 * np.sin(np.pi / 3))
    rig = rigs.chain([(0, 0, 0), tip], ["flap"])
    rigs.key(rig, "location", {1: (0, 0, 0.3), 6: (0, 0, 0.1), 11: (0, 0, 0.3)})
    target = rigs.empty(tip)
    target.parent = rig
    api.set_floor(rig, 0)
    api.add_goal(rig, "flap", target)
    api.bake_ik(rig)
    along = rigs.play(rig, [1, 6, 11])[:, 0, :3, 1]
    assert np.allclose(np.degrees(np.arcsin(-along[:, 2])), [60, 30, 60], atol=0.05)


def test_a_goal_inside_a_collider_is_missed_and_the_report_says_why():
    rig = rigs.leg()
    api.set_floor(rig, 0.4)
    api.add_goal(rig, "shin", rigs.empty((0, 0, 0.3)))
    report = api.solve_pose(rig)
    assert rigs.tail(rig, "shin")[2] == pytest.approx(0.4, abs=1e-3)
    assert "collider" in str(report)


@pytest.mark.parametrize("slide", [0.85, 1.15])
def test_a_sliding_walk_is_locked_and_stays_a_cycle(slide):
    rig = walker(slide)
    before, original = heads(rig), rigs.fingerprint(rig)
    api.lock_feet(rig)
    after = heads(rig)
    assert walk_drift(before) > 0.025
    assert walk_drift(after) < 2e-4
    assert after[:, 3::4, 2].min() > 0.025 - 1e-4
    assert np.allclose(after[24:] - after[:25], before[24] - before[0], atol=2e-4)
    assert after[38, 2, 2] > after[30, 2, 2] + 0.02, "the heel still rises over the toe"
    assert knee_bends(after).min() > 0
    speeds = [np.abs(np.diff(knee_bends(joints), axis=0)).max() for joints in (before, after)]
    assert speeds[1] < 1.2 * speeds[0]
    changed = {
        path for (path, i), keys in rigs.fingerprint(rig).items() if keys != original.get((path, i))
    }
    assert {path.split('"')[1] for path in changed} <= {"hips", *JOINTS}
    assert rigs.fingerprint(rig, bpy.data.actions["Walk"]) == original


def test_a_clean_walk_is_left_alone():
    rig = walker(1.0)
    report = api.lock_feet(rig)
    assert report.plants
    assert (report.action, rig.animation_data.action.name) == (None, "Walk")


def test_an_in_place_walk_is_recognised():
    rig = walker(0.0)
    report = api.lock_feet(rig)
    assert report.in_place
    assert report.action is None
    assert "in-place" in report.notes[0]


def test_root_motion_on_the_object_and_unnamed_bones():
    rig = walker(0.0)
    rigs.key(rig, "location", {1: (0, 0, 2), 49: (0, -1.9, 2)}, "LINEAR")
    names = {bone.name: f"Bone.{index:03}" for index, bone in enumerate(rig.data.bones)}
    for old, new in names.items():
        rig.data.bones[old].name = new
    report = api.lock_feet(rig)
    assert [foot.name for foot in report.feet] == [names["foot.L"], names["foot.R"]]
    assert report.floor == pytest.approx(2)
    assert walk_drift(heads(rig, bones=[names[name] for name in JOINTS])) < 2e-4


def test_a_sunken_figure_is_raised_and_not_made_to_crouch():
    rig = walker(1.0)
    before = heads(rig)
    api.lock_feet(rig, floor=0.3)
    assert np.allclose(heads(rig), before + np.array([0, 0, 0.3]), atol=1e-3)


def test_feet_stay_on_mesh_ground():
    bpy.ops.mesh.primitive_grid_add(size=8, rotation=(-0.03, 0, 0))
    ground, rig = bpy.context.object, walker()
    api.add_collider(rig, ground)
    api.lock_feet(rig)
    after = heads(rig)
    toes = after[:, 3::4]
    assert (toes[..., 2] + 0.03 * toes[..., 1]).min() == pytest.approx(0.025, abs=1e-3)
    assert walk_drift(after) < 2e-4


def test_uneven_scale_and_limits_are_left_to_the_solver():
    rig = walker()
    for side in "LR":
        rig.pose.bones[f"thigh.{side}"].scale = (1.1, 1, 0.9)
        rig.data.bones[f"foot.{side}"].inherit_scale = "NONE"
        shin = rig.pose.bones[f"shin.{side}"]
        shin.lock_ik_y = shin.lock_ik_z = True
    api.lock_feet(rig)
    after = heads(rig)
    assert max(drift(after[FLAT_LEFT, 2]), drift(after[FLAT_RIGHT, 6])) < 3e-4
    off_hinge = [c for c in rigs.curves(rig) if "shin" in c.data_path and c.array_index > 1]
    assert max(abs(key.co.y) for curve in off_hinge for key in curve.keyframe_points) < 1e-6


def test_only_the_chosen_frames_change():
    rig = walker()
    before = heads(rig)
    api.lock_feet(rig, frames=(22, 42))
    after = heads(rig)
    assert np.allclose(after[np.r_[:21, 42:49]], before[np.r_[:21, 42:49]], atol=1e-6)
    assert drift(after[FLAT_LEFT, 2:4]) < 2e-4
    assert np.abs(after - before)[[21, 41]].max() < np.abs(after - before).max() / 4


def ik_walker():
    """The walk again, played by IK controls that the feet copy."""
    rig = walker()
    played = rigs.play(rig, FRAMES, ["foot.L", "foot.R"])
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        foot, control = rig.data.edit_bones[f"foot.{side}"], rig.data.edit_bones.new(f"ik.{side}")
        control.head, control.tail, control.roll = foot.head, foot.tail, foot.roll
    bpy.ops.object.mode_set(mode="OBJECT")
    for side, track in zip("LR", played.swapaxes(0, 1), strict=True):
        control = rig.pose.bones[f"ik.{side}"]
        for frame, matrix in zip(FRAMES, track, strict=True):
            control.matrix_basis = (np.linalg.inv(control.bone.matrix_local) @ matrix).T
            control.keyframe_insert("location", frame=frame)
            control.keyframe_insert("rotation_quaternion", frame=frame)
        for bone, kind in (("foot", "COPY_ROTATION"), ("shin", "IK")):
            constraint = rig.pose.bones[f"{bone}.{side}"].constraints.new(kind)
            constraint.target, constraint.subtarget = rig, control.name
        constraint.chain_count = 2
    return rig


@pytest.mark.parametrize("feet", [None, ["ik.*"]])
def test_feet_on_ik_are_locked_through_their_controls(feet):
    rig = ik_walker()
    original = rigs.fingerprint(rig)
    api.lock_feet(rig, feet=feet)
    assert walk_drift(heads(rig)) < 5e-4
    changed = {
        path for (path, i), keys in rigs.fingerprint(rig).items() if keys != original.get((path, i))
    }
    assert not any("shin" in path or "thigh" in path for path in changed)


def test_feet_that_cannot_follow_are_left_alone_with_a_reason():
    rig = ik_walker()
    for side in "LR":
        holder = rig.pose.bones[f"ik.{side}"].constraints.new("LIMIT_LOCATION")
        holder.use_min_x = holder.use_max_x = holder.use_min_y = holder.use_max_y = True
        holder.min_y = holder.max_y = -0.5
    report = api.lock_feet(rig, plants=[api.Plant("foot.L", 1, 40)])
    assert report.action is None or report.slide_after < report.slide_before
    assert report.notes


def test_edited_plants_are_kept_to_and_survive_a_rename():
    rig = walker()
    before, plants = heads(rig), api.find_plants(rig).plants
    assert {(plant.foot, plant.part) for plant in plants} == {
        (f"foot.{side}", part) for side in "LR" for part in ("HEEL", "TOE")
    }
    for _ in plants:
        api.remove_plant(rig, 0)
    api.add_plant(rig, "toe.L", (20, 30))
    for index in (0, 1):
        api.trim_plant(rig, index, (28, 34))
    rig.data.bones["foot.L"].name = 'paw "L"'
    report = api.lock_feet(rig)
    assert [(plant.foot, plant.first, plant.last) for plant in report.plants] == [
        ('paw "L"', 28, 34)
    ] * 2
    after = heads(rig, bones=[name.replace("foot.L", 'paw "L"') for name in JOINTS])
    assert drift(after[FLAT_LEFT, 2:4]) < 2e-4
    assert np.allclose(after[:, 4:], before[:, 4:], atol=1e-5)


@pytest.mark.parametrize("bone", ["hand.L", "shin.L"])
def test_hands_and_knees_can_be_planted(bone):
    rig = build_character(skin=False)
    for name, turn in (("forearm.L", (0.9, 0, 0, 0.4)), ("shin.L", (0.7, 0.7, 0, 0))):
        rig.pose.bones[name].rotation_quaternion = turn
    rigs.key(rig.pose.bones["hips"], "location", {1: (0, 0, 0), 21: (0.03, 0, 0.04)})
    api.add_plant(rig, bone, (1, 21), "heel")
    api.lock_feet(rig)
    assert drift(heads(rig, range(1, 22), [bone])) < 2e-4


def test_a_clip_with_no_contact_says_so():
    rig = build_character(skin=False)
    rigs.key(rig, "location", {1: (0, 0, 1), 25: (0, -6, 3)}, "LINEAR")
    report = api.lock_feet(rig)
    assert report.action is None
    assert "No foot is ever planted" in report.notes[0]


@pytest.mark.parametrize(
    ("axis", "turn", "remedy"), [(0, 90, "-90 degrees about X"), (1, -90, "90 degrees about Y")]
)
def test_a_clip_on_its_side_is_refused_with_the_turn_that_it_needs(axis, turn, remedy):
    rig = walker()
    rig.rotation_euler[axis] = np.radians(turn)
    with pytest.raises(api.PosewrightError, match=f"lies on its side.* {remedy}"):
        api.lock_feet(rig)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feet": ["fot.L"]}, "Did you mean 'foot.L'"),
        ({"feet": ["hips"]}, "not at the end of a limb"),
        ({"floor": np.nan}, "floor height"),
        ({"blend": -1}, "blend"),
        ({"sensitivity": 0}, "sensitivity"),
        ({"frames": (9, 3)}, "is empty"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(options, message):
    rig = walker()
    with pytest.raises(api.PosewrightError, match=message):
        api.lock_feet(rig, **options)
    assert len(bpy.data.actions) == 1


def test_a_rig_without_feet_is_refused():
    with pytest.raises(api.PosewrightError, match="No feet were found"):
        api.lock_feet(rigs.chain([(0, 0, 0), (0, 0, 1)]))


def test_cancelling_changes_nothing():
    rig = walker()
    steps = api.lock_feet.steps(rig)
    while next(steps) < 0.5:
        pass
    steps.close()
    assert (len(bpy.data.actions), len(rig.posewright.feet.clips)) == (1, 0)


def test_the_operator_and_the_command_lock_feet(addon, tmp_path):
    rig = walker()
    prop = rigs.chain([(0, 0, 0), (0, 0, 1)], name="Prop")
    rigs.key(prop, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    bpy.context.view_layer.objects.active = rig
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"), copy=True)
    assert bpy.ops.posewright.lock_feet() == {"FINISHED"}
    assert walk_drift(heads(rig)) < 2e-4
    output = tmp_path / "locked.blend"
    run_command(
        "lock-feet", tmp_path / "walk.blend", "-o", output, "--feet", "foot.*", "--floor", "0"
    )
    api.open_file(output)
    assert walk_drift(heads(bpy.data.objects["Pip"])) < 2e-4
