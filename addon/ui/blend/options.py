"""The options that the panels show. Each set is mixed into its operator as well."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..common.options import tolerance_property
from .tween import METHODS, TweenOptions, slide


class InterpolateOptions:
    method: EnumProperty(name="Method", items=METHODS)
    tolerance: tolerance_property("How far the curves may stray from the path")


class CrossfadeOptions:
    first: StringProperty(name="From", description="The action that plays first")
    second: StringProperty(name="To", description="The action that follows it")
    overlap: IntProperty(
        name="Overlap", description="How many frames the fade takes", default=10, min=0
    )
    easing: EnumProperty(
        name="Easing",
        items=(
            ("SMOOTH", "Smooth", "Start and end the fade gently", "IPO_EASE_IN_OUT", 0),
            ("LINEAR", "Linear", "Fade at a steady pace", "IPO_LINEAR", 1),
            ("EASE_IN", "Ease In", "Start the fade gently", "IPO_EASE_IN", 2),
            ("EASE_OUT", "Ease Out", "End the fade gently", "IPO_EASE_OUT", 3),
        ),
    )
    align: EnumProperty(
        name="Line Up",
        description="How the second action is moved to carry on from the first",
        items=(
            ("AUTO", "Auto", "Shift and turn it, unless both actions play on the same spot"),
            ("HEADING", "Heading", "Shift it along the ground, and turn it to face the same way"),
            ("POSITION", "Position", "Shift it along the ground, facing as it did"),
            ("NONE", "None", "Leave it where it is"),
        ),
    )
    root: StringProperty(
        name="Root", description="The bone to line up. Empty finds the one that travels"
    )


class LoopOptions:
    keep_travel: BoolProperty(
        name="Keep Travel",
        description="Let the root go on from lap to lap. Otherwise it returns to its start",
        default=True,
    )


class OffsetOptions:
    turn: FloatVectorProperty(
        name="Turn",
        description="Added to however far the bones are turned from their keys",
        subtype="EULER",
    )
    falloff: EnumProperty(
        name="Falloff",
        description="How the offset fades from the current frame to both ends of the range",
        items=(
            ("SMOOTH", "Smooth", "", "SMOOTHCURVE", 0),
            ("LINEAR", "Linear", "", "LINCURVE", 1),
            ("SHARP", "Sharp", "", "SHARPCURVE", 2),
            ("CONSTANT", "Constant", "The whole offset on every frame", "NOCURVE", 3),
        ),
    )
    space: EnumProperty(
        name="Axes",
        items=(
            ("LOCAL", "Bone", "The turn keeps to the bone's own axes as it moves"),
            ("PARENT", "Parent", "The turn keeps its direction relative to the parent"),
        ),
    )


class PosewrightTweenOptions(TweenOptions, bpy.types.PropertyGroup):
    factor: FloatProperty(
        name="Factor",
        description="Drag to pose the bones between their previous key, 0, and their next, 1",
        default=0.5,
        soft_min=0.0,
        soft_max=1.0,
        subtype="FACTOR",
        update=slide,
    )


class PosewrightInterpolateOptions(InterpolateOptions, bpy.types.PropertyGroup):
    pass


class PosewrightBlendOptions(CrossfadeOptions, LoopOptions, OffsetOptions, bpy.types.PropertyGroup):
    tween: PointerProperty(type=PosewrightTweenOptions)
    interpolate: PointerProperty(type=PosewrightInterpolateOptions)


def fill(button: Any, values: Any, options: type) -> None:
    """Give a button's operator the panel's `values` for one set of `options`."""
    for name in options.__annotations__:
        setattr(button, name, getattr(values, name))


CLASSES = (PosewrightTweenOptions, PosewrightInterpolateOptions, PosewrightBlendOptions)


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.posewright_blend = PointerProperty(type=PosewrightBlendOptions)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.posewright_blend
