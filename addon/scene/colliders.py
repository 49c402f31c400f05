"""A rig's collider objects as the core's shapes, and its bones as capsules."""

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.contact.colliders import Box, Capsule, Collider, Plane, Sphere
from ..core.contact.separation import Contacts
from ..core.steps import Steps
from ..errors import PosewrightError
from . import channels, sampling, settings, terrain

_CORNERS_OF_A_PLANE = 4
_CORNERS_OF_A_BOX = 8
_MADE_UP_TAIL = 10.0  # times the distance to the next joint


def collider_objects(obj: bpy.types.Object) -> list[bpy.types.Object]:
    return [item.object for item in _enabled(obj)]


def stored_floor(obj: bpy.types.Object) -> float | None:
    stored = settings.stored(obj).colliders
    return stored.floor if stored.use_floor else None


def sample_colliders(
    obj: bpy.types.Object, frames: Floats, floor: float | None = None
) -> Steps[tuple[Collider, ...]]:
    """The rig's colliders in the world, a row a frame. `floor` replaces its stored floor."""
    places = [sampling.Place(other) for other in collider_objects(obj)]
    matrices = yield from sampling.sample_places(places, frames)
    still = [track[0] if (track == track[0]).all() else track for track in matrices]
    return _colliders(obj, still, floor, None)


def current_colliders(
    obj: bpy.types.Object, floor: float | None = None, graph: Any = None
) -> tuple[Collider, ...]:
    """The colliders as they stand, unkeyed changes included. A handler passes its `graph`."""
    others = collider_objects(obj)
    graph = graph or (bpy.context.evaluated_depsgraph_get() if others else None)
    matrices = [sampling.world_matrix(sampling.Place(o.evaluated_get(graph))) for o in others]
    return _colliders(obj, matrices, floor, graph)


def contacts(
    obj: bpy.types.Object,
    colliders: Sequence[Collider],
    joints: Sequence[str],
    lengths: Floats,
    moving: Collection[str] | None = None,
) -> Contacts | None:
    """A capsule along each bone that collides, for a skeleton of these `joints`; None if none.

    `lengths` (joints,) are in the world. Only bones in `moving` count, if it is given.
    """
    bones = {
        index: channels.pose_bone(obj, name)
        for index, name in enumerate(joints if colliders else ())
        if moving is None or name in moving
    }
    radii = {i: radius for i, bone in bones.items() if (radius := bone_radius(bone)) is not None}
    if not radii:
        return None
    reaches = [lengths[index] * _solid_share(bones[index].bone) for index in radii]
    return Contacts(
        np.array(list(radii)),
        np.zeros((len(radii), 3)),
        np.outer(reaches, (0, 1, 0)),
        np.array(list(radii.values())),
        tuple(colliders),
    )


def bone_radius(bone: Any) -> float | None:
    """In scene units; None for a bone that passes through colliders."""
    default: float = settings.stored(bone.id_data).colliders.radius
    own = bone.posewright_collision
    if not own.collides:
        return None
    return float(own.radius) if own.use_radius else default


def guess_shape(other: Any) -> str:
    if other.type == "EMPTY":
        return {"CUBE": "BOX", "SPHERE": "SPHERE"}.get(other.empty_display_type, "PLANE")
    if other.type != "MESH":
        return "BOX"
    center, half_size = _bounds(other)
    vertices = other.data.vertices
    if other.modifiers or len(vertices) > _CORNERS_OF_A_BOX:
        return "MESH"
    if not np.allclose(np.abs([np.subtract(v.co, center) for v in vertices]), half_size):
        return "MESH"
    return "PLANE" if len(vertices) == _CORNERS_OF_A_PLANE and not half_size[2] else "BOX"


def _enabled(obj: bpy.types.Object) -> list[Any]:
    # A deleted object lingers, in no collection, for as long as this list points to it.
    items = settings.stored(obj).colliders.objects
    return [item for item in items if item.enabled and item.object and item.object.users_collection]


def _colliders(
    obj: bpy.types.Object, matrices: Sequence[Floats], floor: float | None, graph: Any
) -> tuple[Collider, ...]:
    floor = stored_floor(obj) if floor is None else floor
    if floor is not None and not np.isfinite(floor):
        raise PosewrightError(f"The floor height is {floor}. Give a number.")
    found: list[Collider] = [] if floor is None else [Plane.floor(floor)]
    for item, to_world in zip(_enabled(obj), matrices, strict=True):
        if not np.isfinite(to_world).all():
            raise PosewrightError(
                f"The collider '{item.object.name}' has a transform that is not a number. "
                "Fix that key or value."
            )
        is_mesh = item.shape == "MESH"
        found.append(
            terrain.of_mesh(item.object, to_world, graph) if is_mesh else _shape(item, to_world)
        )
    return tuple(found)


def _shape(item: Any, to_world: Floats) -> Collider:
    center, half_size = _bounds(item.object)
    linear = to_world[..., :3, :3]
    scales = np.linalg.norm(linear, axis=-2)
    left, _, right = np.linalg.svd(linear / np.where(scales > 0, scales, 1.0)[..., None, :])
    axes = left @ right
    if item.shape == "PLANE":
        return Plane(to_world[..., :3, 3], axes[..., 2])
    center, half_size = linear @ center + to_world[..., :3, 3], half_size * scales
    if item.shape == "BOX":
        return Box(center, axes, half_size)
    if item.shape == "SPHERE":
        return Sphere(center, half_size.max(axis=-1))
    longest = 2 - int(half_size.reshape(-1, 3)[0, ::-1].argmax())
    radius = np.delete(half_size, longest, axis=-1).max(axis=-1)
    reach = axes[..., longest] * np.maximum(half_size[..., longest] - radius, 0.0)[..., None]
    return Capsule(center - reach, center + reach, radius)


def _bounds(other: Any) -> tuple[Floats, Floats]:
    """The centre and half size of an object in its own space."""
    if other.type == "EMPTY":
        return np.zeros(3), np.full(3, other.empty_display_size)
    corners = np.array([corner[:] for corner in other.bound_box])
    return corners.mean(axis=0), np.ptp(corners, axis=0) / 2


def _solid_share(bone: Any) -> float:
    """The part of a bone's length that is real. Importers make up tails far beyond the body."""
    spans = [(child.head_local - bone.head_local).length for child in bone.children]
    if not spans and bone.parent and not bone.use_connect:
        spans = [(bone.head_local - bone.parent.head_local).length]
    span = max(spans, default=0.0)
    return float(span / bone.length) if 0 < span * _MADE_UP_TAIL < bone.length else 1.0
