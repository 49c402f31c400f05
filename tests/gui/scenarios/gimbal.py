import bpy

from demo.character import walking_character
from posewright.ui.gimbal.state import RINGS, STRIP


def test_scan_go_to_a_finding_convert_and_undo(ui):
    walking_character(49, skin=False)
    ui.mark_undo()
    yield from ui.open_panel("Gimbal Lock", subpanels=True)
    yield from ui.press("show_rings")
    yield from ui.press("Scan")
    assert RINGS.is_shown
    assert STRIP.is_shown

    yield from ui.press("posewright.show_finding")
    name = bpy.context.active_pose_bone.name
    assert name.startswith("upper_arm")
    assert "Y and Z are merging" in ui.texts()

    yield from ui.press("Convert")
    assert bpy.context.object.pose.bones[name].rotation_mode != "YXZ"
    assert not any("are merging" in text for text in ui.texts())
    yield from ui.undo()
    assert bpy.context.object.pose.bones[name].rotation_mode == "YXZ"

    yield from ui.press("ZYX")
    assert bpy.context.active_pose_bone.rotation_mode == "ZYX"
