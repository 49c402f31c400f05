"""Taking over a rig's IK constraints as goals."""

from typing import Any

import bpy

from .. import actions, channels, constraints, joints
from ..lineage import Lineage
from ..sampling import Place
from . import editing, stored

_HARMLESS = {"LIMIT_SCALE", "LIMIT_LOCATION", "COPY_LOCATION", "COPY_SCALE", "CHILD_OF", "ARMATURE"}


def ik_constraints(obj: bpy.types.Object) -> list[tuple[Any, Any]]:
    """Each IK or Spline IK constraint that can act and is no goal yet, with its bone."""
    changing = constraints.changing_paths(obj)
    adopted = stored.adopted_constraints(stored.goal_bones(obj))
    return [
        (bone, constraint)
        for bone in channels.pose_bones(obj)
        for constraint in bone.constraints
        if constraint.type in {"IK", "SPLINE_IK"}
        and constraints.may_act(constraint, changing)
        and (bone.name, constraint.name) not in adopted
    ]


def adopt(obj: bpy.types.Object, found: list[tuple[Any, Any]]) -> list[str | None]:
    """Store a goal for each of `ik_constraints`. Returns None for each, or why there is none."""
    reasons: list[str | None] = [None] * len(found)
    adopted = stored.adopted_constraints(stored.goal_bones(obj))
    # A constraint that stays is in the way of any other on the same bones, so repeat.
    for _ in found:
        pending = [row for row, reason in enumerate(reasons) if reason is None]
        lineage = Lineage(obj, {*adopted, *((found[r][0].name, found[r][1].name) for r in pending)})
        for row in pending:
            shared = sum(found[other][0] == found[row][0] for other in pending) > 1
            reasons[row] = "the bone has several" if shared else _why_not(*found[row], lineage)
        if not any(reasons[row] for row in pending):
            break
    for (bone, constraint), reason in zip(found, reasons, strict=True):
        if reason is None:
            _store(bone, constraint)
    return reasons


def _store(bone: Any, constraint: Any) -> None:
    kinds = {(True, False): "POSITION", (True, True): "POSE", (False, True): "ROTATION"}
    pole = constraint.pole_target and Place(constraint.pole_target, constraint.pole_subtarget)
    editing.store_goal(
        bone,
        Place(constraint.target, constraint.subtarget),
        pole,
        kind=kinds[constraint.use_location, constraint.use_rotation],
        point="TAIL" if constraint.use_tail else "HEAD",
        chain_length=len(constraints.moved_bones(bone, constraint)),
        use_pole_angle=True,
        pole_angle=constraint.pole_angle,
        constraint=constraint.name,
    )


def _why_not(bone: Any, constraint: Any, lineage: Lineage) -> str | None:
    chain = constraints.moved_bones(bone, constraint)
    switches = {constraint.path_from_id(name) for name in ("mute", "enabled")}
    if constraint.type == "SPLINE_IK":
        return "it follows a curve"
    if bone.posewright_has_goal:
        return "the bone already has a goal"
    if constraint.target is None or not (constraint.use_location or constraint.use_rotation):
        return "it has no target"
    if constraint.subtarget and constraint.target.type != "ARMATURE":
        return "its target is a vertex group"
    if constraint.ik_type != "COPY_POSE":
        return "it keeps a distance"
    if constraint.use_rotation and not constraint.use_tail:
        return "it turns a parent to match its target"
    if not chain:
        return "it has no bone to turn"
    if switches & lineage.changing and not _is_muted_by_a_bake(constraint):
        return "a driver or keys switch it on and off"
    sources = {
        name
        for place in constraints.targets_of(constraint)
        for name in lineage.sources(*place, always=True)
    }
    for member in chain:
        if member.name in sources:
            return f"its target or pole hangs from '{member.name}', a bone of its own chain"
        if obstacle := lineage.obstacle(member.name):
            return f"'{member.name}' cannot be keyed, as {obstacle}"
        if constraint.use_stretch and member.ik_stretch > 0:
            return f"it stretches '{member.name}'"
        for other in lineage.acting.get(member.name, ()):
            if not (other.type in _HARMLESS or joints.is_joint_limit(other)):
                return f"'{other.name}' would turn '{member.name}' away from its keys"
    return None


def _is_muted_by_a_bake(constraint: Any) -> bool:
    clip = actions.active_clip(constraint.id_data)
    curve = clip.find(constraint.path_from_id("mute")) if clip else None
    return curve is not None and all(key.type == "GENERATED" for key in curve.keyframe_points)
