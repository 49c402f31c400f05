import bpy
import numpy as np
import pytest

from posewright import api
from tests.blender import rigs
from tests.blender.commands import run_command

TAIL = ["tail0", "tail1", "tail2", "tail3"]


def creature(scale=1.0, frames=13):
    """A body that sways once, with a tail that reaches the floor if it sags."""
    bones = [("body", (0, 0, 0.25), (0, -0.8, 0.25), None)]
    for index, name in enumerate(TAIL):
        bones.append((name, (0, 0.2 * index, 0.25), (0, 0.2 * index + 0.2, 0.25), bones[-1][0]))
    rig = rigs.armature(bones)
    rig.scale = [scale] * 3
    rigs.key(
        rig.pose.bones["body"],
        "location",
        {1: (0, 0, 0), (frames + 1) / 2: (0.1, 0, 0), frames: (0, 0, 0)},
    )
    return rig


def tips(rig, frames, bones=TAIL):
    lengths = np.array([rig.data.bones[name].length for name in bones])
    played = rigs.play(rig, frames, bones)
    return played[..., :3, 3] + played[..., :3, 1] * lengths[:, None]


def rope(rig, bones="tail*", **options):
    options = {"preset": "rope", "pre_roll": 0.5, "loop": False, **options}
    return api.follow_through(rig, bones, **options)


def test_a_tail_drags_on_the_floor_and_only_its_rotations_are_keyed():
    rig = creature()
    original, before = rig.animation_data.action, rigs.fingerprint(rig)
    report = rope(rig, floor=0.0, radius=0.03)
    played = tips(rig, range(1, 14))
    np.testing.assert_allclose(played[:, -1, 2], 0.03, atol=8e-4)
    assert 0.005 < np.ptp(played[:, -1, 0]) < 0.09
    assert report.chains[0].contact_frames == 13
    assert report.chains[0].depth == pytest.approx(max(0.03 - played[..., 2].min(), 0), abs=1e-5)

    after = rigs.fingerprint(rig)
    assert rigs.fingerprint(rig, original) == before == {key: after[key] for key in before}
    assert {path for path, _ in after.keys() - before} == {
        f'pose.bones["{name}"].rotation_quaternion' for name in TAIL
    }


def test_the_same_input_gives_the_same_keys():
    first, second = creature(), creature()
    rope(first, TAIL, floor=0.0)
    rope(second, TAIL[::-1], floor=0.0)
    assert rigs.fingerprint(first) == rigs.fingerprint(second)


@pytest.mark.parametrize(("scale", "mode"), [(0.01, "XYZ"), (100, "AXIS_ANGLE")])
def test_the_defaults_look_the_same_at_any_scale_and_in_any_rotation_mode(scale, mode):
    plain, scaled = creature(), creature(scale)
    for name in TAIL:
        scaled.pose.bones[name].rotation_mode = mode
    for rig in (plain, scaled):
        api.follow_through(rig, TAIL, floor=0.0, pre_roll=0.2, loop=False)
    frames = range(1, 14, 3)
    np.testing.assert_allclose(tips(scaled, frames) / scale, tips(plain, frames), atol=1e-3)


def test_a_mirrored_rig_stays_above_the_floor():
    rig = creature()
    rig.scale.x = -1
    rope(rig, floor=0.0, radius=0.0)
    assert tips(rig, range(1, 14))[:, -1, 2] == pytest.approx(0, abs=1e-3)


def test_an_unevenly_scaled_rig_stays_above_the_floor():
    rig = creature()
    rig.scale.z = 1.5
    rope(rig, floor=0.0, radius=0.0)
    assert tips(rig, range(1, 14))[:, -1, 2] == pytest.approx(0, abs=2e-3)


def test_influence_scales_the_departure_from_the_keys():
    turns = []
    for influence in (0.0, 0.5, 1.0):
        rig = creature(frames=3)
        rope(rig, "tail0", influence=influence, pre_roll=0.2)
        turns.append(rigs.degrees_between(rigs.play(rig, [2], ["tail0"]), np.eye(4)).item())
    assert turns == pytest.approx([0, turns[2] / 2, turns[2]], abs=0.01)
    assert turns[2] > 10


@pytest.mark.parametrize("quality", ["fast", "exact8"])
@pytest.mark.parametrize("tail", [(0, 0.2, 0), (0, 0, -0.2)])
@pytest.mark.parametrize("metre", [None, 2.0], ids=["cut", "swung"])
def test_a_bone_driven_at_a_thin_wall_stays_on_its_side_and_keeps_its_length(tail, quality, metre):
    rig = rigs.chain([(0, 0, 0), tail])
    rigs.key(rig, "location", {1: (0, -0.5, 0), 2: (0, -0.5, 0), 3: (0, 0, 0), 8: (0, 0, 0)})
    wall = rigs.empty((0, 0.055, 0))
    wall.scale = (2, 0.005, 2)
    api.add_collider(rig, wall, "BOX")
    api.follow_through(rig, "bone0", quality=quality, pre_roll=0.1, metre=metre)
    played = rigs.play(rig, range(1, 9))[:, 0]
    assert (played[:, 1, 3] + 0.2 * played[:, 1, 1]).max() < 0.05
    np.testing.assert_allclose(np.linalg.norm(played[:, :3, 1], axis=1), 1, atol=1e-6)


