"""A mesh as uneven ground: Blender's BVH tree gives the core a plane for each point."""

from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ..core import transforms
from ..core.arrays import Floats, Ints
from ..core.contact import geometry
from ..core.contact.colliders import Terrain
from ..errors import PosewrightError

_UP = (0.0, 0.0, 1.0)
_SQUARE_ON = 0.999
_SINGLE_PRECISION = 1e-5


def of_mesh(other: bpy.types.Object, to_world: Floats, graph: Any = None) -> Terrain:
    """The mesh as it is shaped now, carried by `to_world`: (4, 4), or (frames, 4, 4)."""
    matrices = to_world.reshape(-1, 4, 4)
    if not np.linalg.det(matrices).all():
        raise PosewrightError(
            f"The collider '{other.name}' has a scale of zero. Give it a scale, or another shape."
        )
    # The tree is built at the object's size in the world, so that nearest means the same in both.
    tree = _tree(other, matrices[0, :3, :3], graph or bpy.context.evaluated_depsgraph_get())
    to_tree = np.linalg.inv(matrices)
    to_tree[:, :3] = matrices[0, :3, :3] @ to_tree[:, :3]
    from_tree = np.linalg.inv(to_tree)

    def planes(points: Floats, frames: Ints) -> tuple[Floats, Floats]:
        on_ground, normals = _nearest_planes(tree, transforms.apply(to_tree[frames], points))
        normals = np.einsum("nji,nj->ni", to_tree[frames, :3, :3], normals)
        return transforms.apply(from_tree[frames], on_ground), geometry.length_and_direction(
            normals
        )[1]

    return Terrain(planes, np.arange(len(matrices))) if to_world.ndim == 3 else Terrain(planes)


def _tree(other: bpy.types.Object, linear: Floats, graph: Any) -> Any:
    vertices, triangles = _triangles(other.evaluated_get(graph))
    if not len(triangles):
        raise PosewrightError(
            f"The collider '{other.name}' has no faces. Give it another shape than Mesh."
        )
    vertices = vertices @ linear.T
    a, b, c = vertices[triangles.T]
    facing = np.cross(b - a, c - a)[:, 2]
    is_sheet = abs(facing.sum()) > np.abs(facing).sum() / 2
    # The open side of ground is its top, whichever way its normals were left.
    if facing.sum() < 0 if is_sheet else np.linalg.det(linear) < 0:
        triangles = triangles[:, ::-1]
    return BVHTree.FromPolygons(vertices.tolist(), triangles.tolist(), all_triangles=True)


def _triangles(evaluated: Any) -> tuple[Floats, Ints]:
    mesh = evaluated.to_mesh() if evaluated.type in {"MESH", "CURVE", "SURFACE", "FONT"} else None
    if mesh is None:
        return np.zeros((0, 3)), np.zeros((0, 3), dtype=np.intp)
    try:
        vertices = np.empty(3 * len(mesh.vertices), dtype=np.float32)
        triangles = np.empty(3 * len(mesh.loop_triangles), dtype=np.int32)
        mesh.vertices.foreach_get("co", vertices)
        mesh.loop_triangles.foreach_get("vertices", triangles)
    finally:
        evaluated.to_mesh_clear()
    return vertices.reshape(-1, 3).astype(np.float64), triangles.reshape(-1, 3).astype(np.intp)


def _nearest_planes(tree: Any, points: Floats) -> tuple[Floats, Floats]:
    found = [tree.find_nearest(point) for point in points.tolist()]
    on_ground, normals = (np.array([hit[i][:] for hit in found]).reshape(-1, 3) for i in (0, 1))
    distances, away = geometry.length_and_direction(points - on_ground)
    facing = geometry.dot(away, normals)
    measurable = distances > _SINGLE_PRECISION * np.abs(points).max(axis=1, initial=0.0)
    # Nearest an edge or a corner, one face's normal says neither the way out nor which side.
    for row in np.flatnonzero(measurable & (np.abs(facing) < _SQUARE_ON)):
        _, overhead, _, _ = tree.ray_cast(points[row], _UP)
        is_under = overhead is not None and overhead.z > 0
        normals[row] = -away[row] if is_under else away[row]
    return on_ground, normals
