"""`posewright interpolate`: rebuild in-betweens by slerp or squad."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Measure, Review, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import InterpolateReport


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=("slerp", "squad"),
        default="slerp",
        help="slerp takes the shortest arc between keys; squad flows through them (default: slerp)",
    )
    parser.add_argument(
        "--bones", type=names, help="names or globs (default: every keyed rotation)"
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.1,
        metavar="DEG",
        help="how far the curves may stray from the path (default: 0.1)",
    )
    parser.add_argument(
        "--clear", action="store_true", help="remove the in-betweens of an earlier run"
    )


def _run(obj: Object, arguments: Namespace) -> InterpolateReport:
    from ... import api

    if arguments.clear:
        return api.clear_inbetweens(obj, frames=arguments.frames, bones=arguments.bones)
    return api.interpolate_rotations(
        obj,
        arguments.method,
        frames=arguments.frames,
        bones=arguments.bones,
        tolerance=arguments.tolerance,
    )


def _review(report: InterpolateReport) -> Review:
    return Review(
        severity=max(report.errors.values(), default=0.0),
        measures=[
            Measure(bone, "error", "degrees", None, error) for bone, error in report.errors.items()
        ],
    )


COMMAND = Command(
    name="interpolate",
    help="rebuild the rotations between keys by slerp or squad",
    example="posewright interpolate walk.blend --method squad -o smooth.blend",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    applies_to=lambda obj, arguments: arguments.bones is None or obj.type == "ARMATURE",
)
