"""Posewright: IK and rotation rigging for Blender, on a NumPy core that runs without it."""


def register() -> None:
    """Enable the extension. Blender calls this; `posewright.api` does not need it."""
    from . import cli, ui
    from .scene import settings

    settings.register()
    ui.register()
    cli.register()


def unregister() -> None:
    from . import cli, ui
    from .scene import settings

    cli.unregister()
    ui.unregister()
    settings.unregister()
