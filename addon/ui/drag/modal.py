"""The drag itself."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty, StringProperty
from mathutils import Euler, Quaternion, Vector

from ...errors import PosewrightError
from ..common.deferred import api
from ..common.operators import Outcome, ReportingOperator
from . import overlay
from .gesture import Gesture

if TYPE_CHECKING:
    from ...api import Report

_CHAIN_KEYS = {"WHEELUPMOUSE": 1, "PAGE_UP": 1, "WHEELDOWNMOUSE": -1, "PAGE_DOWN": -1}
_CONFIRM_KEYS = {"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"}
_HINTS = (
    ("Confirm", ["MOUSE_LMB"]),
    ("Cancel", ["MOUSE_RMB"]),
    ("Axis", ["EVENT_X", "EVENT_Y", "EVENT_Z"]),
    ("Plane, Precision", ["EVENT_SHIFT"]),
    ("  Snap", ["EVENT_CTRL"]),
    ("Chain Length", ["MOUSE_MMB"]),
    ("Move", ["EVENT_G"]),
    ("Rotate", ["EVENT_R"]),
)
_TRANSIENT = {"HIDDEN", "SKIP_SAVE"}


class POSEWRIGHT_OT_drag(ReportingOperator):
    """Drag the active bone. Its chain follows inside its limits, and pinned bones stay"""

    bl_idname = "posewright.drag"
    bl_label = "Drag Bone"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    needs = "BONE"
    topic = "drag"

    offset: FloatVectorProperty(name="Move", subtype="TRANSLATION", options={"SKIP_SAVE"})
    rotation: FloatVectorProperty(name="Rotate", subtype="EULER", options={"SKIP_SAVE"})
    chain: IntProperty(
        name="Chain Length",
        description="How many joints follow. 0 is the limb, or the whole body if there are pins",
        min=0,
        options={"SKIP_SAVE"},
    )
    bone: StringProperty(name="Bone", description="By default the active one", options=_TRANSIENT)
    turning: BoolProperty(name="Start by Rotating", options=_TRANSIENT)
    axis: EnumProperty(
        name="Axis",
        items=[(name, name.title(), "") for name in ("FREE", "X", "Y", "Z")],
        options=_TRANSIENT,
    )
    release_confirm: BoolProperty(name="Confirm on Release", options=_TRANSIENT)
    pick: BoolProperty(name="Select the Bone Under the Pointer", options=_TRANSIENT)

    @classmethod
    def poll(cls, context: Any) -> bool:
        # The tool picks its own bone, so none need be selected yet.
        cls.poll_message_set("Switch to Pose Mode")
        return context.mode == "POSE"

    def run(self, context: Any) -> "Report":
        from ...scene import selection

        if self.pick and self.bone:
            # Adjusting the last operation first undoes it, and the tool's click with it.
            selection.select_only(context.object, self.bone)
        axis, angle = Euler(self.rotation).to_quaternion().to_axis_angle()
        return api.drag_bone(
            context.object,
            self.bone or _active_bone(context).name,
            offset=self.offset,
            turn=(axis * math.degrees(angle))[:],
            chain=self.chain or None,
        )

    def invoke(self, context: Any, event: Any) -> Outcome:
        if context.region_data is None:
            return self.refuse(PosewrightError("Start the drag with the pointer in a 3D Viewport."))
        pressed = event.mouse_prev_press_x, event.mouse_prev_press_y
        if self.pick:
            region = context.region
            bpy.ops.view3d.select(location=(pressed[0] - region.x, pressed[1] - region.y))
        try:
            self.bone = self.bone or _active_bone(context).name
            self._drag = api.Drag(context.object, self.bone, chain=self.chain or None)
        except PosewrightError as error:
            return self.refuse(error)
        self._button = event.type if self.release_confirm else None
        self._moved, self._turned = Vector(), Quaternion()
        self._begin(context, event, self.turning)
        if self.axis != "FREE":
            self._gesture.axis = "XYZ".index(self.axis)
        if self.pick:
            self._gesture.start_from(*pressed)
        context.workspace.status_text_set(_draw_hints)
        context.window_manager.modal_handler_add(self)
        self._show(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        try:
            return self._respond(context, event)
        except PosewrightError as error:
            self.cancel(context)
            return self.refuse(error)
        except BaseException:
            self.cancel(context)
            raise

    def cancel(self, context: Any) -> None:
        self._clear(context)
        self._drag.cancel()

    def _respond(self, context: Any, event: Any) -> Outcome:
        pressed = event.type if event.value == "PRESS" else None
        if pressed in _CONFIRM_KEYS or (event.type == self._button and event.value == "RELEASE"):
            return self._confirm(context)
        if pressed in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if pressed == ("G" if self._gesture.turning else "R"):
            self._accumulate()
            self._drag.settle()
            self._begin(context, event, not self._gesture.turning)
        elif pressed in _CHAIN_KEYS:
            self.chain = self._drag.chain = max(1, self._drag.chain + _CHAIN_KEYS[pressed])
        elif not self._gesture.handle(event):
            return {"RUNNING_MODAL"}
        self._pose()
        self._show(context)
        return {"RUNNING_MODAL"}

    def _pose(self) -> None:
        if self._gesture.turning:
            self._drag.turn(self._gesture.turn()[:])
        else:
            self._drag.move(self._gesture.offset()[:])

    def _begin(self, context: Any, event: Any, turning: bool) -> None:
        context.view_layer.update()
        bone = context.object.pose.bones[self.bone]
        placed = bone.id_data.matrix_world @ bone.matrix
        handle = Vector(api.handle_position(bone.id_data, bone.name).tolist())
        centre = placed.translation if turning else handle
        self._gesture = Gesture(context, event, centre, placed.to_3x3(), turning)

    def _accumulate(self) -> None:
        if self._gesture.turning:
            self._turned = Quaternion(self._gesture.turn() * math.radians(1)) @ self._turned
        else:
            self._moved += self._gesture.offset()

    def _confirm(self, context: Any) -> Outcome:
        if self.pick:
            self._pose()  # A flick ends before any further move of the pointer.
        self._accumulate()
        self.offset, self.rotation = self._moved, self._turned.to_euler()
        report = self._drag.finish()
        self._clear(context)
        return self.show(context, report)

    def _show(self, context: Any) -> None:
        drag = self._drag
        chain = "whole body" if drag.is_whole_body else f"{drag.chain} of {drag.longest_chain}"
        text = self._gesture.describe()
        context.area.header_text_set(text if self._gesture.turning else f"{text}    Chain: {chain}")
        overlay.follow(drag, self._gesture)
        context.area.tag_redraw()

    def _clear(self, context: Any) -> None:
        overlay.release()
        context.workspace.status_text_set(None)
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()


def _active_bone(context: Any) -> Any:
    selected = context.selected_pose_bones_from_active_object
    if not selected:
        raise PosewrightError("No bone is selected. Click the bone to drag.")
    return context.active_pose_bone if context.active_pose_bone in selected else selected[0]


def _draw_hints(header: Any, context: Any) -> None:
    for text, icons in _HINTS:
        row = header.layout.row(align=True)
        for icon in icons:
            row.label(text=text if icon == icons[-1] else "", icon=icon)
