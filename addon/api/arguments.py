"""Checks on the arguments that jobs share."""

import math
from collections.abc import Collection

from ..errors import PosewrightError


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
