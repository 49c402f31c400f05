"""`posewright crossfade`: join two actions into a new one."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..command import Command

if TYPE_CHECKING:
    from bpy.types import Object

    from ...api import CrossfadeReport


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="first",
        required=True,
        metavar="ACTION",
        help="plays first; --frames trims it",
    )
    parser.add_argument("--to", dest="second", required=True, metavar="ACTION", help="follows it")
    parser.add_argument(
        "--overlap",
        type=int,
        metavar="FRAMES",
        help="length of the fade (default: 10, or half the shorter action)",
    )
    parser.add_argument(
        "--easing",
        choices=("smooth", "linear", "ease-in", "ease-out"),
        default="smooth",
        help="pace of the fade (default: smooth)",
    )
    parser.add_argument(
        "--align",
        choices=("auto", "heading", "position", "none"),
        default="auto",
        help="how the second action is moved to carry on from the first (default: auto)",
    )
    parser.add_argument(
        "--root", metavar="BONE", help="the bone to line up (default: the one that travels)"
    )
    parser.add_argument("--name", help="name of the new action")


def _run(obj: Object, arguments: Namespace) -> CrossfadeReport:
    from ... import api

    return api.crossfade(
        obj,
        arguments.first,
        arguments.second,
        overlap=arguments.overlap,
        easing=arguments.easing,
        align=arguments.align,
        root=arguments.root,
        name=arguments.name,
        frames=arguments.frames,
    )


def _applies_to(obj: Object, arguments: Namespace) -> bool:
    from ... import api

    return api.can_crossfade(obj, arguments.first, arguments.second)


COMMAND = Command(
    name="crossfade",
    help="fade one action into another, as a new action",
    example="posewright crossfade fox.glb --from Walk --to Run --overlap 8 -o faded.glb",
    run=_run,
    add_arguments=_add_arguments,
    each_clip=False,
    applies_to=_applies_to,
    needs="object that these actions animate",
)
