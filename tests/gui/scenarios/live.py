import bpy
import numpy as np

from demo.character import walking_character
from posewright import api
from tests.blender import rigs


def miss():
    target = bpy.data.objects["Target"]
    return np.linalg.norm(rigs.tail(bpy.data.objects["Pip"], "hand.L") - target.location)


def test_the_hand_follows_a_grabbed_target_through_undo(ui):
    rig = walking_character(25)
    target = rigs.empty((0.3, -0.25, 1.0))
    api.add_goal(rig, "hand.L", target)
    keys = rigs.fingerprint(rig)
    yield from ui.open_panel("Limits")
    yield from ui.press("Auto Limits")
    assert all(rig.pose.bones["forearm.L"].posewright_range.use)
    rig.posewright.ik.live = True
    yield from ui.open_panel("IK Goals", subpanels=True)
    assert "Every goal is met." in ui.texts()

    bpy.ops.screen.animation_play()
    yield from ui.wait_until(lambda: bpy.context.scene.frame_current > 3)
    assert miss() < 2e-4
    bpy.ops.screen.animation_cancel()

    rig.select_set(False)
    target.select_set(True)
    bpy.context.view_layer.objects.active = target
    ui.mark_undo()
    yield from ui.look((0, 0, 1), 3)
    yield from ui.move(ui.project(target.location))
    yield from ui.key("G")
    yield from ui.move(ui.project((0.3, -0.25, 1.2)), steps=3)
    assert target.location.z > 1.1
    assert miss() < 2e-4
    yield from ui.key("RET")

    yield from ui.undo()
    assert bpy.data.objects["Target"].location.z == 1.0
    assert miss() < 2e-4
    assert rigs.fingerprint(bpy.data.objects["Pip"]) == keys
