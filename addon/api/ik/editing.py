"""Adding, adopting and removing goals."""

import dataclasses
from typing import Any, TypeAlias

import bpy

from ...errors import PosewrightError
from ...scene import actions, channels
from ...scene.goals import adoption, editing, stored
from ...scene.lineage import Lineage
from ...scene.rig import require_armature
from ...scene.sampling import Place
from ...scene.settings.ik import GOAL_KINDS, GOAL_POINTS
from ..arguments import choice
from ..report import Report, counted

Target: TypeAlias = bpy.types.Object | bpy.types.PoseBone | str
"""An object or a pose bone; by name, an object or else a bone of the rig."""


@dataclasses.dataclass(kw_only=True)
class GoalsReport(Report):
    verb: str
    bones: list[str]
    made: list[str] = dataclasses.field(default_factory=list)
    """The names of any empties that were made."""

    def summary(self) -> str:
        if len(self.bones) == 1:
            return f"{self.verb} the goal on '{self.bones[0]}'"
        return f"{self.verb} {counted(len(self.bones), 'goal')}"


def add_goal(
    rig: bpy.types.Object,
    bone: str,
    target: Target | None = None,
    *,
    kind: str = "POSITION",
    point: str = "TAIL",
    pole: Target | None = None,
    chain_length: int = 0,
    influence: float = 1.0,
    softness: float = 0.0,
    move_root: bool = False,
) -> GoalsReport:
    """Give `bone` a goal, in place of any that it has.

    With no `target`, an empty is made where the goal is already met. `kind` is POSITION, POSE
    (position and rotation), ROTATION, AIM or BALANCE; `point` is HEAD or TAIL.
    """
    require_armature(rig)
    actions.require_editable(rig)
    kind = choice("kind", kind, [item[0] for item in GOAL_KINDS])
    point = choice("point", point, [item[0] for item in GOAL_POINTS])
    if not (0 <= influence <= 1 and softness >= 0 and chain_length >= 0):
        raise PosewrightError(
            f"For the goal on '{bone}', give an influence from 0 to 1, and a softness and a "
            "chain length that are not negative."
        )
    owner = channels.pose_bone(rig, bone)
    place, pole_place = _place(rig, target), _place(rig, pole)
    others = [other for other in stored.goal_bones(rig) if other != owner]
    lineage = Lineage(rig, stored.adopted_constraints(others))
    chain = stored.chain_of(lineage, bone, kind, point, chain_length, move_root)
    stored.sources_of(lineage, bone, chain, place, pole_place)
    made = [] if place else [editing.make_target(owner, kind, point)]
    editing.store_goal(
        owner,
        place or Place(made[0]),
        pole_place,
        kind=kind,
        point=point,
        chain_length=chain_length,
        influence=influence,
        softness=softness,
        move_root=move_root,
    )
    return GoalsReport(verb="Added", bones=[bone], made=[empty.name for empty in made])


def add_pole(rig: bpy.types.Object, bone: str) -> GoalsReport:
    """Make a pole for the goal on `bone`, where its knee or elbow already points."""
    [goal], _ = stored.read_goals(rig, [bone])
    actions.require_editable(rig)
    if goal.kind not in stored.PLACING:
        raise PosewrightError(f"The goal on '{bone}' sets no position, so it can have no pole.")
    owner: Any = channels.pose_bone(rig, bone)
    empty = editing.make_pole(rig, goal)
    editing.point_at(owner.posewright_goal.pole, Place(empty))
    owner.posewright_goal.use_pole_angle = False
    return GoalsReport(verb="Made a pole for", bones=[bone], made=[empty.name])


def remove_goal(rig: bpy.types.Object, bone: str) -> GoalsReport:
    """Remove the goal on `bone`. Its target and pole stay in the scene."""
    require_armature(rig)
    owner = channels.pose_bone(rig, bone)
    if owner not in stored.goal_bones(rig):
        raise PosewrightError(f"'{bone}' has no goal. Choose a bone that has one.")
    editing.drop_goal(owner)
    return GoalsReport(verb="Removed", bones=[bone])


def goals_from_constraints(rig: bpy.types.Object) -> GoalsReport:
    """Store a goal for each IK constraint. One that no goal can reproduce is named in the notes."""
    require_armature(rig)
    actions.require_editable(rig)
    found = adoption.ik_constraints(rig)
    if not found and not stored.adopted_constraints(stored.goal_bones(rig)):
        raise PosewrightError(f"'{rig.name}' has no active IK constraint. Add goals instead.")
    report = GoalsReport(verb="Adopted", bones=[])
    reasons = adoption.adopt(rig, found)
    for (bone, constraint), reason in zip(found, reasons, strict=True):
        if reason is None:
            report.bones.append(bone.name)
        else:
            report.notes.append(f"'{constraint.name}' on '{bone.name}' stays active: {reason}.")
    return report


def _place(rig: Any, target: Target | None) -> Place | None:
    if isinstance(target, str):
        if target in bpy.data.objects:
            return Place(bpy.data.objects[target])
        if target in rig.pose.bones:
            return Place(rig, target)
        raise PosewrightError(
            f"There is no object or bone '{target}' to use as a target. Check its name."
        )
    if isinstance(target, bpy.types.PoseBone):
        armature: Any = target.id_data
        return Place(armature, target.name)
    return None if target is None else Place(target)
