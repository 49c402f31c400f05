"""What the blending jobs share in their messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..report import Report, counted, listed


@dataclass(kw_only=True)
class PoseReport(Report):
    what: str
    bones: list[str]
    keyed: int = 0
    """How many channels auto-keying keyed."""

    def summary(self) -> str:
        return f"{self.what} {counted(len(self.bones), 'bone')}{' and keyed' if self.keyed else ''}"


def named(reason: str, names: Sequence[str], most: int = 12) -> list[str]:
    """A note that gives `reason` and the names it applies to, or no note if there are none."""
    return [f"{reason}: {listed(names, most)}"] if names else []
