"""The goals stored on a rig, checked and with their chains worked out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy

from ...errors import PosewrightError
from .. import channels, constraints, settings
from ..lineage import Lineage
from ..rig import require_armature
from ..sampling import Place

PLACING = {"POSITION", "POSE"}
"""The kinds of goal that put a point of the bone on the target."""
TURNING = {"POSE", "ROTATION"}


@dataclass(frozen=True)
class Goal:
    bone: str
    kind: str
    along: float
    """0 for the head, 1 for the tail."""
    target: Place
    pole: Place | None
    chain: tuple[str, ...]
    """The bones that may turn, tip first."""
    move_root: bool
    softness: float
    influences: tuple[str, ...]
    """The data paths of the numbers, perhaps animated, whose product is the influence."""
    pole_angle: str | None
    """Its data path, if there is one."""
    sources: frozenset[str]
    """The rig's bones that move the target or the pole."""


def goal_bones(obj: bpy.types.Object) -> list[Any]:
    """The pose bones that have a goal."""
    settings.stored(obj)
    bones: list[Any] = channels.pose_bones(obj)
    return [bone for bone in bones if bone.posewright_has_goal]


def adopted_constraints(bones: Iterable[Any]) -> constraints.Ignored:
    """The IK constraints that these bones' goals stand for."""
    return {(bone.name, found.name) for bone in bones if (found := _adopted(bone))}


def read_goals(
    obj: bpy.types.Object, bones: Iterable[str] | None = None
) -> tuple[list[Goal], Lineage]:
    """The goals on `bones`, or else all, and the hierarchy without the constraints they replace."""
    require_armature(obj)
    owners = goal_bones(obj)
    if bones is not None:
        owners = [bone for bone in channels.choose_bones(obj, bones) if bone in owners]
    if not owners:
        where = f"'{obj.name}'" if bones is None else f"The chosen bones of '{obj.name}'"
        raise PosewrightError(
            f"{where} {'has' if bones is None else 'have'} no goals. "
            "Add a goal to a bone (--goal), or take them from IK constraints (--from-constraints)."
        )
    lineage = Lineage(obj, adopted_constraints(owners))
    return [read_goal(bone, lineage) for bone in owners], lineage


def read_goal(bone: Any, lineage: Lineage) -> Goal:
    stored, constraint = bone.posewright_goal, _adopted(bone)
    target = place_of(stored.target, bone, "target")
    if target is None:
        raise PosewrightError(
            f"The goal on '{bone.name}' has no target. Give it one, or remove the goal."
        )
    pole = place_of(stored.pole, bone, "pole") if stored.kind in PLACING else None
    chain = chain_of(
        lineage, bone.name, stored.kind, stored.point, stored.chain_length, stored.move_root
    )
    influences, pole_angle = [bone.path_from_id("posewright_influence")], None
    if pole and stored.use_pole_angle:
        pole_angle = f"{bone.path_from_id()}.posewright_goal.pole_angle"
    if constraint:
        influences.append(constraint.path_from_id("influence"))
        if pole_angle and constraint.path_from_id("pole_angle") in lineage.changing:
            pole_angle = constraint.path_from_id("pole_angle")
    return Goal(
        bone=bone.name,
        kind=stored.kind,
        along=float(stored.point == "TAIL"),
        target=target,
        pole=pole,
        chain=chain,
        move_root=stored.move_root or stored.kind == "BALANCE",
        softness=stored.softness,
        influences=tuple(influences),
        pole_angle=pole_angle,
        sources=sources_of(lineage, bone.name, chain, target, pole),
    )


def chain_of(
    lineage: Lineage, bone: str, kind: str, point: str, length: int, move_root: bool
) -> tuple[str, ...]:
    """The bones that a goal on `bone` may turn, tip first."""
    controls = lineage.controls(bone)
    if obstacle := lineage.obstacle(bone):
        example = f", such as '{controls[0]}'" if controls else ""
        raise PosewrightError(
            f"A goal cannot turn '{bone}': {obstacle}. Put the goal on a control{example}."
        )
    at_head = kind in PLACING and point == "HEAD"
    automatic = len(lineage.limb(bone)) if kind in PLACING else 1
    chain = controls[: length + at_head if length else max(automatic, 1 + at_head)]
    # Turning a bone does not move its own head.
    if at_head and kind not in TURNING and not (move_root and len(chain) == 1):
        chain = chain[1:]
    if not chain:
        raise PosewrightError(
            f"No bone above '{bone}' can move its head. Use its tail, or let it move."
        )
    return tuple(chain)


def sources_of(
    lineage: Lineage, bone: str, chain: tuple[str, ...], target: Place | None, pole: Place | None
) -> frozenset[str]:
    """The bones outside a goal's chain that move its target or pole. It may not hang inside."""
    sources: set[str] = set()
    for role, place in (("target", target), ("pole", pole)):
        if place is None:
            continue
        sources |= lineage.sources(*place)
        if own := [name for name in chain if name in lineage.sources(*place, always=True)]:
            raise PosewrightError(
                f"The {role} '{place}' of '{bone}' hangs from '{own[0]}', a bone of its own chain, "
                "and would move away as it is reached for. Unparent it, or shorten the chain."
            )
    return frozenset(sources - set(chain))


def place_of(reference: Any, bone: Any, role: str) -> Place | None:
    """What a stored reference points to, or None if it is empty."""
    obj, name = reference.object, reference.bone
    if obj is None:
        return None
    if obj.is_missing or not (obj.users_collection or obj.library):
        raise PosewrightError(
            f"The {role} '{obj.name}' of '{bone.name}' was deleted, or its library is missing. "
            f"Choose another {role}."
        )
    if name and obj.type == "ARMATURE" and name not in obj.data.bones:
        raise PosewrightError(
            f"The {role} of '{bone.name}' is the bone '{name}', which '{obj.name}' does not have. "
            f"Choose another {role}."
        )
    return Place(obj, name if obj.type == "ARMATURE" else "")


def _adopted(bone: Any) -> Any:
    name = bone.posewright_goal.constraint
    found = [constraint for constraint in bone.constraints if constraint.type == "IK"]
    # A lone constraint under another name has been renamed.
    named = [c for c in found if c.name == name or len(found) == 1]
    return named[0] if name and named else None
