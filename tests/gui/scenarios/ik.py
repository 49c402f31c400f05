import bpy
import numpy as np

from demo.character import walking_character
from tests.blender import rigs


def posing_the_hand(frames=25):
    rig = walking_character(frames)
    bpy.ops.object.mode_set(mode="POSE")
    rig.data.bones.active = rig.data.bones["hand.L"]
    return rig


def miss():
    target = bpy.data.objects["hand.L Target"]
    return np.linalg.norm(rigs.tail(bpy.data.objects["Pip"], "hand.L") - target.location)


def test_add_goal_solve_bake_and_undo(ui):
    posing_the_hand()
    ui.mark_undo()
    yield from ui.open_panel("IK Goals")
    yield from ui.press("Add Goal")
    assert miss() < 1e-5
    rigs.key(bpy.data.objects["hand.L Target"], "location", {1: (0.3, -0.3, 1.1), 25: (0.3, -1, 1)})
    bpy.context.scene.frame_set(1)
    ui.mark_undo()
    assert miss() > 0.1

    yield from ui.press("Solve")
    assert miss() < 1e-4
    assert "1 of 1 goal met" in ui.texts()
    yield from ui.press("Bake")
    assert bpy.data.objects["Pip"].animation_data.action.name == "Walk IK"
    bpy.context.scene.frame_set(12)
    assert miss() < 1e-4

    yield from ui.undo()
    assert bpy.data.objects["Pip"].animation_data.action.name == "Walk"
    assert "Walk IK" not in bpy.data.actions
    for _ in range(3):
        yield from ui.undo()
    assert "hand.L Target" not in bpy.data.objects


def test_solve_stays_at_hand_while_the_target_is_selected(ui):
    posing_the_hand()
    bpy.ops.posewright.add_goal()
    bpy.ops.object.mode_set(mode="OBJECT")
    target = bpy.context.view_layer.objects.active = bpy.data.objects["hand.L Target"]
    target.location = (0.3, -0.3, 1.1)
    yield from ui.open_panel("IK Goals")
    yield from ui.press("Solve")
    assert miss() < 1e-4
    assert "1 of 1 goal met" in ui.texts()


def test_escape_cancels_a_bake(ui):
    rig = posing_the_hand(20_000)
    rig.pose.bones["chest"].constraints.new("LIMIT_SCALE")
    yield from ui.open_panel("IK Goals")
    yield from ui.press("Add Goal")
    yield from ui.press("Bake", wait=False)
    assert ui.window.modal_operators
    yield from ui.key("ESC")
    yield from ui.wait_for_jobs()
    assert (len(bpy.data.actions), len(bpy.data.scenes)) == (1, 1)
