"""What a job declares in order to become a command."""

from __future__ import annotations

import dataclasses
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from bpy.types import Object

    from ..api.report import Report


@dataclasses.dataclass(frozen=True)
class Measure:
    """One figure of a goal, bone or foot, such as its miss or its slide."""

    subject: str
    quantity: str
    unit: Literal["degrees", "units", ""]
    before: float | None
    after: float | None


@dataclasses.dataclass(frozen=True)
class Risk:
    """A bone's gimbal risk, from 0 to 1 (locked), at evenly spaced times."""

    subject: str
    frames: tuple[float, float]
    values: Sequence[float]


@dataclasses.dataclass(frozen=True)
class Review:
    """What a batch run needs to know of a report, whatever the job."""

    findings: bool = False
    """Whether the run should end with exit status 1."""
    severity: float = 0.0
    """How much is still wrong, for listing the worst files first. 0 is nothing."""
    measures: Sequence[Measure] = ()
    risks: Sequence[Risk] = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Command:
    """A command's module must import without Blender, so `run` imports `api` itself."""

    name: str
    help: str
    example: str
    """A whole command line, starting with `posewright`."""
    run: Callable[[Object, Namespace], Report]
    """One `api` call. The namespace has `frames` and the command's own arguments."""
    add_arguments: Callable[[ArgumentParser], object] = lambda parser: None
    review: Callable[[Any], Review] = lambda report: Review()
    writes: bool = True
    each_clip: bool = True
    """Without `--action`, run on each of an object's clips in turn, rather than once."""
    applies_to: Callable[[Object, Namespace], bool] = lambda obj, arguments: True
    """Without `--object`, whether to run on this object. Asked with the clip assigned."""
    needs: str = "animation"
    """What `applies_to` looks for. It completes "The file has no ..."."""


def names(text: str) -> list[str]:
    """The argument type of a comma-separated list of names or globs."""
    return [name.strip() for name in text.split(",") if name.strip()]
