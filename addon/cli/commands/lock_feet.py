"""`posewright lock-feet`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Measure, Review, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import FeetReport


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--feet",
        type=names,
        metavar="BONES",
        help="feet, hands, or shins for their knees (default: found by name or shape)",
    )
    parser.add_argument(
        "--floor", type=float, metavar="Z", help="the floor's height (default: estimated)"
    )
    parser.add_argument(
        "--blend",
        type=int,
        metavar="FRAMES",
        help="frames to ease in and out over (default: 1/8 s, more for large corrections)",
    )
    parser.add_argument(
        "--sensitivity",
        type=float,
        metavar="FACTOR",
        help="higher takes faster slides for plants (default: 1)",
    )


def _run(obj: Object, arguments: Namespace) -> FeetReport:
    from ... import api

    return api.lock_feet(
        obj,
        feet=arguments.feet,
        floor=arguments.floor,
        blend=arguments.blend,
        sensitivity=arguments.sensitivity,
        frames=arguments.frames,
    )


def _applies_to(obj: Object, arguments: Namespace) -> bool:
    """Props are passed over. If no armature has feet, the job is run so that it says why."""
    import bpy

    from ...scene.feet.finding import has_feet

    return obj.type == "ARMATURE" and (
        has_feet(obj, arguments.feet)
        or not any(has_feet(other, arguments.feet) for other in bpy.data.objects)
    )


def _review(report: FeetReport) -> Review:
    measures = [
        measure
        for foot in report.feet
        for measure in (
            Measure(foot.name, "slide", "units", foot.slide_before, foot.slide_after),
            Measure(foot.name, "depth", "units", foot.depth_before, foot.depth_after),
        )
    ]
    worst = max(foot.slide_after + foot.depth_after for foot in report.feet)
    return Review(severity=worst / report.leg_length, measures=measures)


COMMAND = Command(
    name="lock-feet",
    help="stop feet from sliding and from sinking into the floor",
    example="posewright lock-feet walk.bvh -o walk_locked.bvh",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    applies_to=_applies_to,
    needs="animated armature",
)
