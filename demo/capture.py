"""Takes the pictures of pin and drag for the README and the manual, in a real window:

python -m tests.gui.launch demo/capture.py
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from demo.character import build_character
from posewright import api
from posewright.scene import selection

_IMAGES = Path("docs/images")
_CROP = (560, 540)


def test_drag_film(ui: Any) -> Iterator[Any]:
    rig = yield from _stage(ui)
    with tempfile.TemporaryDirectory() as folder:
        frames: list[str] = []

        def shoot(hold: int = 1) -> Iterator[Any]:
            path = f"{folder}/{len(frames)}.png"
            yield from ui.screenshot(path, _box(ui))
            frames.extend(["-delay", str(6 * hold), path])

        for bone, path in (
            ("hips", [(0, 0.1, -0.33), (0, 0.03, -0.14)]),
            ("hand.R", [(0.0, -0.5, 0.15), (-0.15, -0.3, 0.7)]),
            ("foot.L", [(0.0, -0.55, 0.5)]),
        ):
            selection.select_only(rig, bone)
            start = Vector(api.handle_position(rig, bone))
            yield from shoot(hold=5)
            yield from ui.move(ui.project(start))
            ui.send("LEFTMOUSE", "PRESS")
            for offset in path:
                first, last = Vector(ui.pointer), ui.project(start + Vector(offset))
                for step in range(1, 13):
                    share = step / 12
                    yield from ui.move(first.lerp(last, share * share * (3 - 2 * share)))
                    yield from shoot()
            ui.send("LEFTMOUSE", "RELEASE")
            yield from ui.redraw()
        yield from shoot(hold=20)
        smaller = ["+dither", "-colors", "128", "-layers", "Optimize"]
        subprocess.run(["convert", *frames, *smaller, _IMAGES / "drag.gif"], check=True)


def test_overlay_and_panel(ui: Any) -> Iterator[Any]:
    rig = yield from _stage(ui)
    api.auto_limits(rig)
    api.pin_bones(rig, "hips")
    selection.select_only(rig, "hand.R")
    start = Vector(api.handle_position(rig, "hand.R"))
    yield from ui.move(ui.project(start))
    yield from ui.key("D", alt=True)
    yield from ui.move(ui.project(start + Vector((-0.25, -0.5, 0.75))), steps=8)
    yield from ui.screenshot(_IMAGES / "drag-overlay.png", _box(ui))
    yield from ui.key("RET")


def _stage(ui: Any) -> Any:
    """The character with its feet pinned and its arms down, and the drag tool in hand."""
    context: Any = bpy.context
    rig = build_character()
    bpy.ops.object.mode_set(mode="POSE")
    api.pin_bones(rig, "foot.*")
    for side, inward in (("L", -0.3), ("R", 0.3)):
        api.drag_bone(rig, f"hand.{side}", (inward, -0.12, -0.34), chain=2)
    bpy.ops.wm.tool_set_by_id(name="posewright.drag_tool")
    context.preferences.system.viewport_aa = "8"
    context.space_data.overlay.show_cursor = False
    context.space_data.overlay.show_relationship_lines = False
    yield from ui.look((0, 0, 0.8), 3.4, turn=1.0, tilt=0.12, perspective=True)
    return rig


def _box(ui: Any) -> tuple[int, int, int, int]:
    centre, (width, height) = ui.project((0, -0.1, 0.82)), _CROP
    return round(centre.x - width / 2), round(centre.y - height / 2), width, height
