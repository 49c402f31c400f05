"""The `posewright` command."""


def register() -> None:
    """Offer the command as `blender -c posewright`."""


def unregister() -> None:
    """Withdraw the command."""
