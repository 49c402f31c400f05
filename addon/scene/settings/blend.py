"""The poses of the pose mixer. Each bone keeps its own part, so renaming it loses nothing."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .overrides import INSERTABLE, OVERRIDABLE

MIX_LISTENERS: list[Callable[[Any], None]] = []
"""Each is called with the object whose mix the user has changed."""

_STORED: dict[str, Any] = {"options": set(), "override": OVERRIDABLE}


def _mix_changed(self: Any, context: Any) -> None:
    for listener in MIX_LISTENERS:
        listener(self.id_data)


class PosewrightMixerPose(bpy.types.PropertyGroup):
    number: IntProperty(description="Ties the pose to its transforms on the bones", **_STORED)
    weight: FloatProperty(
        name="Weight",
        description="How much of this pose is in the mix. Together, weights count for 1 at most",
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        update=_mix_changed,
        **_STORED,
    )
    mirror: BoolProperty(
        name="Mirror",
        description="Use this pose with left and right swapped",
        update=_mix_changed,
        **_STORED,
    )


class PosewrightBlend(bpy.types.PropertyGroup):
    poses: CollectionProperty(type=PosewrightMixerPose, options=set(), override=INSERTABLE)
    active_pose: IntProperty(name="Active Pose", **_STORED)
    last_number: IntProperty(**_STORED)
    preview: StringProperty(description="The pose under the preview, and the preview", **_STORED)
    hold_pins: BoolProperty(
        name="Hold Pins",
        description="Keep pinned bones where they are while tweening and mixing",
        **_STORED,
    )


class PosewrightBoneTransform(bpy.types.PropertyGroup):
    """One bone in one pose. Its name is the number of that pose."""

    transform: FloatVectorProperty(size=10, description="Location, quaternion and scale", **_STORED)
    parts: BoolVectorProperty(size=3, description="Which of the three the pose sets", **_STORED)


class PosewrightBonePoses(bpy.types.PropertyGroup):
    poses: CollectionProperty(type=PosewrightBoneTransform, options=set(), override=INSERTABLE)


CLASSES = (PosewrightMixerPose, PosewrightBlend, PosewrightBoneTransform, PosewrightBonePoses)
BONE_PROPERTIES = {
    "posewright_blend": PointerProperty(type=PosewrightBonePoses, override=OVERRIDABLE)
}
