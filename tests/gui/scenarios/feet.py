import bpy

from demo.character import walking_character
from posewright.scene.settings.feet import plants_of


def test_plants_are_found_edited_locked_and_undone(ui):
    walking_character(49)
    ui.mark_undo()
    yield from ui.open_panel("Feet", subpanels=True)
    yield from ui.press("Find Plants")
    found = len(plants_of(bpy.context.object).plants)
    assert found >= 8
    assert bpy.context.window_manager.posewright_show_plants

    yield from ui.press("posewright.remove_plant")
    yield from ui.press("Lock Feet")
    assert bpy.context.object.animation_data.action.name == "Walk Locked"
    assert len(plants_of(bpy.context.object).plants) == found - 1
    assert any(text.startswith("Locked") for text in ui.texts())

    yield from ui.undo()
    assert bpy.context.object.animation_data.action.name == "Walk"


def test_a_selected_object_becomes_a_collider(ui):
    bpy.ops.mesh.primitive_cube_add()
    walking_character(2, skin=False)
    yield from ui.open_panel("Colliders")
    yield from ui.press("posewright.add_colliders")
    [item] = bpy.context.object.posewright.colliders.objects
    assert (item.object.name, item.shape) == ("Cube", "BOX")
