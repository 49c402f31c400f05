"""`posewright repair`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Review, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import RepairReport


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--bones", type=names, help="names or globs (default: all)")


def _run(obj: Object, arguments: Namespace) -> RepairReport:
    from ... import api

    return api.repair_flips(obj, bones=arguments.bones, frames=arguments.frames)


COMMAND = Command(
    name="repair",
    help="remove Euler flips and quaternion sign flips",
    example="posewright repair walk.blend -o repaired.blend",
    run=_run,
    add_arguments=_add_arguments,
    review=lambda report: Review(severity=len(report.ambiguous)),
    applies_to=lambda obj, arguments: arguments.bones is None or obj.pose is not None,
)
