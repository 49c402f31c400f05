"""Live goals, judged by what Blender shows, saves and renders."""

import bpy
import numpy as np
import pytest

import posewright
from demo.character import walking_character
from posewright import api
from posewright.scene.live import switch
from tests.blender import rigs

REACH = 2e-4
FRAMES = range(1, 13)
IDLE = {"_sync", "_after_load"}
"""The handlers that only wait for undo and for files."""


@pytest.fixture(autouse=True)
def enabled(addon):
    """Live runs on the extension's handlers."""


@pytest.fixture(params=["keyed", "partly keyed", "constrained"])
def rig(request):
    """A redundant arm, so that any trace of an earlier solve would show."""
    arm = rigs.chain([(0, 0, 0), (0, 0.4, 0.05), (0, 0.8, 0), (0, 1.1, 0)])
    first, second, _ = arm.pose.bones
    first.rotation_mode = "XZY"
    first.rotation_euler = (0.1, 0.2, 0.3)
    if request.param == "partly keyed":
        first.keyframe_insert("rotation_euler", index=2, frame=1)
    else:
        rigs.key(first, "rotation_euler", {1: (0.1, 0.2, 0.3), 12: (0.5, -0.2, 0)})
        rigs.key(arm, "location", {1: (0, 0, 0), 12: (0.1, 0, 0)})
    if request.param == "constrained":
        second.constraints.new("COPY_SCALE").target = rigs.empty(name="Steady")
    target = rigs.empty()
    rigs.key(target, "location", {1: (0.2, 0.8, 0.2), 12: (-0.4, 0.5, 0.4)})
    api.add_goal(arm, "bone2", target, chain_length=3)
    bpy.context.scene.frame_set(1)
    return arm


def go_live(rig):
    rig.posewright.ik.live = True
    bpy.context.view_layer.update()


def miss(rig):
    target = rigs.world(bpy.data.objects["Target"])[:3, 3]
    return np.linalg.norm(rigs.tail(rig, "bone2") - target)


def pose(rig):
    return np.array([rigs.world(rig, bone.name) for bone in rig.pose.bones])


def live_handlers():
    events = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    found = [handler for event in events if isinstance(event, list) for handler in event]
    return {handler.__name__ for handler in found if handler.__module__ == switch.__name__}


def test_the_goal_is_met_in_playback_and_as_the_target_is_moved_and_no_key_changes(rig):
    keys = rig.animation_data and rigs.fingerprint(rig)
    action_count = len(bpy.data.actions)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    go_live(rig)
    assert miss(rig) < REACH
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        assert miss(rig) < REACH
    bpy.data.objects["Target"].location = (0.5, 0.3, -0.3)
    assert miss(rig) < REACH
    assert (rig.animation_data and rigs.fingerprint(rig)) == keys
    assert len(bpy.data.actions) == action_count


def test_a_frame_has_one_pose_however_it_was_reached(rig):
    go_live(rig)
    forward = rigs.play(rig, FRAMES)
    rng = np.random.default_rng(1)
    for frame in rng.permutation(FRAMES).tolist():
        bpy.data.objects["Target"].location = rng.normal(size=3)
        bpy.context.view_layer.update()
        bpy.context.scene.frame_set(frame)
        assert np.array_equal(pose(rig), forward[frame - 1])


def test_taking_the_target_away_and_back_does_not_drift(rig):
    go_live(rig)
    target, start = bpy.data.objects["Target"], pose(rig)
    home = target.location.copy()
    for angle in np.linspace(0, 2 * np.pi, 12):
        target.location = (np.cos(angle), np.sin(angle), 0.5)
        bpy.context.view_layer.update()
    target.location = home
    assert np.array_equal(pose(rig), start)


def test_switching_off_gives_back_the_animators_pose_and_leaves_no_working_handler(rig):
    before = rigs.play(rig, FRAMES)
    go_live(rig)
    bpy.context.scene.frame_set(7)
    rig.pose.bones["bone1"].name = "renamed"
    rig.posewright.ik.live = False
    assert np.array_equal(pose(rig), before[6])
    assert np.array_equal(rigs.play(rig, FRAMES), before)
    assert live_handlers() == IDLE


def test_an_edit_made_under_live_is_the_animators_own(rig):
    go_live(rig)
    rig.pose.bones["bone2"].rotation_quaternion = (0.5, 0.5, 0.5, 0.5)
    assert miss(rig) < REACH
    rig.posewright.ik.live = False
    assert rig.pose.bones["bone2"].rotation_quaternion[:] == (0.5, 0.5, 0.5, 0.5)


def test_it_shows_what_bake_gives_and_does_not_change_the_bake(rig):
    bpy.context.scene.frame_end = 12
    twin = rig.copy()
    bpy.context.scene.collection.objects.link(twin)
    api.bake_ik(twin)
    go_live(rig)
    shown = rigs.play(rig, FRAMES)
    api.bake_ik(rig)
    assert rigs.fingerprint(rig) == rigs.fingerprint(twin)
    baked = rigs.play(twin, FRAMES)
    assert (shown - baked)[:, -1] @ (0, 0.3, 0, 1) == pytest.approx(0, abs=2 * REACH)
    if not rig.pose.bones["bone1"].constraints:
        assert rigs.degrees_between(shown, baked).max() < 0.01
    assert miss(rig) < REACH


