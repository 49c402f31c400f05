import math

import bpy
import numpy as np
import pytest

from demo.character import build_character
from posewright import api
from posewright.core import transforms
from posewright.scene import posing, selection
from posewright.scene.dragging.cones import limit_rim
from tests.blender import rigs

FEET = ["foot.L", "foot.R"]
HEIGHT = 1.6


@pytest.fixture
def pip():
    return build_character(skin=False)


def matrices(rig, bones=None):
    return np.array([rigs.world(rig, name) for name in bones or rig.pose.bones.keys()])


def assert_held(rig, bones, before, height=HEIGHT):
    after = matrices(rig, bones)
    assert np.linalg.norm(after[:, :3, 3] - before[:, :3, 3], axis=1).max() < 1e-4 * height
    assert rigs.degrees_between(after, before).max() < 0.05


def same_channels(rig, before):
    return all(map(np.array_equal, posing.read_channels(rig), before))


def test_a_hand_takes_only_its_arm_along(pip):
    start = rigs.head(pip, "hand.L")
    report = api.drag_bone(pip, "hand.L", (-0.2, -0.2, 0.1))
    assert rigs.head(pip, "hand.L") - start == pytest.approx((-0.2, -0.2, 0.1), abs=1e-4)
    assert set(report.moved) == {"upper_arm.L", "forearm.L"}
    assert report.reached


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("scale", [1.0, 0.01, 100.0])
def test_pulling_the_hips_down_bends_the_knees_forward(pip, mode, scale):
    pip.scale = (scale,) * 3
    for bone in pip.pose.bones:
        bone.rotation_mode = mode
    api.pin_bones(pip, "foot.*")
    feet, hips = matrices(pip, FEET), matrices(pip, ["hips"])
    api.drag_bone(pip, "hips", (0, 0, -0.3 * scale))
    assert_held(pip, FEET, feet, HEIGHT * scale)
    hips[:, 2, 3] -= 0.3 * scale
    assert_held(pip, ["hips"], hips, HEIGHT * scale)
    for side, x in (("L", 0.085), ("R", -0.085)):
        knee = rigs.head(pip, f"shin.{side}") / scale
        assert knee[1] < -0.2
        assert knee[0] == pytest.approx(x, abs=0.02)
    assert {bone.rotation_mode for bone in pip.pose.bones} == {mode}


@pytest.mark.parametrize("scale", [(1, 1, 1.3), (-1, 1, 1)])
def test_pins_hold_on_a_stretched_or_mirrored_rig(pip, scale):
    pip.scale, pip.rotation_euler = scale, (0.0, 0.0, 0.7)
    api.pin_bones(pip, FEET)
    feet = matrices(pip, FEET)
    assert api.drag_bone(pip, "hips", (0.05, 0, -0.25)).reached
    assert_held(pip, FEET, feet)


def test_pins_win_when_the_goal_is_out_of_reach(pip):
    api.pin_bones(pip, FEET)
    feet, start = matrices(pip, FEET), rigs.head(pip, "hand.L")
    offset = np.array([1.5, -1.0, 0.5])
    report = api.drag_bone(pip, "hand.L", offset)
    assert_held(pip, FEET, feet)
    assert not report.reached
    assert "spine" in report.moved
    assert report.miss == pytest.approx(np.linalg.norm(start + offset - rigs.head(pip, "hand.L")))
    assert report.miss < np.linalg.norm(offset) - 0.3


def test_the_chain_grows_from_one_joint_to_the_whole_body(pip):
    line = ["forearm.L", "upper_arm.L", "shoulder.L", "chest", "spine", "hips"]
    drag = api.Drag(pip, "hand.L")
    assert drag.longest_chain == len(line) + 1
    before = posing.read_channels(pip)
    for length in range(1, drag.longest_chain + 1):
        drag.chain = length
        drag.move((-0.1, -0.15, -0.1))
        changed = posing.changed_channels(pip, before)
        assert {bone.name for bone, _ in changed} == set(line[:length])
        assert any(prop == "location" for _, prop in changed) == drag.is_whole_body


def test_circling_and_coming_home_is_smooth_and_returns_the_pose(pip):
    api.pin_bones(pip, FEET)
    before, last = posing.read_channels(pip), matrices(pip)
    drag = api.Drag(pip, "hand.L")
    for angle in np.linspace(0, 2 * math.tau, 161)[1:-1]:
        drag.move(0.2 * np.array([math.cos(angle) - 1, -abs(math.sin(angle / 2)), math.sin(angle)]))
        now = matrices(pip)
        assert np.linalg.norm(now[:, :3, 3] - last[:, :3, 3], axis=1).max() < 0.06
        last = now
    drag.move((0, 0, 0))
    assert same_channels(pip, before)


def test_cancel_restores_after_moving_and_turning(pip):
    api.pin_bones(pip, FEET)
    before = posing.read_channels(pip)
    drag = api.Drag(pip, "hips")
    drag.move((0, 0, -0.2))
    drag.settle()
    drag.turn((20, 0, 10))
    assert not same_channels(pip, before)
    drag.cancel()
    assert same_channels(pip, before)


