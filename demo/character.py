"""Pip, a fox on two legs: 27 bones, 1.6 m tall, facing -Y, with the floor at Z = 0.

Needs only bpy and NumPy, so it also runs inside Blender itself.
"""

from typing import Any

import bpy

from .skin import add_skin
from .walk import add_walk

Point = tuple[float, float, float]

TAIL = tuple(f"tail.{number}" for number in range(1, 7))

# Each chain: its parent, its bones, and the joints that they run between.
_CHAINS: list[tuple[str | None, tuple[str, ...], list[Point]]] = [
    (
        None,
        ("hips", "spine", "chest", "neck", "head"),
        [(0, 0, 0.78), (0, 0, 0.88), (0, 0, 1.0), (0, 0, 1.17), (0, 0, 1.25), (0, 0, 1.52)],
    ),
    ("hips", TAIL, [(0, 0.08 + 0.11 * joint, 0.8 - 0.025 * joint) for joint in range(7)]),
]
for _side, _x in (("L", 1), ("R", -1)):
    _CHAINS += [
        (
            "chest",
            tuple(f"{part}.{_side}" for part in ("shoulder", "upper_arm", "forearm", "hand")),
            [
                (0.03 * _x, 0, 1.12),
                (0.16 * _x, 0, 1.12),
                (0.39 * _x, 0.01, 1.12),
                (0.6 * _x, 0, 1.12),
                (0.72 * _x, 0, 1.12),
            ],
        ),
        (
            "hips",
            tuple(f"{part}.{_side}" for part in ("thigh", "shin", "foot", "toe")),
            [
                (0.085 * _x, 0, 0.76),
                (0.085 * _x, -0.015, 0.42),
                (0.085 * _x, 0, 0.08),
                (0.085 * _x, -0.12, 0.025),
                (0.085 * _x, -0.19, 0.025),
            ],
        ),
    ]


def build_character(name: str = "Pip", *, skin: bool = True) -> bpy.types.Object:
    """Add the character in a T-pose, with no limits or keys. It is left active, in Object Mode."""
    context: Any = bpy.context
    armature = bpy.data.armatures.new(name)
    armature.display_type = "STICK"
    rig = bpy.data.objects.new(name, armature)
    rig.show_in_front = True
    context.scene.collection.objects.link(rig)
    context.view_layer.objects.active = rig
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    for parent, names, joints in _CHAINS:
        _add_chain(armature, parent, names, joints)
    bpy.ops.object.mode_set(mode="OBJECT")
    if skin:
        add_skin(rig)
    return rig


def walking_character(
    frames: int = 97, *, slide: float = 1.12, skin: bool = True, name: str = "Pip"
) -> bpy.types.Object:
    """Add the character with the action "Walk" on frames 1 to `frames`; see `add_walk`."""
    rig = build_character(name, skin=skin)
    add_walk(rig, frames, slide=slide)
    return rig


def _add_chain(
    armature: Any, parent: str | None, names: tuple[str, ...], joints: list[Point]
) -> None:
    previous = armature.edit_bones[parent] if parent else None
    for index, name in enumerate(names):
        bone = armature.edit_bones.new(name)
        bone.head, bone.tail = joints[index : index + 2]
        bone.parent = previous
        bone.use_connect = index > 0
        bone.align_roll((0, -1, 0) if abs(bone.vector.normalized().z) > 0.7 else (0, 0, 1))
        previous = bone
