import math

import bpy

from posewright.scene import versions
from tests.blender import rigs


def keyed_bone(ui):
    """A bone that turns from 0 to 100 degrees about Z, on a frame between its two keys."""
    rig = rigs.chain([(0, 0, 0), (0, 1, 0)], ["bone"])
    bone = rig.pose.bones[0]
    bone.rotation_mode = "XYZ"
    rigs.key(bone, "rotation_euler", {1: (0, 0, 0), 11: (0, 0, math.radians(100))}, "LINEAR")
    bpy.context.scene.frame_set(2)
    bpy.ops.object.mode_set(mode="POSE")
    versions.set_selected(bone, True)
    ui.mark_undo()


def degrees():
    return round(math.degrees(bpy.context.object.pose.bones[0].rotation_euler.z), 2)


def key_count():
    return len(rigs.curves(bpy.context.object)[2].keyframe_points)


def test_the_slider_previews_cancels_keys_once_and_undoes(ui):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    keyed_bone(ui)
    yield from ui.open_panel("Blend")
    x, y = yield from ui.locate("factor")

    def slide(pixels):
        yield from ui.move((x, y))
        ui.send("LEFTMOUSE", "PRESS")
        yield from ui.move((x + pixels, y), steps=4)

    yield from slide(40)
    assert degrees() > 55 and key_count() == 2
    yield from ui.key("ESC")
    ui.send("LEFTMOUSE", "RELEASE")
    yield from ui.wait_for_jobs()
    assert (degrees(), key_count()) == (10, 2)

    yield from slide(40)
    ui.send("LEFTMOUSE", "RELEASE")
    yield from ui.wait_for_jobs()
    factor = bpy.context.window_manager.posewright_blend.tween.factor
    assert factor > 0.55 and abs(degrees() - 100 * factor) < 0.01 and key_count() == 3
    yield from ui.undo()
    assert (degrees(), key_count()) == (10, 2)

    yield from ui.click((x, y))
    for key, character in (("PERIOD", "."), ("THREE", "3")):
        ui.send(key, "PRESS", unicode=character)
    yield from ui.key("RET")
    yield from ui.wait_for_jobs()
    assert (degrees(), key_count()) == (30, 3)


def test_the_modal_tween_drags_steps_takes_numbers_cancels_and_undoes(ui):
    keyed_bone(ui)
    x, y = ui.pointer
    percent = 3 * bpy.context.preferences.system.ui_scale
    bpy.ops.posewright.tween("INVOKE_DEFAULT", True)
    yield from ui.move((x + 20 * percent, y))
    assert round(degrees()) == 70
    yield from ui.move((x + 28 * percent, y), shift=True)
    assert round(degrees()) == 71
    yield from ui.move((x + 35 * percent, y), ctrl=True)
    assert degrees() == 80
    yield from ui.move((x + 100 * percent, y))
    assert degrees() == 100
    yield from ui.key("E")
    yield from ui.move((x + 110 * percent, y))
    assert round(degrees()) == 110
    yield from ui.key("ESC")
    assert degrees() == 10

    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.ops.posewright.tween("INVOKE_DEFAULT", True)
    for key, character in (("TWO", "2"), ("FIVE", "5")):
        ui.send(key, "PRESS", unicode=character)
    yield from ui.key("W")
    yield from ui.key("RET")
    assert (degrees(), key_count()) == (-65, 3)
    assert bpy.context.window_manager.operators[-1].factor == 0.25
    yield from ui.undo()
    assert (degrees(), key_count()) == (10, 2)


def test_the_mixer_previews_and_the_clip_tools_run_from_their_buttons(ui):
    keyed_bone(ui)
    yield from ui.open_panel("Blend", subpanels=True)
    yield from ui.press("posewright.capture_pose")
    bpy.context.scene.frame_set(10)
    x, y = yield from ui.locate("weight")
    yield from ui.drag((x, y), (x + 30, y))
    weight = bpy.context.object.posewright.blend.poses[0].weight
    assert weight > 0.1 and abs(degrees() - (90 - 80 * weight)) < 0.01
    yield from ui.press("Reset")
    assert degrees() == 90

    yield from ui.press("posewright.interpolate")
    assert any(text.startswith("Rebuilt 1 rotation") for text in ui.texts())
