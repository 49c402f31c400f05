from __future__ import annotations

import fnmatch
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

from ..command import Command, Measure, Review, names

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api.follow_through_report import FollowThroughReport

_NUMBERS = {
    "floor": ("Z", "the world height of a floor"),
    "stiffness": ("N", "the pull towards the keyed pose, from 0 (limp) to 1 (rigid)"),
    "damping": ("N", "how soon a swing dies away, from 0 to 1"),
    "gravity": ("N", "1 is normal, 0 is weightless"),
    "radius": ("UNITS", "how far the bones stay from the floor and the colliders"),
    "friction": ("N", "the grip on them; at 1 a chain holds on a slope of 45 degrees"),
    "influence": ("N", "how much of the simulation is keyed, from 0 to 1"),
    "pre_roll": ("SECONDS", "time to sink into place before the first frame"),
    "metre": ("UNITS", "the scene units in a metre (default: from the size of the rig)"),
}


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bones", type=names, required=True, help="the chains: names or globs, with commas"
    )
    parser.add_argument("--preset", choices=("tail", "rope", "strap", "antenna"))
    for name, (metavar, text) in _NUMBERS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=float, metavar=metavar, help=text)
    parser.add_argument(
        "--loop",
        action=BooleanOptionalAction,
        help="the last frame repeats the first (default: if the animation is a cycle)",
    )
    parser.add_argument(
        "--quality",
        choices=("fast", "exact", "exact8"),
        help="box friction, or a friction pyramid of 4 or 8 sides",
    )


def _run(obj: Object, arguments: Namespace) -> FollowThroughReport:
    from ...api import follow_through

    keywords = (*_NUMBERS, "frames", "preset", "loop", "quality")
    return follow_through(obj, arguments.bones, **{k: getattr(arguments, k) for k in keywords})


def _review(report: FollowThroughReport) -> Review:
    return Review(
        severity=max(chain.depth / (chain.length or 1.0) for chain in report.chains),
        measures=[
            Measure(chain.bones[0], "depth", "units", chain.depth_before, chain.depth)
            for chain in report.chains
        ],
    )


def _has_the_bones(obj: Object, arguments: Namespace) -> bool:
    bones = obj.pose.bones.keys() if obj.pose else []
    return any(name in bones or fnmatch.filter(bones, name) for name in arguments.bones)


COMMAND = Command(
    name="follow-through",
    help="let tails, ropes and straps swing, sag and drag, and key the result",
    example="posewright follow-through fox.glb --bones 'b_Tail*' --floor 0 -o out.glb",
    run=_run,
    add_arguments=_add_arguments,
    review=_review,
    applies_to=_has_the_bones,
    needs="animated armature with the bones of --bones",
)
