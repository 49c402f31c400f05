"""Takes the manual's pictures of the panels again, all of them or those named.

python -m tests.gui.launch demo/pictures.py [test_feet ...]
"""

import subprocess
from collections.abc import Iterator
from typing import Any

import bpy

from demo.character import TAIL, Point, walking_character
from posewright import api
from posewright.scene import selection, versions
from tests.blender import rigs


def posed(frames: int, frame: int, bone: str) -> Any:
    rig = walking_character(frames)
    bpy.context.scene.frame_set(frame)
    bpy.ops.object.mode_set(mode="POSE")
    selection.select_only(rig, bone)
    return rig


def box(name: str, location: Point, size: Point) -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=location, scale=size)
    made = bpy.context.object
    made.name = name
    made.select_set(False)
    return made


def take(ui: Any, name: str, part: Any = "sidebar", above: int = 0) -> Iterator[Any]:
    """`above` is how many closed panels to cut off the top."""
    path = f"docs/images/{name}.png"
    yield from ui.move((0, 0))
    yield from ui.screenshot(path, part)
    subprocess.run(["mogrify", "-chop", f"0x{28 * above}", "-quality", "90", path], check=True)


def beside_sidebar(ui: Any, height: int, skipped: int = 0) -> tuple[int, ...]:
    """A box with the sidebar, less `skipped` pixels at its top, and some of the viewport."""
    space = ui.area.spaces.active
    space.overlay.show_text = space.overlay.show_cursor = space.show_gizmo = False
    region = ui.region_of("UI")
    return region.x - 640, region.y + region.height - skipped - height, 640 + region.width, height


def test_drag(ui: Any) -> Iterator[Any]:
    rig = posed(9, 4, "hand.L")
    api.pin_bones(rig, "foot.*")
    yield from ui.open_panel("Pin and Drag", subpanels=True)
    yield from ui.press("Drag Tool")
    yield from take(ui, "drag-panel")
    bpy.ops.wm.tool_set_by_id(name="builtin.select_box")


def test_ik(ui: Any) -> Iterator[Any]:
    rig = posed(25, 4, "hand.L")
    api.add_goal(rig, "foot.R", kind="POSE", point="HEAD")
    api.add_goal(rig, "hand.L")
    api.add_goal(rig, "hand.R")
    api.add_pole(rig, "hand.L")
    objects = bpy.data.objects
    objects["hand.L Target"].location = (0.5, -0.25, 1.42)
    objects["hand.L Pole"].location = (0.75, 0.1, 0.8)
    objects["hand.R Target"].location = (-0.75, -0.45, 1.0)
    objects["foot.R Target"].location.z += 0.2
    yield from ui.look((-0.4, -0.3, 0.7), 2.3, turn=0.25, tilt=0.12)
    yield from ui.open_panel("IK Goals", subpanels="Active Goal")
    yield from ui.press("Solve")
    yield from take(ui, "ik", beside_sidebar(ui, 740))


def test_limits(ui: Any) -> Iterator[Any]:
    posed(25, 4, "shin.L")
    yield from ui.open_panel("Limits")
    yield from ui.press("Auto Limits")
    yield from take(ui, "limits-panel", above=2)


def test_gimbal(ui: Any) -> Iterator[Any]:
    posed(49, 1, "hips")
    yield from ui.open_panel("Gimbal Lock", subpanels=True)
    yield from ui.press("Scan")
    yield from ui.press("posewright.show_finding")
    yield from take(ui, "gimbal-panel", above=3)
    bpy.context.window_manager.posewright_gimbal.show_strip = False


def test_blend(ui: Any) -> Iterator[Any]:
    rig = posed(49, 4, "hips")
    api.capture_pose(rig, "Contact", action="Walk", frame=1)
    api.capture_pose(rig, "Passing", action="Walk", frame=7)
    rig.posewright.blend.poses[0].weight = 0.35
    yield from ui.open_panel("Blend", subpanels="Pose Mixer")
    yield from take(ui, "blending-panel", above=4)


def test_follow_through(ui: Any) -> Iterator[Any]:
    table = box("Box", (0, 0, 0.21), (0.7, 1.0, 0.42))
    rig = posed(49, 36, TAIL[0])
    y = rigs.head(rig, "hips")[1]
    table.location.y = y + 0.9
    api.add_collider(rig, table, "BOX")
    api.set_floor(rig, 0)
    for bone in TAIL:
        versions.set_selected(rig.pose.bones[bone], True)
    stored = rig.posewright.follow_through
    stored.use_radius, stored.radius = True, 0.07
    bpy.ops.posewright.follow_through_preset(preset="ROPE")
    options = bpy.context.window_manager.posewright_bake
    options.range, options.frame_start, options.frame_end = "CUSTOM", 29, 49
    yield from ui.open_panel("Follow Through")
    yield from ui.press("posewright.follow_through")
    yield from ui.look((0, y - 0.2, 0.75), 3.1, turn=1.5, tilt=0.1, perspective=True)
    yield from take(ui, "follow-through", beside_sidebar(ui, 620, skipped=140))
    options.range = "ALL"


def test_colliders(ui: Any) -> Iterator[Any]:
    table = box("Table", (2, 0, 0), (1, 1, 1))
    rig = posed(3, 1, "forearm.L")
    api.add_collider(rig, table)
    api.set_floor(rig, 0)
    api.set_bone_radius(rig, 0.02)
    api.set_bone_radius(rig, 0.045, bones="forearm.L")
    yield from ui.open_panel("Colliders")
    yield from take(ui, "colliders-panel", above=7)


def test_feet(ui: Any) -> Iterator[Any]:
    walking_character(73).show_in_front = False
    bpy.context.scene.frame_set(42)
    space = ui.area.spaces.active
    space.show_region_toolbar = space.overlay.show_floor = False
    timeline = ui.area_of("DOPESHEET_EDITOR")
    edge = timeline.y + timeline.height + 1
    yield from ui.drag((500, edge), (500, edge + 55))
    with bpy.context.temp_override(area=timeline, region=timeline.regions[-1]):
        bpy.ops.action.view_all()
    yield from ui.open_panel("Feet", subpanels="Plants")
    yield from ui.press("Lock Feet")
    yield from ui.look((0, -1.2, 0.45), 3.6, turn=1.0, tilt=0.42, perspective=True)
    yield from take(ui, "feet-panel", (timeline.x, timeline.y, timeline.width - 22, 750))