def test_turning_the_hips_keeps_the_feet(pip):
    api.pin_bones(pip, FEET)
    feet, hips = matrices(pip, FEET), rigs.world(pip, "hips")
    api.drag_bone(pip, "hips", turn=(0, 15, 20))
    assert rigs.degrees_between(hips, rigs.world(pip, "hips")) == pytest.approx(25, abs=0.05)
    assert_held(pip, FEET, feet)


def test_a_pinned_foot_takes_its_pin_along_and_stays_level(pip):
    api.pin_bones(pip, FEET)
    feet = matrices(pip, FEET)
    api.drag_bone(pip, "foot.L", (0, -0.2, 0.3))
    feet[0, :3, 3] += (0, -0.2, 0.3)
    assert_held(pip, FEET, feet)


def test_each_kind_of_pin_holds_only_what_it_says(pip):
    api.pin_bones(pip, "hand.L", rotation=False)
    api.pin_bones(pip, "head", position=False)
    hand, head = matrices(pip, ["hand.L", "head"])
    api.drag_bone(pip, "chest", (0.08, -0.05, -0.02), chain=2)
    assert rigs.head(pip, "hand.L") == pytest.approx(hand[:3, 3], abs=1e-4)
    assert rigs.degrees_between(rigs.world(pip, "hand.L"), hand) > 5
    assert rigs.degrees_between(rigs.world(pip, "head"), head) < 0.05
    assert np.linalg.norm(rigs.head(pip, "head") - head[:3, 3]) > 0.05


def test_with_the_foot_pinned_the_shin_is_taken_by_the_knee(pip):
    assert api.handle_position(pip, "shin.L") == pytest.approx(rigs.head(pip, "foot.L"), abs=1e-6)
    api.pin_bones(pip, FEET)
    assert api.handle_position(pip, "shin.L") == pytest.approx(rigs.head(pip, "shin.L"), abs=1e-6)


def limited_leg():
    rig = rigs.leg()
    shin = rig.pose.bones["shin"]
    shin.lock_ik_y = shin.lock_ik_z = shin.use_ik_limit_x = True
    shin.ik_min_x, shin.ik_max_x = 0.0, math.radians(45)
    return rig


def test_a_limit_stops_the_drag_and_is_named():
    rig = limited_leg()
    report = api.drag_bone(rig, "shin", (0, 0, 0.3))
    assert math.degrees(rig.pose.bones["shin"].rotation_quaternion.angle) == pytest.approx(45, 1e-3)
    assert report.at_limit == ["shin"]
    assert report.miss == pytest.approx(math.cos(math.radians(22.5)) - 0.7, abs=1e-3)


def test_the_drawn_limits_are_the_real_ones():
    rig = limited_leg()
    thigh = rig.pose.bones["thigh"]
    assert limit_rim(rig, "thigh") is None
    thigh.use_ik_limit_x = thigh.use_ik_limit_z = True
    thigh.ik_min_x = thigh.ik_min_z = math.radians(-35)
    thigh.ik_max_x = thigh.ik_max_z = math.radians(35)

    def degrees_from_rest(bone):
        spokes = limit_rim(rig, bone) - rigs.head(rig, bone)
        return np.degrees(np.arctan2(np.hypot(*spokes.T[:2]), -spokes[:, 2]))

    assert degrees_from_rest("thigh") == pytest.approx(35, abs=0.01)
    assert degrees_from_rest("shin")[[0, -1]] == pytest.approx([0, 45], abs=0.01)


def test_a_dragged_foot_stops_at_the_floor(pip):
    api.drag_bone(pip, "hips", (0, 0, 0.3))
    api.drag_bone(pip, "foot.L", (0, -0.1, 0.3))
    api.set_floor(pip, 0.45)
    api.drag_bone(pip, "foot.L", (0, 0, -0.3))
    lowest = min(rigs.tail(pip, bone)[2] for bone in ("shin.L", "foot.L", "toe.L"))
    assert 0.45 - 1e-3 < lowest < 0.5


def test_auto_keying_keys_exactly_what_moved(pip):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    api.pin_bones(pip, FEET)
    assert api.drag_bone(pip, "hips", (0, 0, -0.2)).keyed
    legs = [f"{part}.{side}" for part in ("thigh", "shin", "foot") for side in "LR"]
    expected = {f'pose.bones["{name}"].rotation_quaternion' for name in legs}
    assert {c.data_path for c in rigs.curves(pip)} == expected | {'pose.bones["hips"].location'}


def test_the_object_moves_where_it_stands_in_for_the_hips(pip):
    bpy.ops.object.mode_set(mode="EDIT")
    pip.data.edit_bones.remove(pip.data.edit_bones["hips"])
    bpy.ops.object.mode_set(mode="OBJECT")
    api.pin_bones(pip, FEET)
    feet = matrices(pip, FEET)
    drag = api.Drag(pip, "spine")
    drag.move((0, 0, -0.2))
    assert pip.location[:] == pytest.approx((0, 0, -0.2), abs=1e-4)
    assert_held(pip, FEET, feet)
    drag.cancel()
    assert pip.location[:] == (0, 0, 0)


