"""What the open file was like, so that it can be written back the same way."""

import dataclasses
from collections.abc import Callable
from typing import Any

from ...errors import PosewrightError
from .temporary import Stance


@dataclasses.dataclass(kw_only=True)
class Origin:
    """Each format's reader returns a subclass that its writer knows."""

    stance: Stance | None = None
    """The pose that the file gives to channels without keys."""
    order: list[str] = dataclasses.field(default_factory=list)
    """The names of the imported clips. Programs that play a file often pick one by its index."""


def run_operator(operator: Callable[..., Any], failure: str, **options: Any) -> None:
    """Call an importer or exporter. If it fails, raise `failure` with Blender's own cause."""
    try:
        finished = "FINISHED" in operator(**options)
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = [line for line in lines if not line.startswith("Location:")][-1]
        if "MemoryError" in cause:
            raise MemoryError(cause) from error
        raise PosewrightError(f"{failure} Blender says: {cause.removeprefix('Error: ')}") from error
    if not finished:
        raise PosewrightError(failure)


def unreadable(name: str, kind: str) -> str:
    return f"'{name}' cannot be read as {kind}: it is truncated, damaged or has the wrong ending."
