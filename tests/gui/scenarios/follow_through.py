import bpy

from demo.character import TAIL, walking_character
from posewright import api
from posewright.scene import versions
from tests.blender import rigs


def tail_selected(ui, frames):
    rig = walking_character(frames, skin=False)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        versions.set_selected(bone, bone.name in TAIL)
    api.set_floor(rig, 0.5)
    ui.mark_undo()
    yield from ui.open_panel("Follow Through")


def action_name():
    return bpy.context.object.animation_data.action.name


def test_follow_through_bakes_a_copy_and_undoes_in_one_step(ui):
    yield from tail_selected(ui, 13)
    yield from ui.press("posewright.follow_through")
    assert action_name() != "Walk"
    assert "Keyed 6 bones in 1 chain" in " ".join(ui.texts())
    yield from ui.undo()
    assert action_name() == "Walk"


def test_escape_cancels_a_long_bake(ui):
    yield from tail_selected(ui, 2000)
    yield from ui.press("posewright.follow_through", wait=False)
    yield from ui.key("ESC")
    yield from ui.wait_for_jobs()
    assert [action.name for action in bpy.data.actions] == ["Walk"]


def test_settle_lays_the_tail_on_the_floor(ui):
    yield from tail_selected(ui, 13)
    yield from ui.press("Settle")
    assert 0.5 < rigs.tail(bpy.context.object, TAIL[-1])[2] < 0.53
