"""Pin and drag: the tool, its overlay and panel, and the add-on's menu and hotkeys."""

from . import menus, modal, overlay, pins, preferences, tool

CLASSES: tuple[type, ...] = (
    modal.POSEWRIGHT_OT_drag,
    pins.POSEWRIGHT_OT_pin,
    pins.POSEWRIGHT_OT_unpin_all,
    pins.POSEWRIGHT_PT_drag,
    pins.POSEWRIGHT_PT_drag_options,
    tool.POSEWRIGHT_GGT_drag,
    menus.POSEWRIGHT_MT_pose,
    preferences.PosewrightPreferences,
)

_MODULES = (overlay, tool, menus, preferences)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
