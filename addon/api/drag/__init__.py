"""Pin some bones, drag another, and the body follows."""

from .dragging import Drag, drag_bone, handle_position
from .pins import PinHolder, pin_bones, unpin_bones
from .reports import DragReport, PinReport

__all__ = [
    "Drag",
    "DragReport",
    "PinHolder",
    "PinReport",
    "drag_bone",
    "handle_position",
    "pin_bones",
    "unpin_bones",
]