def test_a_loop_with_contact_across_its_seam_ends_as_it_starts():
    rig = creature(frames=25)
    for curve in rigs.curves(rig):
        curve.modifiers.new("CYCLES")
    report = rope(rig, floor=0.0, loop=None)
    played = rigs.play(rig, range(1, 26), TAIL)
    assert report.chains[0].contact_frames == 25
    assert rigs.degrees_between(played[0], played[-1]).max() < 0.01
    speeds = rigs.degrees_between(played[:-1], played[1:]).max(axis=1)
    changes = np.abs(speeds - np.roll(speeds, 1))
    assert changes[0] <= changes[1:].max()
    assert rigs.degrees_between(rigs.play(rig, range(25, 50), TAIL), played).max() < 0.01


@pytest.mark.parametrize(
    ("sways", "marked", "loops"),
    [
        ({1: 0, 5: 0.1, 9: 0}, False, True),
        ({1: 0, 5: 0.1, 9: 0.01}, False, False),
        ({1: 0, 3: 0, 6: 0.1, 9: 0}, False, False),
        ({1: 0, 4: 0.1, 7: 0, 9: 0}, False, False),
        ({1: 0, 3: 0, 6: 0.1, 9: 0}, True, True),
    ],
)
def test_a_cycle_closes_unasked_and_a_single_move_does_not(sways, marked, loops):
    rig = rigs.chain([(0, 0, 1), (0, 0.2, 1)])
    rigs.key(rig, "location", {frame: (x, 0, 0) for frame, x in sways.items()})
    rig.animation_data.action.use_cyclic = marked
    report = api.follow_through(rig, "bone0", damping=1.0, stiffness=0.6, pre_roll=0.1)
    assert report.loop is loops
    assert (rigs.degrees_between(*rigs.play(rig, [1, 9])).max() < 0.01) == loops


def test_part_of_an_animation_is_eased_in_and_out_above_the_floor():
    rig, frames = creature(frames=41), range(1, 42)
    before = rigs.play(rig, frames, TAIL)
    rope(rig, floor=0.0, frames=(9, 32), loop=None)
    played = rigs.play(rig, frames, TAIL)
    bends = rigs.degrees_between(played, before).max(axis=1)
    assert max(bends[:8].max(), bends[32:].max()) < 1e-3
    assert bends[[8, 31]].max() < 0.06 * bends.max()
    assert np.abs(np.diff(bends)).max() < 0.25 * bends.max()
    lowest = tips(rig, frames)[..., 2].min(axis=1)
    assert lowest[16:24] == pytest.approx(0.016, abs=1e-3)
    assert lowest.min() > 0.015


@pytest.mark.parametrize(
    ("second", "chosen"),
    [
        (((0, 0.25, 0), (0, 0.9, -0.1)), ["a", "b"]),
        (((0, 0.25, 0), (0.2, 0.25, 0)), ["a"]),
        (((0, 0, 0), (0.3, 0, 0)), ["a", "b"]),
        (((0, 0.9, 0.1), (0, 2, -0.2)), ["a", "b"]),
    ],
)
def test_bones_that_overlap_or_leave_gaps_rest_their_own_tails_on_the_floor(second, chosen):
    rig = rigs.armature([("a", (0, 0, 0), (0, 0.6, 0), None), ("b", *second, "a")])
    rig.location.z = 0.1
    api.settle(rig, chosen, floor=0.0, radius=0.0)
    assert min(rigs.tail(rig, name)[2] for name in chosen) == pytest.approx(0, abs=1e-3)


def test_a_rope_that_is_held_on_the_floor_is_not_said_to_be_inside_it():
    assert not api.settle(rigs.chain([(0, 0, 0), (0, 1, 0)]), "bone0", floor=0.0).notes


@pytest.mark.parametrize(("links", "leap", "is_cut"), [(4, 2.0, True), (1, 0.45, False)])
def test_a_leap_is_a_cut_if_it_is_long_for_the_chain_and_for_the_figure(links, leap, is_cut):
    rig = creature()
    rigs.key(rig, "location", {1: (0, 0, 0), 7: (leap, 0, 0)}, "CONSTANT")
    report = api.follow_through(rig, TAIL[:links], metre=1.0, pre_roll=0.1)
    assert any("jumps on frame 7" in note for note in report.notes) == is_cut
    assert (rigs.degrees_between(*rigs.play(rig, [6, 7], TAIL)).max() < 10) == is_cut


def test_the_range_is_that_of_whatever_carries_the_rig():
    rig, hand = rigs.chain([(0, 0, 0), (0, 0, -1)]), rigs.empty()
    rigs.key(hand, "location", {3: (0, 0, 0), 8: (0.5, 0, 0)})
    rig.constraints.new("COPY_LOCATION").target = hand
    report = api.follow_through(rig, "bone0")
    assert report.frames == (3, 8)
    assert report.chains[0].moved > 0.1


