"""A rig's feet, and the plants of each of its actions."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .overrides import INSERTABLE, OVERRIDABLE
from .references import PosewrightReference

PARTS = (
    ("HEEL", "Heel", "The ankle, wrist or knee stays still"),
    ("TOE", "Toe", "The ball of the foot stays still, and the foot can roll and pivot on it"),
)
_STORED: dict[str, Any] = {"options": set(), "override": OVERRIDABLE}


class PosewrightFoot(bpy.types.PropertyGroup):
    foot: PointerProperty(type=PosewrightReference, override=OVERRIDABLE)


class PosewrightPlant(bpy.types.PropertyGroup):
    foot: PointerProperty(type=PosewrightReference, override=OVERRIDABLE)
    part: EnumProperty(name="Part", items=PARTS, **_STORED)
    first: IntProperty(name="Start", description="The frame on which it lands", **_STORED)
    last: IntProperty(name="End", description="The last frame before it lifts", **_STORED)
    location: FloatVectorProperty(name="Footprint", **_STORED)
    heading: FloatVectorProperty(name="Heading", description="From heel to toe", **_STORED)


class PosewrightPlants(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action, override=OVERRIDABLE)
    plants: CollectionProperty(type=PosewrightPlant, override=INSERTABLE)
    active_index: IntProperty(name="Active Plant", min=0, **_STORED)
    as_found: StringProperty(description="Tells whether the plants were edited", **_STORED)
    floor: FloatProperty(name="Floor Found", subtype="DISTANCE", **_STORED)


class PosewrightFeet(bpy.types.PropertyGroup):
    feet: CollectionProperty(type=PosewrightFoot, override=INSERTABLE)
    active_index: IntProperty(name="Active Foot", min=0, **_STORED)
    find_feet: BoolProperty(
        name="Find Feet",
        description="Find the feet by name or shape. Adding or removing one switches this off",
        default=True,
        **_STORED,
    )
    clips: CollectionProperty(type=PosewrightPlants, override=INSERTABLE)
    use_floor: BoolProperty(
        name="Set Floor", description="Give the floor's height, and do not estimate it", **_STORED
    )
    floor: FloatProperty(
        name="Floor Height", description="The world Z of the floor", subtype="DISTANCE", **_STORED
    )
    sensitivity: FloatProperty(
        name="Sensitivity",
        description="Higher takes faster and longer slides for plants; lower leaves shuffles alone",
        default=1.0,
        min=0.1,
        max=10.0,
        soft_max=3.0,
        **_STORED,
    )
    use_blend: BoolProperty(
        name="Set Blend",
        description="Ease over a fixed number of frames, and not more for larger corrections",
        **_STORED,
    )
    blend: IntProperty(
        name="Blend",
        description="Frames over which a correction eases in before a plant and out after it",
        default=3,
        min=0,
        soft_max=30,
        **_STORED,
    )


def plants_of(obj: Any) -> Any:
    """The stored plants of the active action, or None."""
    action = obj.animation_data.action if obj.animation_data else None
    return next((clip for clip in obj.posewright.feet.clips if clip.action == action), None)


def active_plant(obj: Any) -> Any:
    clip = plants_of(obj)
    return clip.plants[clip.active_index] if clip and clip.active_index < len(clip.plants) else None


def signature(clip: Any) -> str:
    """It changes when a plant is added, trimmed or deleted, but not when a bone is renamed."""
    import zlib

    spans = [(plant.foot.token, plant.part, plant.first, plant.last) for plant in clip.plants]
    return f"{zlib.crc32(repr(spans).encode()):08x}"


def is_edited(clip: Any) -> bool:
    return clip is not None and bool(clip.as_found != signature(clip))


CLASSES = (PosewrightFoot, PosewrightPlant, PosewrightPlants, PosewrightFeet)
