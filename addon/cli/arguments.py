"""The command line's grammar."""

import argparse
import dataclasses
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..scene.files.paths import ENDINGS
from .command import Command
from .commands import commands

_EXIT_STATUS = "exit status: 0 done, 1 check found something, 2 an error, 130 interrupted"
_DEFAULT_TIMEOUT = 7200.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Arguments:
    """A parsed command line."""

    command: str
    files: list[str]
    output: str | None = None
    format: str | None = None
    in_place: bool = False
    object: str | None
    action: str | None
    bvh_up: str
    json: Path | None
    html: Path | None
    jobs: int | None
    timeout: float
    memory: float | None
    resume: bool
    scheduler: str | None
    options: dict[str, Any]
    """`frames` and the command's own arguments."""


def parse(argv: Sequence[str] | None) -> Arguments:
    """Parse `argv`. Like `argparse`, print the help or the mistake and raise `SystemExit`."""
    options = vars(_parser().parse_args(_join_frames(sys.argv[1:] if argv is None else argv)))
    shared = {field.name for field in dataclasses.fields(Arguments)} & options.keys()
    return Arguments(**{name: options.pop(name) for name in shared}, options=options)


def _join_frames(argv: Sequence[str]) -> list[str]:
    """argparse would take the range in `--frames -5-20` for an option."""
    joined: list[str] = []
    for word in argv:
        if joined[-1:] == ["--frames"]:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _parser() -> argparse.ArgumentParser:
    examples = "\n".join(f"  {command.example}" for command in commands().values())
    parser = argparse.ArgumentParser(
        prog="posewright",
        description="Fix and pose rotation animation in " + ", ".join(ENDINGS) + " files.",
        epilog=f"examples:\n{examples}\n\n{_EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in commands().values():
        own = choices.add_parser(
            command.name,
            help=command.help,
            description=command.help,
            epilog=f"example:\n  {command.example}\n\n{_EXIT_STATUS}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        own.add_argument("files", nargs="+", metavar="FILE", help="files, folders or globs")
        command.add_arguments(own)
        if command.writes:
            _add_output(own)
        _add_selection(own, command)
        _add_reports(own)
        _add_running(own)
    return parser


def _add_output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    where = group.add_mutually_exclusive_group(required=True)
    where.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="for one input, a file whose ending picks the format; for several, a folder",
    )
    where.add_argument("--in-place", action="store_true", help="overwrite the inputs")
    group.add_argument(
        "--format",
        choices=[ending[1:] for ending in ENDINGS],
        help="the format of files written to a folder (default: each input's own)",
    )


def _add_selection(parser: argparse.ArgumentParser, command: Command) -> None:
    group = parser.add_argument_group("what to work on")
    clips = "every clip" if command.each_clip else "the active one"
    group.add_argument("--object", metavar="NAME", help="one object (default: all that apply)")
    group.add_argument("--action", metavar="NAME", help=f"one clip or action (default: {clips})")
    group.add_argument(
        "--frames", type=_frames, metavar="A-B", help="first and last frame (default: all)"
    )
    group.add_argument(
        "--bvh-up",
        type=str.upper,
        choices=("Y", "Z"),
        default="Y",
        help="the axis that is up in BVH inputs (default: Y)",
    )


def _add_reports(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    group.add_argument("--json", type=Path, metavar="PATH", help="write the results as JSON")
    group.add_argument("--html", type=Path, metavar="PATH", help="write the results as one page")


def _add_running(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many files")
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "-j",
        "--jobs",
        type=_count,
        metavar="N",
        help="files at a time (default: as many as cores and memory allow)",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    group.add_argument(
        "--timeout",
        type=_positive,
        default=_DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="give up on a file after this long (default: %(default)g)",
    )
    group.add_argument(
        "--memory",
        type=_positive,
        metavar="GB",
        help="give up on a file that needs more (default: three quarters of the machine's)",
    )
    group.add_argument("--resume", action="store_true", help="skip files that are already done")


def _frames(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(-?\d+)\s*-\s*(-?\d+)\s*", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError(f"'{text}' is not FIRST-LAST, such as 1-120")
    return int(match[1]), int(match[2])


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < 1e9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number between 0 and 1e9")
    return number
