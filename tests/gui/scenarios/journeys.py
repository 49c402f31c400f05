"""The tasks of docs/first-steps.md, button by button: each job on the result of the last."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from demo.character import TAIL, build_character, walking_character
from posewright import api
from posewright.scene import selection, versions
from tests.blender import rigs

FEET = ("foot.L", "foot.R")


def rig():
    return bpy.context.view_layer.objects.active


def tails(bones, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([rigs.tail(rig(), bone) for bone in bones])
    return np.array(found)


def work():
    """All that a job may change."""
    keys = {
        (curve.data_path, curve.array_index): [key.co[:] for key in curve.keyframe_points]
        for curve in rigs.curves(rig())
    }
    bones = [(b.rotation_mode, b.posewright_pin, b.posewright_has_goal) for b in rig().pose.bones]
    return keys, bones, bpy.data.actions.keys(), bpy.data.objects.keys()


def undo_all(ui, start, most_steps):
    assert work() != start
    for _ in range(most_steps):
        yield from ui.undo()
        if work() == start:
            return
    raise AssertionError(f"{most_steps} undo steps do not lead back to the start")


def import_bvh(path):
    bpy.ops.import_anim.bvh(
        filepath=path, axis_forward="Y", axis_up="Z", update_scene_duration=True
    )


def test_cleaning_up_a_mocap_clip(ui):
    frames = range(1, 50, 4)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "take.bvh"))
        source = walking_character(49, skin=False)
        bpy.ops.export_anim.bvh(filepath=path, frame_start=1, frame_end=49)
        bpy.data.batch_remove([source.animation_data.action, source])
        import_bvh(path)
        prop = bpy.data.objects.new("Prop", None)
        bpy.context.scene.collection.objects.link(prop)
        held = tails(["chest"], frames)[:, 0] + (0.25, -0.3, -0.15)
        rigs.key(prop, "location", dict(zip(frames, held, strict=True)))
        ui.mark_undo()
        start, played = work(), tails(["hand.L", *FEET], frames)

        yield from ui.open_panel("Gimbal Lock", subpanels=True)
        yield from ui.press("Scan")
        yield from ui.press("posewright.show_finding")
        yield from ui.press("Convert")
        assert not api.scan_rotations(rig()).findings
        assert np.abs(tails(["hand.L", *FEET], frames) - played).max() < 2e-3

        yield from ui.open_panel("Feet")
        yield from ui.press("Lock Feet")
        locked = tails(FEET, frames)
        assert np.abs(locked - played[:, 1:]).max() > 0.01

        selection.select_only(rig(), "hand.L")
        prop.select_set(True)
        yield from ui.open_panel("IK Goals")
        yield from ui.press("Add Goal")
        yield from ui.press("Bake")
        assert len(bpy.data.objects) == 2, "the prop is the target, so no empty is made"
        bpy.ops.export_anim.bvh(filepath=path, frame_start=1, frame_end=49)

        yield from undo_all(ui, start, 4)
        yield from ui.reset()
        import_bvh(path)
    assert np.abs(tails(["hand.L"], frames)[:, 0] - held).max() < 1e-3
    assert np.abs(tails(FEET, frames) - locked).max() < 1e-3


def test_blocking_out_poses(ui):
    build_character(skin=False)
    bpy.ops.object.mode_set(mode="POSE")
    scene = bpy.context.scene
    scene.tool_settings.use_keyframe_insert_auto = True
    yield from ui.look((0, 0, 0.8), 3.0)
    yield from ui.key("A")
    yield from ui.key("I")
    start, planted = work(), tails(FEET, [1])

    for bone in rig().pose.bones:
        versions.set_selected(bone, bone.name in FEET)
    yield from ui.key("P")
    bpy.ops.wm.tool_set_by_id(name="posewright.drag_tool")
    for frame, bone, offset in ((11, "hips", (0, 0, -0.3)), (21, "hand.L", (-0.2, 0, 0.5))):
        scene.frame_set(frame)
        selection.select_only(rig(), bone)
        handle = Vector(api.handle_position(rig(), bone))
        yield from ui.drag(ui.project(handle), ui.project(handle + Vector(offset)), steps=2)
        yield from ui.key("A")
        yield from ui.key("I")
    blocked = tails(["hand.L"], [1, 11, 21])
    assert np.linalg.norm(np.diff(blocked, axis=0), axis=-1).min() > 0.2

    scene.frame_set(6)
    yield from ui.open_panel("Blend", subpanels="Interpolate")
    yield from ui.press("hold_pins")
    x, y = yield from ui.locate("factor")
    yield from ui.drag((x, y), (x + 30, y), steps=4)
    yield from ui.wait_for_jobs()
    bpy.context.window_manager.posewright_blend.interpolate.method = "SQUAD"
    yield from ui.press("Interpolate")
    assert any(text.startswith("Rebuilt") for text in ui.texts())
    assert np.abs(tails(["hand.L"], [1, 11, 21]) - blocked).max() < 1e-5
    assert np.abs(tails(FEET, [1, 6, 11, 21]) - planted).max() < 2e-4
    yield from undo_all(ui, start, 10)


def test_looping_a_walk_with_a_tail(ui):
    walking_character(25, skin=False)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig().pose.bones:
        versions.set_selected(bone, bone.name in TAIL)
    ui.mark_undo()
    start = work()

    def tail_from_hips(first):
        ends = tails([TAIL[-1], "hips"], range(first, first + 24, 4))
        return ends[:, 0] - ends[:, 1]

    yield from ui.open_panel("Blend", subpanels="Loop")
    yield from ui.press("Make Loop")
    stiff = tail_from_hips(1)
    yield from ui.open_panel("Follow Through")
    yield from ui.press("posewright.follow_through")
    assert np.abs(tail_from_hips(1) - stiff).max() > 0.02
    assert np.abs(tail_from_hips(25) - tail_from_hips(1)).max() < 1e-3
    yield from undo_all(ui, start, 2)
