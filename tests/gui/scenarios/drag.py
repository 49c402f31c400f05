import math

import bpy
import numpy as np
from mathutils import Vector

from demo.character import build_character
from posewright import api
from posewright.scene import posing, selection
from tests.blender import rigs
from tests.gui.window import EXTENSION

FEET = ["foot.L", "foot.R"]
TOOL = "posewright.drag_tool"


def rig():
    return bpy.context.view_layer.objects.active


def matrices(bones):
    return np.array([rigs.world(rig(), name) for name in bones])


def assert_held(bones, before):
    after = matrices(bones)
    assert np.linalg.norm(after[:, :3, 3] - before[:, :3, 3], axis=1).max() < 1e-4 * 1.5
    assert rigs.degrees_between(after, before).max() < 0.05


def moved_since(before):
    return {bone.name for bone, _ in posing.changed_channels(rig(), before)}


def handle(bone):
    return Vector(api.handle_position(rig(), bone))


def stand(ui):
    build_character(skin=False)
    bpy.ops.object.mode_set(mode="POSE")
    yield from ui.look((0, 0, 0.8), 3.0)


def pin(ui, bones):
    for bone in bones:
        selection.select_only(rig(), bone)
        yield from ui.key("P")


def pull(ui, bone, offset):
    """Start a drag with the hotkey, and move the pointer. The drag is left running."""
    selection.select_only(rig(), bone)
    ui.mark_undo()
    start = handle(bone)
    yield from ui.move(ui.project(start))
    yield from ui.key("D", alt=True)
    yield from ui.move(ui.project(start + Vector(offset)), steps=3)


def pose_a_body(ui, hips, hand, arm, feet, skin):
    """Pin, drag, change the chain, cancel, undo and auto-key. `skin` names what must not slip."""
    yield from pin(ui, feet)
    standing, planted, start = posing.read_channels(rig()), matrices(skin), handle(hips)
    yield from pull(ui, hips, (0, 0, -0.25))
    yield from ui.key("LEFTMOUSE")
    assert (handle(hips) - start - Vector((0, 0, -0.25))).length < 0.01
    assert_held(skin, planted)
    crouching = posing.read_channels(rig())

    yield from pull(ui, hand, (0.2, 0, 0.25))
    assert hips in moved_since(crouching)
    assert_held(skin, planted)
    for _ in range(15):
        ui.send("WHEELDOWNMOUSE", "PRESS")
    yield from ui.key("WHEELUPMOUSE")
    assert moved_since(crouching) <= set(arm)
    assert moved_since(crouching)
    yield from ui.key("ESC")
    assert all(map(np.array_equal, posing.read_channels(rig()), crouching))

    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    yield from pull(ui, hips, (0.1, 0, 0.05))
    yield from ui.key("RET")
    keyed = {curve.data_path.split('"')[1] for curve in rigs.curves(rig())}
    assert keyed == moved_since(crouching) == moved_since(standing)
    assert not any(name.startswith(("MCH-", "ORG-", "DEF-")) for name in keyed)
    assert_held(skin, planted)
    yield from ui.undo()
    assert not moved_since(crouching)
    assert not bpy.data.actions


def test_posing_a_plain_rig(ui):
    yield from stand(ui)
    yield from pose_a_body(ui, "hips", "hand.L", ["forearm.L", "upper_arm.L"], FEET, FEET)


def test_posing_a_rigify_human_in_fk(ui):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = rig()
    # The face takes most of the time to generate, and no part in a drag.
    bpy.ops.object.mode_set(mode="EDIT")
    face = metarig.data.edit_bones["face"]
    for bone in [*face.children_recursive, face]:
        metarig.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(metarig)
    for bone in rig().pose.bones:
        if "IK_FK" in bone:
            bone["IK_FK"] = 1.0
    bpy.ops.object.mode_set(mode="POSE")
    rig().update_tag()
    yield from ui.look((0, 0, 1), 3.5)
    feet, arm = ["foot_fk.L", "foot_fk.R"], ["forearm_fk.L", "upper_arm_fk.L"]
    yield from pose_a_body(ui, "torso", "hand_fk.L", arm, feet, ["DEF-foot.L", "DEF-foot.R"])


