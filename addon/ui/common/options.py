"""The frame range and the choice to overwrite, which every job that writes keys shares."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty


class BakeOptions:
    """Mixed into an operator, it adds the options; `bake_button` fills them from the panel."""

    range: EnumProperty(
        name="Frames",
        items=(
            ("ALL", "Whole Animation", "Every frame from the first key to the last"),
            ("SCENE", "Playback Range", "The scene's frame range, or its preview range if on"),
            ("CUSTOM", "Custom", "From the start frame to the end frame given here"),
        ),
    )
    frame_start: IntProperty(name="Start", description="First frame to change", default=1)
    frame_end: IntProperty(name="End", description="Last frame to change", default=250)
    overwrite: BoolProperty(
        name="Overwrite Action",
        description="Write into the current action. Otherwise it is kept, and a copy is changed",
    )

    def draw(self: Any, context: Any) -> None:
        """Adjust Last Operation, with a start and an end only when they count."""
        self.layout.use_property_split = True
        unused = () if self.range == "CUSTOM" else ("frame_start", "frame_end")
        for option in self.properties.bl_rna.properties:
            if not option.is_hidden and option.identifier not in unused:
                self.layout.prop(self, option.identifier)

    def frames(self, context: Any) -> tuple[int, int] | None:
        scene = context.scene
        if self.range == "CUSTOM":
            return self.frame_start, self.frame_end
        if self.range == "ALL":
            return None
        if scene.use_preview_range:
            return scene.frame_preview_start, scene.frame_preview_end
        return scene.frame_start, scene.frame_end


class PosewrightBakeOptions(BakeOptions, bpy.types.PropertyGroup):
    pass


def tolerance_property(meaning: str) -> Any:
    """The angle within which a job that fits keys must stay."""
    return FloatProperty(
        name="Tolerance",
        description=f"{meaning}. Less takes more keys",
        subtype="ANGLE",
        default=math.radians(0.1),
        min=math.radians(0.002),
        soft_max=math.radians(5.0),
        step=1,
        precision=2,
    )


def draw_bake_options(layout: Any, context: Any, *, overwrite: bool = True) -> None:
    options = context.window_manager.posewright_bake
    column = layout.column(align=True)
    column.use_property_split = False
    column.prop(options, "range", text="")
    if options.range == "CUSTOM":
        row = column.row(align=True)
        row.prop(options, "frame_start")
        row.prop(options, "frame_end")
    if overwrite:
        column.separator()
        column.prop(options, "overwrite")


def bake_button(layout: Any, context: Any, operator: str, **look: Any) -> Any:
    """A button for an operator with `BakeOptions`, set as `draw_bake_options` shows them."""
    button = layout.operator(operator, **look)
    for name in BakeOptions.__annotations__:
        setattr(button, name, getattr(context.window_manager.posewright_bake, name))
    return button


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.posewright_bake = PointerProperty(type=PosewrightBakeOptions)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.posewright_bake