def test_keys_edited_on_other_frames_show_at_once(rig):
    go_live(rig)
    target = bpy.data.objects["Target"]
    rigs.curves(target)[2].keyframe_points[0].co_ui.y = -0.5
    bpy.context.scene.frame_set(12)
    shown = pose(rig)
    rig.posewright.ik.live = False
    go_live(rig)
    assert np.array_equal(pose(rig), shown)


def test_nudging_a_keyed_target_does_not_make_the_limb_jump(rig):
    go_live(rig)
    bpy.context.scene.frame_set(12)
    before = pose(rig)
    bpy.data.objects["Target"].location.z += 0.002
    assert miss(rig) < REACH
    assert rigs.degrees_between(pose(rig), before).max() < 1


def test_solve_keeps_its_pose_after_live_is_off(rig):
    go_live(rig)
    assert api.solve_pose(rig).bones
    rig.posewright.ik.live = False
    assert miss(rig) < REACH


def test_it_survives_undo(rig):
    own = pose(rig)
    bpy.ops.ed.undo_push()
    go_live(rig)
    shown = pose(rig)
    bpy.ops.ed.undo_push()
    rig.pose.bones["bone2"].posewright_influence = 0.3
    rig.update_tag()
    assert miss(rig) > 0.01
    bpy.ops.ed.undo_push()

    bpy.ops.ed.undo()
    assert np.array_equal(pose(bpy.data.objects["Rig"]), shown)
    bpy.ops.ed.undo()
    assert np.array_equal(pose(bpy.data.objects["Rig"]), own)
    assert live_handlers() == IDLE
    bpy.ops.ed.redo()
    assert np.array_equal(pose(bpy.data.objects["Rig"]), shown)


def test_a_saved_file_is_live_again_and_without_the_extension_has_the_animators_pose(rig, tmp_path):
    own, path = pose(rig), str(tmp_path / "live.blend")
    go_live(rig)
    shown = pose(rig)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    assert np.array_equal(pose(rig), shown)

    bpy.ops.wm.read_homefile(use_empty=True)
    assert live_handlers() == IDLE
    bpy.ops.wm.open_mainfile(filepath=path)
    assert np.array_equal(pose(bpy.data.objects["Rig"]), shown)

    posewright.unregister()
    try:
        assert not live_handlers()
        assert np.array_equal(pose(bpy.data.objects["Rig"]), own)
        bpy.ops.wm.open_mainfile(filepath=path)
        assert np.array_equal(pose(bpy.data.objects["Rig"]), own)
    finally:
        posewright.register()


def test_a_render_sees_the_pose_of_the_viewport(rig, tmp_path):
    scene = bpy.context.scene
    go_live(rig)
    shown = rigs.play(rig, (4, 8, 12))
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.frame_start, scene.frame_end, scene.frame_step = 4, 12, 4
    scene.render.engine, scene.render.filepath = "RECORDER", str(tmp_path / "frame")
    start = pose(rig)
    bpy.ops.render.render(animation=True)
    assert np.allclose(Recorder.seen[-3:], shown, atol=1e-6)
    assert scene.render.use_lock_interface
    assert np.array_equal(pose(rig), start)


class Recorder(bpy.types.RenderEngine):
    """Notes the pose that a renderer is handed."""

    bl_idname = bl_label = "RECORDER"
    seen = []

    def render(self, depsgraph):
        rig = depsgraph.objects["Rig"]
        self.seen.append([np.array(rig.matrix_world @ bone.matrix) for bone in rig.pose.bones])


@pytest.fixture(autouse=True, scope="module")
def recorder():
    bpy.utils.register_class(Recorder)
    yield
    bpy.utils.unregister_class(Recorder)


def test_a_fault_is_named_and_the_animators_pose_shown(rig):
    own = pose(rig)
    go_live(rig)
    bpy.data.objects["Target"].location = (9, 0, 0)
    bpy.context.view_layer.update()
    assert switch.problems(rig) == ["'bone2' does not reach 'Target'."]
    bpy.data.objects.remove(bpy.data.objects["Target"])
    assert np.array_equal(pose(rig), own)
    assert "bone2" in switch.problems(rig)[0]


def test_the_rest_of_a_walk_plays_on_under_a_live_hand():
    walker = walking_character(13, skin=False)
    legs = rigs.play(walker, FRAMES, ["toe.L", "toe.R"])
    api.add_goal(walker, "hand.L", rigs.empty((0.3, -0.3, 1.0)))
    go_live(walker)
    assert np.array_equal(rigs.play(walker, FRAMES, ["toe.L", "toe.R"]), legs)
    assert rigs.tail(walker, "hand.L") == pytest.approx((0.3, -0.3, 1.0), abs=REACH)
