"""The pose mixer's operators and its list of poses."""

from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty

from ...errors import PosewrightError
from ...scene import settings
from ...scene.settings.blend import MIX_LISTENERS
from ..common.deferred import api
from ..common.fields import ItemList
from ..common.operators import Outcome, ReportingOperator

_ASSET_MENU: Any = bpy.types.ASSETBROWSER_MT_context_menu


class POSEWRIGHT_OT_capture_pose(ReportingOperator):
    """Add the present pose of all bones to the mixer. It is saved in the file"""

    bl_idname = "posewright.capture_pose"
    bl_label = "Capture Pose"

    name: StringProperty(name="Name", default="Pose", options={"SKIP_SAVE"})

    def run(self, context: Any) -> "api.Report":
        return api.capture_pose(context.object, self.name)


class POSEWRIGHT_OT_pose_from_action(ReportingOperator):
    """Add one frame of an action to the mixer"""

    bl_idname = "posewright.pose_from_action"
    bl_label = "Pose from Action"

    action: StringProperty(name="Action")
    frame: FloatProperty(name="Frame", default=1.0, step=100, precision=0)

    def invoke(self, context: Any, event: Any) -> Outcome:
        animation = context.object.animation_data
        if not self.action and animation and animation.action:
            self.action = animation.action.name
        self.frame = context.scene.frame_current
        return set(context.window_manager.invoke_props_dialog(self))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop_search(self, "action", bpy.data, "actions")
        layout.prop(self, "frame")

    def run(self, context: Any) -> "api.Report":
        return api.capture_pose(context.object, action=self.action, frame=self.frame)


class POSEWRIGHT_OT_pose_from_asset(ReportingOperator):
    """Add the pose asset that is active in the asset shelf or the Asset Browser to the mixer"""

    bl_idname = "posewright.pose_from_asset"
    bl_label = "Add to Pose Mixer"

    def run(self, context: Any) -> "api.Report":
        asset = _active_asset(context)
        if asset is None:
            raise PosewrightError(
                "No pose asset is active. Click one in the asset shelf or the Asset Browser first."
            )
        if asset.local_id is not None:
            return api.capture_pose(context.object, action=asset.local_id)
        return api.capture_pose(context.object, action=asset.name, library=asset.full_library_path)


def _active_asset(context: Any) -> Any:
    """The pose asset under the pointer, or else the active one of any open browser or shelf."""
    assets = [getattr(context, "asset", None)]
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if region.type == "ASSET_SHELF" or (area.ui_type, region.type) == ("ASSETS", "WINDOW"):
                with context.temp_override(area=area, region=region):
                    assets.append(getattr(context, "asset", None))
    return next((asset for asset in assets if asset and asset.id_type == "ACTION"), None)


class POSEWRIGHT_OT_remove_pose(ReportingOperator):
    """Remove the highlighted pose from the mixer"""

    bl_idname = "posewright.remove_pose"
    bl_label = "Remove Pose"

    def run(self, context: Any) -> None:
        mixer = settings.stored(context.object).blend
        if not 0 <= mixer.active_pose < len(mixer.poses):
            raise PosewrightError("No pose is highlighted. Click one in the list.")
        api.remove_pose(context.object, mixer.active_pose)


class POSEWRIGHT_OT_apply_mix(ReportingOperator):
    """Keep the mixed pose, key it if auto-keying is on, and put the weights back to zero"""

    bl_idname = "posewright.apply_mix"
    bl_label = "Apply Mix"

    def run(self, context: Any) -> "api.Report":
        return api.apply_mix(context.object)


class POSEWRIGHT_OT_reset_mix(ReportingOperator):
    """Put the weights back to zero, and the pose back as it was"""

    bl_idname = "posewright.reset_mix"
    bl_label = "Reset Mix"

    def run(self, context: Any) -> None:
        api.reset_mix(context.object)


class POSEWRIGHT_UL_poses(ItemList):
    add_operator = "posewright.capture_pose"
    remove_operator = "posewright.remove_pose"

    def draw_row(self, layout: Any, item: Any) -> None:
        split = layout.split(factor=0.45, align=True)
        split.prop(item, "name", text="", emboss=False)
        row = split.row(align=True)
        row.prop(item, "weight", text="")
        row.prop(item, "mirror", text="", icon="MOD_MIRROR")


class POSEWRIGHT_MT_add_pose(bpy.types.Menu):
    bl_label = "Add Pose"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("posewright.pose_from_action", text="From Action...", icon="ACTION")
        layout.operator(
            "posewright.pose_from_asset", text="From Active Asset", icon="ASSET_MANAGER"
        )


def _preview(rig: Any) -> None:
    api.preview_mix(rig)


def _draw_in_asset_menu(menu: Any, context: Any) -> None:
    asset = getattr(context, "asset", None)
    if asset and asset.id_type == "ACTION" and POSEWRIGHT_OT_pose_from_asset.poll(context):
        menu.layout.separator()
        menu.layout.operator("posewright.pose_from_asset")


CLASSES = (
    POSEWRIGHT_OT_capture_pose,
    POSEWRIGHT_OT_pose_from_action,
    POSEWRIGHT_OT_pose_from_asset,
    POSEWRIGHT_OT_remove_pose,
    POSEWRIGHT_OT_apply_mix,
    POSEWRIGHT_OT_reset_mix,
    POSEWRIGHT_UL_poses,
    POSEWRIGHT_MT_add_pose,
)


def register() -> None:
    MIX_LISTENERS.append(_preview)
    _ASSET_MENU.append(_draw_in_asset_menu)


def unregister() -> None:
    _ASSET_MENU.remove(_draw_in_asset_menu)
    MIX_LISTENERS.remove(_preview)
