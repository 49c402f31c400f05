"""What a rig's bones must stay out of, and how thick they are."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)

from .overrides import INSERTABLE, OVERRIDABLE

SHAPES = (
    ("PLANE", "Plane", "Endless, and solid below the object's XY plane", "MESH_PLANE", 0),
    ("SPHERE", "Sphere", "The ball that fills the object's bounds", "MESH_UVSPHERE", 1),
    ("CAPSULE", "Capsule", "A rounded rod along the object's longest side", "MESH_CAPSULE", 2),
    ("BOX", "Box", "The object's bounds", "MESH_CUBE", 3),
    ("MESH", "Mesh", "The faces of a mesh, as uneven ground", "MESH_GRID", 4),
)


def _is_another_object(item: Any, obj: bpy.types.Object) -> bool:
    return bool(obj != item.id_data)


class PosewrightCollider(bpy.types.PropertyGroup):
    object: PointerProperty(
        name="Object", type=bpy.types.Object, poll=_is_another_object, override=OVERRIDABLE
    )
    shape: EnumProperty(name="Shape", items=SHAPES, options=set(), override=OVERRIDABLE)
    enabled: BoolProperty(
        name="Enabled",
        description="Keep bones out of this object",
        default=True,
        options=set(),
        override=OVERRIDABLE,
    )


class PosewrightColliders(bpy.types.PropertyGroup):
    objects: CollectionProperty(type=PosewrightCollider, override=INSERTABLE)
    active_index: IntProperty(name="Active Collider", min=0, options=set(), override=OVERRIDABLE)
    use_floor: BoolProperty(
        name="Floor",
        description="Keep bones above a level floor",
        options=set(),
        override=OVERRIDABLE,
    )
    floor: FloatProperty(
        name="Floor Height",
        description="The world Z of the floor",
        subtype="DISTANCE",
        options=set(),
        override=OVERRIDABLE,
    )
    radius: FloatProperty(
        name="Bone Radius",
        description="How far bones stay from colliders, unless they have a radius of their own",
        min=0.0,
        step=1,
        subtype="DISTANCE",
        options=set(),
        override=OVERRIDABLE,
    )


class PosewrightBoneCollision(bpy.types.PropertyGroup):
    collides: BoolProperty(
        name="Collides",
        description="Keep this bone out of the colliders",
        default=True,
        options=set(),
        override=OVERRIDABLE,
    )
    use_radius: BoolProperty(
        name="Own Radius",
        description="Give this bone a radius of its own",
        options=set(),
        override=OVERRIDABLE,
    )
    radius: FloatProperty(
        name="Radius",
        description="How far this bone stays from colliders",
        min=0.0,
        step=1,
        subtype="DISTANCE",
        options=set(),
        override=OVERRIDABLE,
    )


CLASSES = (PosewrightCollider, PosewrightColliders, PosewrightBoneCollision)
BONE_PROPERTIES = {
    "posewright_collision": PointerProperty(type=PosewrightBoneCollision, override=OVERRIDABLE)
}
