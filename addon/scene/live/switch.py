"""The handlers of Live. They are there only while some rig has it on.

This module loads when the extension is enabled, so it imports NumPy only on first use.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app import handlers


@dataclass
class _State:
    pauses: int = 0
    problems: dict[int, list[str]] = field(default_factory=dict)


_state = _State()


def switched(obj: Any) -> None:
    """Follow a change of the rig's `live` setting."""
    if obj.posewright.ik.live:
        # A render runs handlers on its own thread, where writing is safe only under this lock.
        for scene in obj.users_scene:
            scene.render.use_lock_interface = True
    else:
        _restore([obj])
    _sync()


def problems(obj: Any) -> list[str]:
    """Why the last live solve did not meet all the goals."""
    return _state.problems.get(obj.session_uid, [])


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Show the animator's own poses meanwhile, so that a job works on those."""
    _pause()
    try:
        yield
    finally:
        _resume()


def register() -> None:
    _set_handlers(_WATCHING, True)
    # The open file cannot be read while an add-on is being enabled.
    bpy.app.timers.register(_sync)


def unregister() -> None:
    if bpy.app.timers.is_registered(_sync):
        bpy.app.timers.unregister(_sync)
    if _is_on():
        _restore(_live_rigs(bpy.data.objects))
    _forget()
    _set_handlers(_WATCHING + _WORKING, False)


def _is_on() -> bool:
    return _after_frame_change in handlers.frame_change_post


def _live_rigs(objects: Iterable[Any]) -> list[Any]:
    return [obj for obj in objects if obj.type == "ARMATURE" and obj.posewright.ik.live]


def _restore(rigs: Iterable[Any]) -> None:
    from . import underlay

    for obj in rigs:
        underlay.restore(obj)


def _forget() -> None:
    if _is_on():
        from . import preview

        preview.forget()
        _state.problems.clear()


def _solve(graph: Any, in_playback: bool = False) -> None:
    from . import solving

    rigs = [
        obj
        for obj in _live_rigs(graph.view_layer.objects)
        if obj.evaluated_get(graph).is_evaluated and obj.data.pose_position == "POSE"
    ]
    # The solve updates the graph, which calls the handlers again.
    _state.pauses += 1
    try:
        _state.problems |= solving.solve(rigs, graph, in_playback)
    finally:
        _state.pauses -= 1


def _acts_in(scene: Any) -> bool:
    from ..scratch import is_scratch

    return not _state.pauses and not is_scratch(scene)


@handlers.persistent
def _sync(*_: Any) -> None:
    rigs = _live_rigs(bpy.data.objects)
    _set_handlers(_WATCHING, True)
    _forget()
    _set_handlers(_WORKING, bool(rigs))
    for obj in rigs:
        obj.update_tag(refresh={"DATA"})


@handlers.persistent
def _after_load(*_: Any) -> None:
    _sync()
    # Blender calls no handler when it first evaluates a file.
    if _is_on() and not _state.pauses:
        _solve(bpy.context.evaluated_depsgraph_get())


@handlers.persistent
def _pause(*_: Any) -> None:
    _state.pauses += 1
    if _is_on():
        _restore(_live_rigs(bpy.data.objects))


@handlers.persistent
def _resume(*_: Any) -> None:
    _state.pauses -= 1
    if _is_on():
        _sync()


@handlers.persistent
def _before_frame_change(scene: Any, *_: Any) -> None:
    if _acts_in(scene):
        _restore(_live_rigs(scene.objects))


@handlers.persistent
def _after_frame_change(scene: Any, graph: Any) -> None:
    screen = bpy.context.screen
    if _acts_in(scene):
        _solve(graph, in_playback=bool(screen and screen.is_animation_playing))


@handlers.persistent
def _after_edit(scene: Any, graph: Any) -> None:
    # Were each view layer to answer, each would keep waking the others.
    in_view = graph.view_layer == bpy.context.view_layer
    moved = any(graph.id_type_updated(kind) for kind in ("OBJECT", "ACTION", "ARMATURE"))
    if in_view and moved and _acts_in(scene):
        _solve(graph)


def _set_handlers(pairs: list[tuple[list[Any], Any]], wanted: bool) -> None:
    for event, handler in pairs:
        if wanted and handler not in event:
            event.append(handler)
        elif not wanted and handler in event:
            event.remove(handler)


_WATCHING: list[tuple[list[Any], Any]] = [
    (handlers.load_post, _after_load),
    (handlers.undo_post, _sync),
    (handlers.redo_post, _sync),
]
_WORKING: list[tuple[list[Any], Any]] = [
    (handlers.frame_change_pre, _before_frame_change),
    (handlers.frame_change_post, _after_frame_change),
    (handlers.depsgraph_update_post, _after_edit),
    # A saved file holds the animator's pose, which is what plays without the add-on.
    (handlers.save_pre, _pause),
    (handlers.save_post, _resume),
    (handlers.save_post_fail, _resume),
]
