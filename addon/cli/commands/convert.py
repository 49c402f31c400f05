"""`posewright convert`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Measure, Review, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import ConvertReport

_TARGETS = ("best", "QUATERNION", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "AXIS_ANGLE")


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--to",
        type=lambda text: "best" if text.lower() == "best" else text.upper(),
        choices=_TARGETS,
        default="best",
        metavar="MODE",
        help=f"{', '.join(_TARGETS)} (default: best, which only changes bones near lock)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.1,
        metavar="DEG",
        help="how far the motion may change (default: %(default)g)",
    )
    parser.add_argument("--bones", type=names, help="names or globs (default: all animated)")
    parser.add_argument(
        "--bake",
        action="store_true",
        help="key curve modifiers and extrapolation that the new mode cannot repeat",
    )


def _applies_to(obj: Object, arguments: Namespace) -> bool:
    if obj.library is not None:
        return False
    return obj.pose is not None or (arguments.bones is None and obj.animation_data is not None)


def _run(obj: Object, arguments: Namespace) -> ConvertReport:
    from ... import api

    return api.convert_rotations(
        obj,
        arguments.to,
        bones=arguments.bones,
        tolerance=arguments.tolerance,
        frames=arguments.frames,
        bake=arguments.bake,
    )


def _review(report: ConvertReport) -> Review:
    errors = [Measure(one.name, "error", "degrees", None, one.error) for one in report.converted]
    return Review(severity=len(report.left_alone), measures=errors)


COMMAND = Command(
    name="convert",
    help="change rotation modes without changing the motion",
    example="posewright convert walk.bvh --to best -o walk.blend",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    each_clip=False,
    applies_to=_applies_to,
    needs="armature or animated object",
)
