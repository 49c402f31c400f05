"""`posewright check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Review, Risk, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import ScanReport


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--bones", type=names, help="names or globs (default: all)")


def _run(obj: Object, arguments: Namespace) -> ScanReport:
    from ... import api

    return api.scan_rotations(obj, bones=arguments.bones, frames=arguments.frames, nla=False)


def _review(report: ScanReport) -> Review:
    return Review(
        findings=bool(report.findings),
        severity=sum(finding.severity for finding in report.findings),
        risks=[Risk(survey.name, report.frames, survey.risk) for survey in report.rotations],
    )


COMMAND = Command(
    name="check",
    help="find gimbal lock, flips and detours",
    example="posewright check clips/*.bvh --html report.html",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    writes=False,
    applies_to=lambda obj, arguments: arguments.bones is None or obj.pose is not None,
)
