"""What the blending jobs share in their messages."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...errors import PosewrightError
from ..report import Report, counted

_MOST_NAMES = 12


@dataclass(kw_only=True)
class PoseReport(Report):
    what: str
    bones: list[str]
    keyed: int = 0
    """How many channels auto-keying keyed."""

    def summary(self) -> str:
        return f"{self.what} {counted(len(self.bones), 'bone')}{' and keyed' if self.keyed else ''}"


def named(reason: str, names: Sequence[str]) -> list[str]:
    """A note that gives `reason` and the names it applies to, or no note if there are none."""
    rest = len(names) - _MOST_NAMES
    more = f" and {rest} more" if rest > 0 else ""
    return [f"{reason}: {', '.join(names[:_MOST_NAMES])}{more}"] if names else []


def choice(name: str, value: str, options: Collection[str]) -> str:
    """The option that `value` names, in any case."""
    option = str(value).upper().replace("-", "_")
    if option not in options:
        raise PosewrightError(
            f"There is no {name} '{value}'. Choose from {', '.join(options).lower()}."
        )
    return option


def require_finite(name: str, *values: float) -> None:
    if not all(map(math.isfinite, values)):
        raise PosewrightError(f"The {name} must be a finite number.")