def test_constraints_precision_and_typing(ui):
    yield from stand(ui)
    yield from ui.look((0, 0, 0.8), 3.0, turn=0.6, tilt=0.3, perspective=True)
    start, before = handle("hand.L"), posing.read_channels(rig())
    yield from pull(ui, "hand.L", (-0.2, 0, -0.1))
    yield from ui.key("X")
    along = handle("hand.L") - start
    assert along.x < -0.1 and along.yz.length < 1e-4
    yield from ui.key("Y", shift=True)
    assert (handle("hand.L") - start - Vector((-0.2, 0, -0.1))).length < 0.01
    yield from ui.move(ui.project(start))
    assert all(map(np.array_equal, posing.read_channels(rig()), before))
    yield from ui.move(ui.project(start + Vector((-0.3, 0, 0))), shift=True)
    assert abs((handle("hand.L") - start).x + 0.03) < 0.005
    for key in ("X", "MINUS", "PERIOD", "TWO", "RET"):
        yield from ui.key(key)
    assert (handle("hand.L") - start - Vector((-0.2, 0, 0))).length < 1e-4


def test_r_switches_to_rotating(ui):
    yield from stand(ui)
    yield from pin(ui, FEET)
    planted = matrices(FEET)
    yield from pull(ui, "hips", (0, 0, -0.2))
    yield from ui.key("Z")
    centre = ui.project(handle("hips"))
    yield from ui.move(centre + Vector((200, 0)))
    level = rigs.world(rig(), "hips")
    yield from ui.key("R")
    yield from ui.move(centre + Vector((200, 200 * math.tan(math.radians(20)))), steps=2)
    yield from ui.key("LEFTMOUSE")
    tilted = rigs.world(rig(), "hips")
    assert abs(rigs.degrees_between(level, tilted) - 20) < 1
    assert abs(tilted[2, 3] - 0.58) < 0.01, "the move is kept"
    assert tilted[0, 1] < level[0, 1], "the hips turn the way the pointer went"
    assert_held(FEET, planted)


def test_the_tool_picks_a_bone_and_its_gizmo_drags(ui):
    yield from stand(ui)
    yield from ui.open_panel("Pin and Drag")
    yield from ui.press("Drag Tool")
    selection.select_only(rig(), "foot.L")
    yield from ui.press("Pin Selected")
    assert rig().pose.bones["foot.L"].posewright_pin == "BOTH"
    yield from ui.press("Unpin All")

    start = handle("hand.R")
    on_bone = ui.project(start + Vector((-0.06, 0, 0)))
    ui.mark_undo()
    yield from ui.drag(on_bone, on_bone + ui.project((0.2, 0, 0.1)) - ui.project((0, 0, 0)))
    # Adjusting the last operation undoes it, then runs it again with its properties.
    last = bpy.context.window_manager.operators[-1].properties
    again = {"bone": last.bone, "pick": last.pick, "offset": last.offset[:]}
    yield from ui.undo()
    bpy.ops.posewright.drag(**again)
    yield from ui.redraw()
    assert bpy.context.active_pose_bone.name == "hand.R"
    assert (handle("hand.R") - start - Vector((0.2, 0, 0.1))).length < 0.01

    start = handle("hand.R")
    on_arrow = ui.project(start) + Vector((0, 70))
    yield from ui.drag(on_arrow, on_arrow + Vector((40, 30)))
    assert handle("hand.R").z > start.z + 0.03
    assert (handle("hand.R") - start).xy.length < 1e-4


