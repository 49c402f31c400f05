"""What a chain is made of, in terms that hold for any length and any number of bones."""

import math
from dataclasses import dataclass

from ...arrays import Floats, finite_array

SIDES = (0, 4, 8)

_HERTZ_AT_HALF_STIFFNESS = 2.0
_STIFFEST = 0.999
_MOST_FRICTION = 10.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Material:
    stiffness: float = 0.0
    """The pull towards the keyed pose, from 0 (limp) to 1 (rigid). At 0.5 it rings at 2 Hz."""
    damping: float = 0.0
    """From 0 to 1, where a swing dies without overshooting."""
    gravity: Floats | tuple[float, float, float] = (0.0, 0.0, -9.81)
    """In the world's units a second squared."""
    friction: float = 0.5
    """Coulomb's coefficient."""
    sides: int = 0
    """Of the friction pyramid, solved by Lemke; 0 for box friction, solved by Gauss-Seidel."""

    def __post_init__(self) -> None:
        for name, most in (("stiffness", 1.0), ("damping", 1.0), ("friction", _MOST_FRICTION)):
            if not 0.0 <= getattr(self, name) <= most:
                raise ValueError(f"{name} must be from 0 to {most:g}, not {getattr(self, name)}")
        if self.sides not in SIDES:
            raise ValueError(f"sides must be one of {SIDES}, not {self.sides}")
        object.__setattr__(self, "gravity", finite_array("gravity", self.gravity, (3,)))

    @property
    def frequency(self) -> float:
        """Of the slowest bending of a weightless chain, in radians a second."""
        stiffness = min(self.stiffness, _STIFFEST)
        return math.tau * _HERTZ_AT_HALF_STIFFNESS * stiffness / (1 - stiffness)
