"""The user's hands and eyes in a scenario. Call each action with `yield from`.

Positions are window pixels from the bottom left. Waiting counts redraws and never seconds, so a
busy machine only makes a scenario slower.
"""

import subprocess
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

from . import sidebar

EXTENSION = "bl_ext.user_default.posewright"


class Window:
    def __init__(self):
        self.pointer = (0, 0)

    # Looked up on each use, because undo and loading a file replace them.
    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return self.area_of("VIEW_3D")

    @property
    def region(self):
        return self.region_of("WINDOW")

    def area_of(self, kind):
        return next(area for area in self.window.screen.areas if area.type == kind)

    def region_of(self, kind):
        return next(region for region in self.area.regions if region.type == kind)

    def redraw(self, count=2):
        """Let Blender handle the queued input and draw."""
        for _ in range(count):
            yield

    def wait_until(self, condition, redraws=5000):
        for _ in range(redraws):
            if condition():
                return
            yield
        raise AssertionError(f"still waiting after {redraws} redraws")

    def wait_for_jobs(self):
        """Wait until no modal operator is running."""
        yield from self.wait_until(lambda: not self.window.modal_operators, redraws=100_000)
        yield from self.redraw()

    def reset(self):
        """Start from an empty scene, with the pointer over the viewport."""
        yield from self.key("ESC")
        yield lambda: bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)
        yield from self.move(_middle(self.region))

    def open_file(self, path):
        yield lambda: bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
        yield from self.redraw()

    def send(self, kind, value, **modifiers):
        """Queue one event at the pointer, without waiting."""
        self.window.event_simulate(kind, value, x=self.pointer[0], y=self.pointer[1], **modifiers)

    def key(self, kind, **modifiers):
        """Press and release a key, a mouse button or the wheel: `key("Z", ctrl=True)`."""
        self.send(kind, "PRESS", **modifiers)
        self.send(kind, "RELEASE", **modifiers)
        yield from self.redraw()

    def move(self, to, steps=1, **modifiers):
        start = Vector(self.pointer)
        for step in range(1, steps + 1):
            self.pointer = tuple(round(value) for value in start.lerp(Vector(to), step / steps))
            self.send("MOUSEMOVE", "NOTHING", **modifiers)
            yield
        yield

    def click(self, at, **modifiers):
        yield from self.move(at)
        yield from self.key("LEFTMOUSE", **modifiers)

    def drag(self, start, end, steps=3):
        yield from self.move(start)
        self.send("LEFTMOUSE", "PRESS")
        yield from self.move(end, steps)
        self.send("LEFTMOUSE", "RELEASE")
        yield from self.redraw()

    def mark_undo(self):
        """Make what the scenario has built so far the state that `undo` returns to."""
        bpy.ops.ed.undo_push(message="Scenario")

    def undo(self, redo=False):
        """Ctrl+Z. Blender data held from before it is invalid: look it up again by name."""
        yield from self.move(_middle(self.region))
        yield from self.key("Z", ctrl=True, shift=redo)

    def look(self, at, distance, turn=0.0, tilt=0.0, perspective=False):
        """View a point from the front (-Y), turned about Z and tilted down, in radians."""
        view = self.area.spaces.active.region_3d
        view.view_perspective = "PERSP" if perspective else "ORTHO"
        view.view_rotation = Euler((1.5707963 - tilt, 0, turn)).to_quaternion()
        view.view_location, view.view_distance = at, distance
        yield from self.redraw()

    def project(self, point):
        """Where a point of the world is in the window."""
        region = self.region
        return location_3d_to_region_2d(region, region.data, point) + Vector((region.x, region.y))

    def open_panel(self, label, subpanels=False):
        """Show our sidebar tab with only this top-level panel open."""
        sidebar.expand(label, subpanels)
        self.area.spaces.active.show_region_ui = True
        self.area.tag_redraw()
        yield from self.redraw()
        self.region_of("UI").active_panel_category = sidebar.TAB
        self.region_of("UI").tag_redraw()
        yield from self.redraw()

    def texts(self):
        """The text of every label and button in the open panel."""
        return [item["draw_string"] for item in sidebar.items() if item.get("draw_string")]

    def locate(self, name):
        """Find a sidebar button by label, operator (`posewright.pin`) or property name."""
        yield from self.move(_middle(self.region))
        region = self.region_of("UI")
        region.tag_redraw()
        yield from self.redraw()
        sidebar.places.clear()
        for y in range(region.y + region.height - 10, region.y, -9):
            for x in range(region.x + 16, region.x + region.width - 24, 14):
                self.pointer = (x, y)
                # One move leaves the last button, and the second enters the next.
                for value in ("PRESS", "RELEASE"):
                    self.send("MOUSEMOVE", "NOTHING")
                    self.send(sidebar.PROBE_KEY, value)
        yield from self.redraw()
        return sidebar.find(name)

    def press(self, name, wait=True):
        """Click a sidebar button, and wait for the job that it starts."""
        yield from self.click((yield from self.locate(name)))
        if wait:
            yield from self.wait_for_jobs()

    def screenshot(self, path, part="viewport"):
        """Save a picture of the `sidebar`, the `viewport`, the `window`, an area's type such as
        `DOPESHEET_EDITOR`, or a box (x, y, width, height). Needs X11 and ImageMagick.
        """
        for area in self.window.screen.areas:
            area.tag_redraw()
        yield from self.redraw()
        x, y, width, height = self._box(part)
        crop = ["-crop", f"{width}x{height}+{x}+{self.window.height - y - height}", "+repage"]
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["import", "-silent", "-window", "root", *crop, path], check=True)
        if part == "sidebar":
            trim = ["-define", "trim:edges=south", "-trim", "+repage"]
            subprocess.run(["mogrify", *trim, path], check=True)

    def _box(self, part):
        if not isinstance(part, str):
            return part
        if part == "window":
            return 0, 0, self.window.width, self.window.height
        if part == "sidebar":
            region = self.region_of("UI")
            return region.x + 2, region.y + 8, region.width - 24, region.height - 8
        box = self.area_of("VIEW_3D" if part == "viewport" else part)
        return box.x, box.y, box.width, box.height


def _middle(region):
    return region.x + region.width // 2, region.y + region.height // 2