def test_the_holder_puts_pins_back(pip):
    assert not api.PinHolder(pip)
    api.pin_bones(pip, FEET)
    feet, holder = matrices(pip, FEET), api.PinHolder(pip)
    standing = holder.places()
    pip.pose.bones["hips"].location.y = -0.2
    sunk = holder.places()
    assert holder.hold() < 1e-4
    assert_held(pip, FEET, feet)
    holder.hold(holder.mix([standing, sunk], [0.75, 0.25]))
    feet[:, 2, 3] -= 0.05
    assert_held(pip, FEET, feet)


def test_pins_survive_renaming_and_can_be_cleared(pip):
    api.pin_bones(pip, FEET)
    pip.data.bones["foot.L"].name = 'a "foot"'
    assert api.unpin_bones(pip, "foot.R").pins == {'a "foot"': "BOTH"}
    assert api.unpin_bones(pip).pins == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bone": "hnad.L"}, "hand.L"),
        ({"bone": "hand.L", "offset": (0, math.nan, 0)}, "offset"),
        ({"bone": "hand.L", "turn": (1, 2)}, "turn"),
        ({"bone": "hand.L", "chain": 0}, "chain"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(pip, arguments, message):
    before = posing.read_channels(pip)
    with pytest.raises(api.PosewrightError, match=message):
        api.drag_bone(pip, **arguments)
    assert same_channels(pip, before)


def test_a_leg_on_blenders_ik_is_left_to_it(pip):
    constraint = pip.pose.bones["shin.L"].constraints.new("IK")
    constraint.target, constraint.chain_count = rigs.empty(rigs.head(pip, "foot.L")), 2
    with pytest.raises(api.PosewrightError, match="constraint 'IK'"):
        api.drag_bone(pip, "shin.L", (0, 0, 0.1))
    api.pin_bones(pip, FEET, rotation=False)
    report = api.drag_bone(pip, "hips", (0, 0, -0.2))
    assert report.reached
    assert set(report.moved) == {"hips", "thigh.R", "shin.R"}


def test_an_ik_target_moves_by_itself_and_can_be_pinned(pip):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = pip.data.edit_bones
    control = bones.new("control")
    control.head, control.tail = bones["hand.L"].head, bones["hand.L"].tail
    control.parent = bones["hips"]
    bpy.ops.object.mode_set(mode="OBJECT")
    constraint = pip.pose.bones["forearm.L"].constraints.new("IK")
    constraint.target, constraint.subtarget, constraint.chain_count = pip, "control", 2
    api.pin_bones(pip, FEET)
    report = api.drag_bone(pip, "control", (-0.2, -0.1, 0))
    assert report.reached
    assert report.moved == ["control"]
    api.pin_bones(pip, "control")
    held = matrices(pip, ["control", *FEET])
    assert api.drag_bone(pip, "hips", (0, 0, -0.1)).reached
    assert_held(pip, ["control", *FEET], held)


def test_the_operator_repeats_a_drag_from_its_properties(addon, pip):
    bpy.ops.object.mode_set(mode="POSE")
    selection.select_only(pip, "foot.L")
    before = rigs.world(pip, "foot.L")
    bpy.ops.posewright.pin()
    bpy.ops.posewright.drag(offset=(0, -0.2, 0.2), rotation=(0.3, 0, 0))
    after = rigs.world(pip, "foot.L")
    assert after[:3, 3] - before[:3, 3] == pytest.approx((0, -0.2, 0.2), abs=1e-4)
    assert rigs.degrees_between(before, after) == pytest.approx(math.degrees(0.3), abs=0.05)


@pytest.mark.parametrize(
    ("file", "hips", "feet"),
    [
        ("gdquest_mannequin.glb", "pelvis", ["foot.l", "foot.r"]),
        ("khronos_fox.glb", "b_Hip_01", ["b_*Foot01_*", "b_*Hand_*"]),
        ("biped_walk_scale_001.fbx", "Spine", ["LeftFoot", "RightFoot"]),
    ],
)
def test_real_rigs_crouch_on_their_pins(data, file, hips, feet):
    rig = api.open_file(data / file).rig
    pinned = list(api.pin_bones(rig, feet).pins)
    before, height = matrices(rig, pinned), np.ptp(matrices(rig)[:, 2, 3])
    assert api.drag_bone(rig, hips, (0, 0, -0.15 * height)).reached
    after = matrices(rig, pinned)
    assert np.abs(after[:, :3, 3] - before[:, :3, 3]).max() < 1e-4 * height
    # The mannequin's stretched thighs shear its feet as the knees bend, whatever their rotation.
    unsheared = (transforms.rotation_part(m[:, :3, :3]) for m in (before, after))
    assert rigs.degrees_between(*unsheared).max() < 0.05
