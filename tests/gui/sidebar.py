"""Finding panels and buttons, whose places Blender does not tell Python.

Blender does tell which button is under the pointer. So the pointer sweeps over the sidebar, and
after each move a spare key runs an operator that notes the button. The whole sweep is queued at
once and costs a single redraw.
"""

import ast
import itertools
import re

import bpy

TAB = "Posewright"
PROBE_KEY = "F19"

places = {}
"""Where each button was first met, by its operator call or property path.

Only the first counts, because Blender goes on naming a button until the pointer meets another.
"""
layouts = {}
"""What each open panel last drew."""

_serial = itertools.count()


class TEST_OT_probe(bpy.types.Operator):
    bl_idname = "test.probe"
    bl_label = "Note the Button Under the Pointer"

    def invoke(self, context, event):
        place = (event.mouse_x, event.mouse_y)
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            places.setdefault(context.window_manager.clipboard, place)
        elif context.property:
            places.setdefault(context.property[1], place)
        return {"FINISHED"}


def register():
    bpy.utils.register_class(TEST_OT_probe)
    keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name="User Interface")
    keymap.keymap_items.new(TEST_OT_probe.bl_idname, PROBE_KEY, "RELEASE")


def expand(label, subpanels):
    """Open one panel and close the rest. `subpanels` opens all of its parts, or one by label.

    Python cannot open a panel, and Blender remembers its state by its identifier. So the panels
    are registered again under new identifiers, with the wanted one open by default.
    """
    panels = _panels()
    roots = [panel for panel in panels if not getattr(panel, "bl_parent_id", "")]
    labels = [panel.bl_label for panel in roots]
    assert label in labels, f"no panel {label!r} among {labels}"
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    layouts.clear()
    renamed = {}
    for panel in panels:
        old = vars(panel).get("bl_idname", panel.__name__)
        panel.bl_idname = renamed[old] = f"TEST_PT_{next(_serial)}"
        if panel not in roots:
            panel.bl_parent_id = renamed[panel.bl_parent_id]
        is_open = panel.bl_label == label if panel in roots else subpanels in (True, panel.bl_label)
        options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
        panel.bl_options = options if is_open else options | {"DEFAULT_CLOSED"}
        if not hasattr(panel.draw, "records"):
            panel.draw = _recording(panel.draw)
        bpy.utils.register_class(panel)


def items():
    """Every label, button and field of the open panels, as `UILayout.introspect` gives them."""

    def walk(nodes):
        for node in nodes:
            yield from walk(node["items"]) if "items" in node else [node]

    return [item for layout in layouts.values() for item in walk(layout)]


def find(name):
    """A point on a swept button, named by its label, its operator or its property."""
    calls = [i["operator"] for i in items() if i.get("draw_string") == name and "operator" in i]
    call = f"bpy.ops.{name}" + ("" if "(" in name else "(")
    for key, place in places.items():
        if key in calls or key.startswith(call) or f".{key}".endswith(f".{name}"):
            return place
    raise AssertionError(f"no enabled button {name!r} among {list(places)}")


def _panels():
    """Our registered sidebar panels, parents first."""
    from posewright import ui

    return [
        cls
        for package in ui._PACKAGES
        for cls in package.CLASSES
        if issubclass(cls, bpy.types.Panel) and cls.bl_region_type == "UI"
        if cls.bl_space_type == "VIEW_3D"
    ]


def _introspect(layout):
    try:
        return layout.introspect()
    except SyntaxError as error:
        # Blender evaluates source in which it has put each text in triple quotes, unescaped.
        quoted = re.sub(r"'''(.*?)'''(?=, |\s*})", lambda text: repr(text[1]), error.text)
        return ast.literal_eval(quoted)


def _recording(draw):
    def recording_draw(self, context):
        draw(self, context)
        layouts[self.bl_idname] = _introspect(self.layout)

    recording_draw.records = True
    return recording_draw
