"""The character's mesh: rounded tubes, each weighted to the bones that run through it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

SIDES = 16
COLOURS = {
    "Fur": (0.9, 0.3, 0.06, 1.0),
    "Cream": (0.95, 0.88, 0.74, 1.0),
    "Dark": (0.05, 0.035, 0.035, 1.0),
    "Shirt": (0.04, 0.36, 0.42, 1.0),
    "Trousers": (0.09, 0.12, 0.22, 1.0),
}


@dataclass
class Tube:
    bones: Sequence[str]
    sections: Sequence[tuple[float, float, float, float, str]]
    """Centre x, y, z, radius, and the colour from here on."""
    squash: tuple[float, float, float] = (1, 1, 1)
    """Scales the thickness along the world's axes."""


def add_skin(rig: Any) -> bpy.types.Object:
    """Add the mesh as a child of `rig`, deformed by it."""
    vertices: list[np.ndarray] = []
    faces: list[tuple[int, ...]] = []
    materials: list[int] = []
    weights: list[tuple[str, range, float]] = []
    for tube in (*_trunk(), *_side("L", 1), *_side("R", -1)):
        for index, (centre, ring, colour) in enumerate(_rings(tube)):
            first = len(vertices)
            vertices.extend(ring)
            for bone, weight in zip(tube.bones, _weights(rig, tube.bones, centre), strict=True):
                weights.append((bone, range(first, first + SIDES), weight))
            if index:
                edges = [(first + side, first + (side + 1) % SIDES) for side in range(SIDES)]
                faces += [(a - SIDES, b - SIDES, b, a) for a, b in edges]
                materials += [list(COLOURS).index(colour)] * SIDES

    mesh = bpy.data.meshes.new(f"{rig.name} Skin")
    mesh.from_pydata(np.array(vertices).tolist(), [], faces)
    mesh.shade_smooth()
    for name, rgba in COLOURS.items():
        mesh.materials.append(_material(name, rgba))
    mesh.polygons.foreach_set("material_index", materials)

    skin: Any = bpy.data.objects.new(mesh.name, mesh)
    rig.users_collection[0].objects.link(skin)
    skin.parent = rig
    groups = {bone.name: skin.vertex_groups.new(name=bone.name) for bone in rig.data.bones}
    for bone, indices, weight in weights:
        if weight > 0:
            groups[bone].add(indices, weight, "REPLACE")
    modifier = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object = rig
    modifier.use_deform_preserve_volume = True
    return skin


def _trunk() -> Iterator[Tube]:
    yield Tube(
        ["hips", "spine", "chest"],
        [
            (0, 0, 0.79, 0.152, "Trousers"),
            (0, 0, 0.84, 0.145, "Shirt"),
            (0, 0, 0.93, 0.128, "Shirt"),
            (0, 0, 1.05, 0.15, "Shirt"),
            (0, 0, 1.09, 0.15, "Shirt"),
        ],
        squash=(1, 0.75, 0.7),
    )
    yield Tube(["chest", "neck", "head"], [(0, 0, 1.14, 0.06, "Cream"), (0, 0, 1.3, 0.05, "Cream")])
    yield Tube(["head"], [(0, 0, 1.37, 0.15, "Fur"), (0, 0, 1.38, 0.15, "Fur")], (1.1, 1, 0.92))
    yield Tube(["head"], [(0, -0.08, 1.32, 0.08, "Cream"), (0, -0.2, 1.32, 0.036, "Cream")])
    yield _ball("head", (0, -0.228, 1.335), 0.021, "Dark")
    radii = (0.025, 0.045, 0.07, 0.085, 0.085, 0.06, 0.012)
    yield Tube(
        [f"tail.{number}" for number in range(1, 7)],
        [
            (0, 0.08 + 0.11 * joint, 0.8 - 0.025 * joint, radius, "Fur" if joint < 5 else "Cream")
            for joint, radius in enumerate(radii)
        ],
    )