def test_the_overlay_and_the_menu_draw(ui):
    yield from stand(ui)
    api.auto_limits(rig())
    yield from pin(ui, FEET)
    yield from pull(ui, "hand.L", (0.6, 0, 0.5))
    yield from ui.key("RIGHTMOUSE")
    for bone in ("shin.L", "thigh.L"):
        selection.select_only(rig(), bone)
        ui.area.tag_redraw()
        yield from ui.redraw()
    yield from ui.key("D", shift=True, alt=True)
    yield from ui.key("U")
    assert rig().pose.bones["foot.L"].posewright_pin == "NONE", "Unpin All, by its letter"


def our_hotkeys(config):
    items = [(keymap, item) for keymap in config.keymaps for item in keymap.keymap_items]
    return [
        (keymap, item)
        for keymap, item in items
        if "posewright" in f"{item.idname} {getattr(item.properties, 'name', '')}".lower()
    ]


def test_hotkeys_take_none_of_blenders(ui):
    configs = bpy.context.window_manager.keyconfigs
    active_in_pose_mode = ("Pose", "3D View", "3D View Generic", "Object Non-modal", "Frames")
    taken = {
        item.to_string()
        for name in (*active_in_pose_mode, "Screen", "Window")
        for item in configs.default.keymaps[name].keymap_items
    }
    ours = {
        item.to_string() for keymap, item in our_hotkeys(configs.addon) if keymap.name == "Pose"
    }
    assert len(ours) >= 4 and len(taken) > 100
    assert not ours & taken, ours & taken

    ui.area_of("PROPERTIES").type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Posewright"
    bpy.ops.preferences.addon_expand(module=EXTENSION)
    yield from ui.redraw(4)
    ui.area_of("PREFERENCES").type = "PROPERTIES"


def test_turning_the_add_on_off_leaves_nothing_behind(ui):
    import gc

    from bl_ui.space_toolsystem_common import ToolSelectPanelHelper

    from posewright.ui.common.overlays import Overlay

    def traces():
        tools = ToolSelectPanelHelper._tool_class_from_space_type("VIEW_3D")._tools["POSE"]
        handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
        menus = [getattr(bpy.types, name) for name in dir(bpy.types) if "_MT_" in name]
        callbacks = [f for functions in handlers if isinstance(functions, list) for f in functions]
        callbacks += [f for m in menus for f in getattr(getattr(m, "draw", 0), "_draw_funcs", ())]
        owners = (bpy.types.Object, bpy.types.PoseBone, bpy.types.WindowManager, bpy.types.Scene)
        names = [name for owner in owners for name in owner.bl_rna.properties.keys()]  # noqa: SIM118
        addon = bpy.context.window_manager.keyconfigs.addon
        return {
            "callbacks": sorted(f.__name__ for f in callbacks if EXTENSION in f.__module__),
            "hotkeys": sorted(item.to_string() for _, item in our_hotkeys(addon)),
            "keymaps": [keymap.name for keymap in addon.keymaps if "Pin and Drag" in keymap.name],
            "tools": [t.idname for t in tools if getattr(t, "idname", "") == TOOL],
            "overlays": sum(type(o) is Overlay and o.is_shown for o in gc.get_objects()),
            "names": sorted(n for n in [*names, *dir(bpy.types)] if "posewright" in n.lower()),
        }

    yield from stand(ui)
    yield from pin(ui, FEET)
    bpy.ops.wm.tool_set_by_id(name=TOOL)
    yield from ui.redraw()
    enabled = traces()
    assert all(enabled.values()), enabled
    bpy.ops.preferences.addon_disable(module=EXTENSION)
    yield from ui.drag((500, 500), (600, 600))
    assert not any(traces().values()), traces()
    assert bpy.context.workspace.tools.from_space_view3d_mode("POSE").idname != TOOL
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    yield from ui.redraw()
    assert traces() == enabled
    assert rig().pose.bones["foot.L"].posewright_pin == "BOTH"
