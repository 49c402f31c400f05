"""What every job returns."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any


@dataclasses.dataclass(kw_only=True)
class Report(ABC):
    """What a job achieved, in degrees and scene units.

    Fields hold plain values, never Blender data, so a report outlives undo and file loads.
    """

    notes: list[str] = dataclasses.field(default_factory=list)
    """What the user should know: things left alone, and why."""

    @abstractmethod
    def summary(self) -> str:
        """The outcome in one line."""

    def details(self) -> list[str]:
        """One line for each goal, bone or foot, worst first."""
        return []

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON-ready values."""
        return {"summary": self.summary(), **dataclasses.asdict(self)}

    def __str__(self) -> str:
        return "\n  ".join([self.summary(), *self.details(), *self.notes])


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 bone`, `2 bones`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """`a, b`, or `a, b and 3 more`."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
