"""The `posewright` command. Enabling the extension loads this module, so it imports little."""

from collections.abc import Sequence
from typing import Any

_handles: list[Any] = []


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    from .arguments import parse
    from .batch import run_batch

    try:
        arguments = parse(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    return run_batch(arguments)


def register() -> None:
    """Offer the command as `blender -c posewright`."""
    import bpy

    _handles.append(bpy.utils.register_cli_command("posewright", main))


def unregister() -> None:
    """Withdraw the command."""
    import bpy

    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
