"""One file's work and what came of it. Both are plain values that cross process boundaries."""

import dataclasses
import os
from typing import Any, Literal

from .arguments import Arguments
from .command import Measure
from .plan import Route

Status = Literal["ok", "findings", "error"]

RISK_STEPS = "0123456789abcdefghijk"
"""A risk curve is kept as one of these characters a sample, from none to locked."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Task:
    command: str
    options: dict[str, Any]
    object: str | None
    action: str | None
    bvh_up: str
    named: bool
    input: str
    output: str | None
    """Both paths are absolute, as a worker may be on another machine."""

    @classmethod
    def of(cls, arguments: Arguments, route: Route) -> "Task":
        return cls(
            command=arguments.command,
            options=arguments.options,
            object=arguments.object,
            action=arguments.action,
            bvh_up=arguments.bvh_up,
            named=route.named,
            input=str(route.input.absolute()),
            output=os.path.realpath(route.output) if route.output else None,
        )


@dataclasses.dataclass(frozen=True)
class RiskCurve:
    """A `Risk` made small enough to keep for every bone of thousands of files."""

    subject: str
    first: float
    last: float
    steps: str


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result:
    """What the command did to one clip of one object."""

    object: str
    action: str | None
    findings: bool
    severity: float
    details: list[str]
    report: dict[str, Any]
    measures: list[Measure]
    risks: list[RiskCurve]

    @property
    def subject(self) -> str:
        return (
            self.object if self.action in (None, self.object) else f"{self.object}, {self.action}"
        )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Result":
        measures = [Measure(**measure) for measure in values["measures"]]
        risks = [RiskCurve(**risk) for risk in values["risks"]]
        return dataclasses.replace(cls(**values), measures=measures, risks=risks)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Outcome:
    """What became of one file."""

    error: str | None = None
    results: list[Result] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    """Time spent to `read`, `work` and `write`."""
    resumed: bool = False

    @property
    def status(self) -> Status:
        if self.error is not None:
            return "error"
        return "findings" if any(result.findings for result in self.results) else "ok"

    @property
    def severity(self) -> float:
        return max((result.severity for result in self.results), default=0.0)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Outcome":
        results = [Result.from_dict(one) for one in values["results"]]
        return dataclasses.replace(cls(**values), results=results)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A line of the run's report, with the paths as the user spelt them."""

    input: str
    output: str | None
    outcome: Outcome


def worst_first(entries: list[Entry]) -> list[Entry]:
    rank = {"error": 0, "findings": 1, "ok": 2}
    return sorted(entries, key=lambda entry: (rank[entry.outcome.status], -entry.outcome.severity))