def _side(side: str, x: int) -> Iterator[Tube]:
    yield Tube(
        [f"{part}.{side}" for part in ("shoulder", "upper_arm", "forearm", "hand")],
        [
            (0.09 * x, 0, 1.115, 0.058, "Shirt"),
            (0.17 * x, 0, 1.12, 0.055, "Shirt"),
            (0.3 * x, 0.006, 1.12, 0.046, "Fur"),
            (0.39 * x, 0.01, 1.12, 0.037, "Fur"),
            (0.47 * x, 0.006, 1.12, 0.04, "Fur"),
            (0.59 * x, 0, 1.12, 0.029, "Cream"),
            (0.65 * x, 0, 1.12, 0.044, "Cream"),
            (0.685 * x, 0, 1.12, 0.04, "Cream"),
        ],
    )
    yield _ball(f"hand.{side}", (0.64 * x, -0.045, 1.12), 0.019, "Cream")
    yield Tube(
        [f"thigh.{side}", f"shin.{side}"],
        [
            (0.078 * x, 0, 0.76, 0.078, "Trousers"),
            (0.085 * x, -0.005, 0.62, 0.071, "Trousers"),
            (0.085 * x, -0.015, 0.42, 0.054, "Trousers"),
            (0.085 * x, -0.008, 0.29, 0.053, "Fur"),
            (0.085 * x, 0, 0.13, 0.034, "Fur"),
            (0.085 * x, 0, 0.08, 0.034, "Fur"),
        ],
    )
    yield Tube(
        [f"foot.{side}", f"toe.{side}"],
        [
            (0.085 * x, 0.005, 0.05, 0.05, "Cream"),
            (0.085 * x, -0.06, 0.045, 0.045, "Cream"),
            (0.085 * x, -0.16, 0.036, 0.036, "Cream"),
        ],
        squash=(1.25, 1, 1),
    )
    yield Tube(
        ["head"],
        [
            (0.085 * x, 0, 1.46, 0.06, "Fur"),
            (0.108 * x, 0, 1.53, 0.048, "Fur"),
            (0.122 * x, 0, 1.57, 0.03, "Dark"),
            (0.135 * x, 0, 1.61, 0.006, "Dark"),
        ],
        squash=(1, 0.5, 1),
    )
    yield Tube(
        ["head"], [(0.05 * x, -0.05, 1.32, 0.075, "Cream"), (0.175 * x, -0.01, 1.3, 0.012, "Cream")]
    )
    yield _ball("head", (0.062 * x, -0.126, 1.405), 0.021, "Dark")
    yield _ball("head", (0.068 * x, -0.143, 1.413), 0.006, "Cream")


def _ball(bone: str, centre: tuple[float, float, float], radius: float, colour: str) -> Tube:
    x, y, z = centre
    return Tube([bone], [(x, y, z, radius, colour), (x, y, z + radius / 10, radius, colour)])


def _rings(tube: Tube) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """Each ring's centre, its vertices and the colour before it, with a dome at both ends."""
    sections = np.array([section[:4] for section in tube.sections])
    colours = [section[4] for section in tube.sections]
    along = sections[-1, :3] - sections[0, :3]
    along /= np.linalg.norm(along)
    across = np.cross(along, np.eye(3)[np.argmin(np.abs(along))])
    across /= np.linalg.norm(across)
    turn = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    circle = np.cos(turn) * across + np.sin(turn) * np.cross(along, across)

    dome = np.linspace(0, np.pi / 2, 6)
    stations = [(sections[0], -angle, colours[0]) for angle in dome[::-1]]
    for start, end, colour in zip(sections, sections[1:], colours, strict=False):
        stations += [(start + (end - start) * step / 4, 0.0, colour) for step in range(1, 5)]
    stations += [(sections[-1], angle, colours[-1]) for angle in dome[1:]]
    for section, angle, colour in stations:
        offsets = section[3] * (np.cos(angle) * circle + np.sin(angle) * along)
        yield section[:3], section[:3] + offsets * tube.squash, colour


def _weights(rig: Any, bones: Sequence[str], point: np.ndarray) -> np.ndarray:
    """Hand the point over from each bone to the next across 10 cm around their joint."""
    passed = [1.0]
    for name in bones[1:]:
        bone = rig.data.bones[name]
        beyond = (point - bone.head_local) @ np.array(bone.matrix_local)[:3, 1]
        passed.append(min(passed[-1], float(np.clip(0.5 + beyond / 0.1, 0, 1))))
    return -np.diff([*passed, 0.0])


def _material(name: str, rgba: tuple[float, ...]) -> bpy.types.Material:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color = rgba
    material.roughness = 0.8
    if material.node_tree:
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = rgba
    return material
