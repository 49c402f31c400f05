"""Hotkeys, and the preferences in which they can be changed."""

from typing import Any

import bpy

_KEYMAP = "Pose"
_HOTKEYS: tuple[tuple[str, dict[str, Any], dict[str, Any]], ...] = (
    ("posewright.drag", {"type": "D", "alt": True}, {}),
    ("posewright.pin", {"type": "P"}, {"toggle": True}),
    ("posewright.unpin_all", {"type": "P", "shift": True, "alt": True}, {}),
    ("posewright.tween", {"type": "T", "alt": True}, {}),
    ("wm.call_menu", {"type": "D", "shift": True, "alt": True}, {"name": "POSEWRIGHT_MT_pose"}),
)

_added: list[tuple[Any, Any]] = []


class PosewrightPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__.removesuffix(".ui.drag")

    def draw(self, context: Any) -> None:
        import rna_keymap_ui

        layout: Any = self.layout
        layout.label(text="Hotkeys in Pose Mode")
        # Blender saves changes only if they are made to the user's copy of a keymap.
        config = context.window_manager.keyconfigs.user
        keymap = config.keymaps[_KEYMAP]
        column = layout.column()
        column.context_pointer_set("keymap", keymap)
        for item in filter(_is_ours, keymap.keymap_items):
            rna_keymap_ui.draw_kmi([], config, keymap, item, column, 0)


def _is_ours(item: Any) -> bool:
    name = item.properties.name if item.idname == "wm.call_menu" else item.idname
    return name.lower().startswith("posewright")


def register() -> None:
    config: Any = bpy.context.window_manager.keyconfigs.addon  # type: ignore[union-attr]
    if config is None:
        return
    keymap = config.keymaps.new(name=_KEYMAP)
    for operator, key, properties in _HOTKEYS:
        item = keymap.keymap_items.new(operator, value="PRESS", **key)
        for name, value in properties.items():
            setattr(item.properties, name, value)
        _added.append((keymap, item))


def unregister() -> None:
    for keymap, item in _added:
        keymap.keymap_items.remove(item)
    _added.clear()
