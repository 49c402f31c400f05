"""The last report of each job on each object, for its panel to show."""

from typing import Any

import bpy

_last: dict[tuple[str, int], Any] = {}
_STALE_AFTER = (bpy.app.handlers.load_post, bpy.app.handlers.undo_post, bpy.app.handlers.redo_post)


def remember(topic: str, obj: bpy.types.Object, report: Any) -> None:
    _last[topic, obj.session_uid] = report


def last(topic: str, obj: bpy.types.Object | None) -> Any:
    """None if there is none, or if undo or loading a file has outdated it."""
    return obj and _last.get((topic, obj.session_uid))


def forget(topic: str, obj: bpy.types.Object) -> None:
    _last.pop((topic, obj.session_uid), None)


@bpy.app.handlers.persistent
def _forget_all(*_: Any) -> None:
    _last.clear()


def register() -> None:
    for handlers in _STALE_AFTER:
        handlers.append(_forget_all)


def unregister() -> None:
    for handlers in _STALE_AFTER:
        handlers.remove(_forget_all)
    _last.clear()