def test_a_second_run_on_the_same_bones_says_that_it_adds_to_the_first():
    rig = creature()
    notes = [
        rope(rig, name, frames=(1, 2), pre_roll=0).notes for name in ("tail0", "tail1", "tail0")
    ]
    assert notes[:2] == [[], []]
    assert "already had follow-through" in notes[2][0]


def test_joint_limits_and_locks_hold():
    rig = creature()
    for name in TAIL:
        bone = rig.pose.bones[name]
        bone.rotation_mode, bone.lock_rotation = "XYZ", (False, True, True)
        bone.use_ik_limit_x, bone.ik_min_x = True, np.radians(-10)
    rigs.key(rig.pose.bones["tail0"], "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 0.8)})
    rope(rig)
    bpy.context.scene.frame_set(13)
    assert rig.pose.bones["tail0"].rotation_euler[1:] == pytest.approx((0, 0.8), abs=1e-5)
    for name in TAIL[1:]:
        assert np.radians(-10.01) < rig.pose.bones[name].rotation_euler.x


def test_made_up_tails_do_not_count_as_the_chain():
    heads = [(0, 0.2 * index, 0.25) for index in range(4)]
    rig = rigs.armature(
        (name, head, np.add(head, (0, 0, 5)), parent)
        for name, head, parent in zip(TAIL, heads, [None, *TAIL], strict=False)
    )
    report = api.settle(rig, TAIL, floor=0.0, radius=0.0)
    assert report.chains[0].length == pytest.approx(0.8, abs=1e-5)
    assert rigs.head(rig, "tail3")[2] == pytest.approx(0, abs=1e-3)


def test_settle_poses_a_limp_chain_on_a_collider_and_keys_nothing():
    rig = creature()
    before, table = rigs.fingerprint(rig), rigs.empty((0, 0, -0.9))
    api.add_collider(rig, table, "BOX")
    report = api.settle(rig, TAIL, radius=0.01)
    assert [rigs.tail(rig, name)[2] for name in TAIL[1:]] == pytest.approx([0.11] * 3, abs=1e-3)
    assert rigs.fingerprint(rig) == before
    assert not report.notes


def test_bones_that_keys_cannot_turn_are_named():
    rig = creature()
    rig.pose.bones["tail3"].constraints.new("DAMPED_TRACK").target = rigs.empty()
    assert "'tail3' was left alone" in rope(rig, pre_roll=0.0).notes[0]
    with pytest.raises(api.PosewrightError, match="tail3"):
        rope(rig, "tail3")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("stiffness", 2), ("damping", -0.1), ("gravity", np.nan), ("radius", -1)],
        *[("friction", "high"), ("influence", 1.1), ("pre_roll", np.inf), ("metre", 0)],
        *[("preset", "hair"), ("quality", "best"), ("floor", np.nan), ("bones", [])],
    ],
)
def test_bad_settings_are_refused_by_name_and_nothing_changes(name, value):
    rig = creature()
    with pytest.raises(api.PosewrightError, match=name):
        api.follow_through(rig, **{"bones": TAIL, name: value})
    assert len(bpy.data.actions) == 1


def test_cancelling_changes_nothing():
    rig = creature()
    before, steps = rigs.fingerprint(rig), api.follow_through.steps(rig, TAIL)
    while next(steps) < 0.5:
        pass
    steps.close()
    assert rigs.fingerprint(rig) == before
    assert len(bpy.data.actions) == 1


def test_the_operators_use_the_panel_settings(addon):
    rig = creature()
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    rig.data.bones.active = None
    assert not bpy.ops.posewright.follow_through.poll()
    bpy.ops.object.select_pattern(pattern="tail*")
    api.set_floor(rig, 0.0)
    bpy.ops.posewright.follow_through_preset(preset="ROPE")
    assert rig.posewright.follow_through.stiffness == 0
    rig.posewright.follow_through.loop = "OFF"
    assert bpy.ops.posewright.follow_through() == {"FINISHED"}
    assert tips(rig, [7])[0, -1, 2] == pytest.approx(0.016, abs=1e-3)
    api.set_floor(rig, None)
    assert bpy.ops.posewright.settle() == {"FINISHED"}
    assert rigs.tail(rig, "tail3")[2] == pytest.approx(-0.55, abs=1e-3)


def test_the_command_bakes_a_file(tmp_path):
    creature()
    source, output = tmp_path / "in.blend", tmp_path / "out.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source))
    options = ("--bones", "tail*", "--floor", "0", "--preset", "rope", "--radius", "0.05")
    options += ("--no-loop",)
    run_command("follow-through", source, "-o", output, *options)
    rig = api.open_file(output).rig
    assert tips(rig, [7])[0, -1, 2] == pytest.approx(0.05, abs=1e-3)


def test_the_tail_of_the_fox_drags_on_the_floor(data):
    rig = api.open_file(data / "khronos_fox.glb").rig
    [chain] = api.follow_through(rig, "b_Tail*", floor=0.0).chains
    assert chain.contact_frames > 20
    assert chain.depth < 1e-3 * chain.length
