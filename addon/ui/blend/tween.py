"""Tween from a hotkey, as Blender's Breakdowner works, and from the panel's slider."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from ...errors import PosewrightError
from ...scene import settings
from ..common import reports
from ..common.deferred import api
from ..common.operators import Outcome, ReportingOperator
from ..common.typed import PRECISION, TypedNumber

TOPIC = "tween"
METHODS = (
    ("SLERP", "Slerp", "Take the shortest arc from key to key, at a steady speed"),
    ("SQUAD", "Squad", "Curve smoothly through the neighbouring keys"),
)

_PIXELS_ACROSS = 300
_STEP = 0.1
_CONFIRM = {"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"}
_CANCEL = {"RIGHTMOUSE", "ESC"}
_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


class TweenOptions:
    method: EnumProperty(name="Method", items=METHODS)
    long_way: BoolProperty(name="Long Way", description="Turn the other way round")


def _begin(rig: Any) -> "api.Tween":
    return api.Tween(rig, hold_pins=settings.stored(rig).blend.hold_pins)


class POSEWRIGHT_OT_tween(TweenOptions, ReportingOperator):
    """Pose the selected bones between their previous and next keys, along the true arc"""

    bl_idname = "posewright.tween"
    bl_label = "Tween"
    bl_options = {"REGISTER", "UNDO", "BLOCKING", "GRAB_CURSOR_X"}
    needs = "POSE"

    factor: FloatProperty(
        name="Factor",
        description="0 is the previous key and 1 the next. Beyond them it overshoots",
        default=0.5,
        soft_min=0.0,
        soft_max=1.0,
        subtype="FACTOR",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Any) -> "api.Report":
        session = _begin(context.object)
        session.show(self.factor, self.method, self.long_way)
        return session.confirm()

    def invoke(self, context: Any, event: Any) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        try:
            self._session = _begin(context.object)
            self._dragged, self._x = self.factor, event.mouse_x
            self._typed, self._overshoots = TypedNumber(), False
            self._update(context, event)
        except PosewrightError as error:
            return self.refuse(error)
        context.window.cursor_modal_set("SCROLL_X")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        pressed = event.type if event.value == "PRESS" else None
        if event.type in _NAVIGATION:
            return {"PASS_THROUGH"}
        if pressed in _CANCEL:
            self.cancel(context)
            return {"CANCELLED"}
        try:
            if pressed in _CONFIRM:
                self._leave(context)
                return self.show(context, self._session.confirm())
            if event.type == "MOUSEMOVE":
                self._drag(context, event)
            elif pressed:
                self._press(event)
            elif "CTRL" not in event.type:
                return {"RUNNING_MODAL"}
            self._update(context, event)
        except PosewrightError as error:
            self.cancel(context)
            return self.refuse(error)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._session.cancel()
        self._leave(context)

    def _drag(self, context: Any, event: Any) -> None:
        across = _PIXELS_ACROSS * context.preferences.system.ui_scale
        self._dragged += (event.mouse_x - self._x) / across * (PRECISION if event.shift else 1.0)
        self._x = event.mouse_x

    def _press(self, event: Any) -> None:
        if event.type == "E":
            self._overshoots = not self._overshoots
        elif event.type == "W":
            self.long_way = not self.long_way
        elif event.type == "Q":
            self.method = "SQUAD" if self.method == "SLERP" else "SLERP"
        else:
            self._typed.press(event)

    def _update(self, context: Any, event: Any) -> None:
        if not self._overshoots:
            self._dragged = min(max(self._dragged, 0.0), 1.0)
        if self._typed:
            self.factor = float(self._typed) / 100.0
        else:
            self.factor = round(self._dragged / _STEP) * _STEP if event.ctrl else self._dragged
        self._session.show(self.factor, self.method, self.long_way)
        amount = f"{self._typed}%" if self._typed else f"{self.factor:.1%}"
        way = ", long way" if self.long_way else ""
        context.area.header_text_set(f"Tween: {amount}  ({self.method.lower()}{way})")
        context.workspace.status_text_set(self._hints())

    def _hints(self) -> Any:
        def state(is_on: bool) -> str:
            return "on" if is_on else "off"

        hints = (
            ("MOUSE_LMB", "Confirm"),
            ("MOUSE_RMB", "Cancel"),
            ("MOUSE_MOVE", "Drag, or type a percentage"),
            ("EVENT_SHIFT", "Precision"),
            ("EVENT_CTRL", "  10% Steps"),  # This icon is wider than the room that it gets.
            ("EVENT_E", f"Overshoot ({state(self._overshoots)})"),
            ("EVENT_Q", f"Squad ({state(self.method == 'SQUAD')})"),
            ("EVENT_W", f"Long Way ({state(self.long_way)})"),
        )

        def draw(header: Any, _: Any) -> None:
            for icon, text in hints:
                header.layout.label(text=text, icon=icon)

        return draw

    def _leave(self, context: Any) -> None:
        context.area.header_text_set(None)
        context.workspace.status_text_set(None)
        context.window.cursor_modal_restore()


class POSEWRIGHT_OT_tween_slide(ReportingOperator):
    """Follow the Tween slider until it is let go"""

    # A slider only says that its value changed. This watches the events on their way to it, so
    # that a whole drag keys once, is one undo step, and is taken back by Esc.

    bl_idname = "posewright.tween_slide"
    bl_label = "Tween"
    bl_options = {"UNDO", "INTERNAL"}
    needs = "POSE"

    session: ClassVar[Any] = None

    def invoke(self, context: Any, event: Any) -> Outcome:
        try:
            type(self).session = _begin(context.object)
        except PosewrightError as error:
            # An error would reach the slider as an exception, so the panel shows it instead.
            reports.remember(TOPIC, context.object, error)
            return {"CANCELLED"}
        reports.forget(TOPIC, context.object)
        self._outcome: str | None = None
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        is_other_key = event.value == "PRESS" and not event.type.endswith(("_SHIFT", "_CTRL"))
        if self._outcome is None:
            # The slider has yet to see this event and set its last value, so end on the next.
            if event.type in _CANCEL:
                self._outcome = "CANCELLED"
            elif event.type in {*_CONFIRM, "TAB"} and event.value == "RELEASE":
                self._outcome = "FINISHED"
            if self._outcome or not is_other_key:
                return {"PASS_THROUGH"}
        session = self.session
        self.cancel(context)
        if self._outcome == "CANCELLED":
            session.cancel()
            return {"CANCELLED", "PASS_THROUGH"}
        try:
            return self.show(context, session.confirm()) | {"PASS_THROUGH"}
        except PosewrightError as error:
            return self.refuse(error)

    def cancel(self, context: Any) -> None:
        type(self).session = None
        context.window_manager.event_timer_remove(self._timer)


def slide(options: Any, context: Any) -> None:
    """Called when the panel's slider changes."""
    watcher, operators = POSEWRIGHT_OT_tween_slide, bpy.ops.posewright  # type: ignore[attr-defined]
    if not operators.tween.poll():
        return
    if bpy.app.background:
        operators.tween(factor=options.factor, method=options.method, long_way=options.long_way)
        return
    if watcher.session is None:
        operators.tween_slide("INVOKE_DEFAULT", True)
    if watcher.session is not None:
        watcher.session.show(options.factor, options.method, options.long_way)


CLASSES = (POSEWRIGHT_OT_tween, POSEWRIGHT_OT_tween_slide)
