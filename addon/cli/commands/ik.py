"""`posewright ik`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Measure, Review

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api.ik.reports import IkReport


def _goal(text: str) -> list[str]:
    bone, equals, target = text.partition("=")
    if not (bone and equals and target):
        raise ArgumentTypeError(f"'{text}' is not of the form BONE=OBJECT")
    return [bone, target]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from-constraints",
        action="store_true",
        help="take goals from the rig's IK constraints, and mute those on the baked frames",
    )
    parser.add_argument(
        "--goal",
        type=_goal,
        action="append",
        default=[],
        metavar="BONE=OBJECT",
        help="put this bone's tail on this object; may be given several times",
    )
    parser.add_argument(
        "--solver",
        metavar="NAME",
        help="newton, bfgs, broyden, dogleg or gauss-newton (default: the rig's own, or newton)",
    )


def _applies_to(obj: Object, arguments: Namespace) -> bool:
    from ...scene import channels, timing
    from ...scene.goals import adoption, stored

    def is_wanted(rig: Object) -> bool:
        if arguments.goal:
            return any(bone.name == arguments.goal[0][0] for bone in channels.pose_bones(rig))
        return bool(
            stored.goal_bones(rig) or (arguments.from_constraints and adoption.ik_constraints(rig))
        )

    # If no armature is wanted, the job itself can best say what each one lacks.
    return obj.type == "ARMATURE" and (
        is_wanted(obj) or not any(map(is_wanted, timing.scene_of(obj).objects))
    )


def _run(obj: Object, arguments: Namespace) -> IkReport:
    from ... import api

    notes = api.goals_from_constraints(obj).notes if arguments.from_constraints else []
    for bone, target in arguments.goal:
        api.add_goal(obj, bone, target)
    try:
        report = api.bake_ik(obj, frames=arguments.frames, solver=arguments.solver)
    except api.PosewrightError as error:
        raise api.PosewrightError(" ".join([*notes, str(error)])) from error
    report.notes[:0] = notes
    return report


def _review(report: IkReport) -> Review:
    return Review(
        severity=sum(goal.miss for goal in report.goals if not goal.met),
        measures=[
            Measure(goal.bone, "miss", "units", goal.miss_before, goal.miss)
            for goal in report.goals
        ],
    )


COMMAND = Command(
    name="ik",
    help="bake IK goals into ordinary FK keys",
    example="posewright ik shot.blend --from-constraints -o baked.blend",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    each_clip=False,
    applies_to=_applies_to,
    needs="armature",
)
