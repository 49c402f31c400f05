"""A bone's own range: what Blender's IK limits cannot store, or lose on a library override."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, BoolVectorProperty, FloatVectorProperty, PointerProperty

from .overrides import OVERRIDABLE


def _angles(name: str, description: str, default: float = 0.0) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        subtype="EULER",
        default=(default,) * 3,
        min=-math.pi,
        max=math.pi,
        options=set(),
        override=OVERRIDABLE,
    )


class PosewrightRange(bpy.types.PropertyGroup):
    use: BoolVectorProperty(
        name="Limit",
        description="Limit this axis, in place of Blender's IK limit. Y is the twist",
        subtype="XYZ",
        options=set(),
        override=OVERRIDABLE,
    )
    min: _angles("Minimum", "The least angle from rest. Zero to zero locks the axis", -math.pi)
    max: _angles("Maximum", "The greatest angle from rest. Zero to zero locks the axis", math.pi)
    axes: _angles("Axes", "Turn the limits' axes, for a joint that does not bend about the bone's")
    keep_off_axis: BoolProperty(
        name="Keep Off-Axis Motion",
        description="On a hinge, keep what the pose already has about the locked axes",
        options=set(),
        override=OVERRIDABLE,
    )
    preferred: _angles("Preferred Bend", "Which way this joint bends when its limb is straight")


CLASSES = (PosewrightRange,)
BONE_PROPERTIES = {"posewright_range": PointerProperty(type=PosewrightRange, override=OVERRIDABLE)}
