"""Closing a cycle, so that it ends with the pose and the velocity with which it starts.

Samples run along axis 0, evenly spaced, and the last is the first of the next lap.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..rotation import quaternion
from .easing import EASINGS

MIN_SAMPLES = 5
_ROUNDS = 4  # Corrections do not commute with the motion, so each round leaves a little over.


def close_values(values: Floats, travel: ArrayLike = 0.0) -> Floats:
    """Close locations or scales, which are to end `travel` from where they start."""
    values = values + np.multiply.outer(_ramp(len(values)), values[0] + travel - values[-1])
    return values + np.multiply.outer(_swerve(len(values)), _kink(np.diff(values, axis=0)))


def close_rotations(q: Floats) -> Floats:
    """Close rotations. Whole turns are kept, and so is the first pose."""
    q = _turned(q, _ramp(len(q)), _step(q[-1], q[0]))
    for _ in range(_ROUNDS):
        q = _turned(q, _swerve(len(q)), rotation_kink(q))
    return q


def rotation_kink(q: Floats) -> Floats:
    """The jump in angular velocity across the seam, in radians a sample."""
    ends = q[[0, 1, 2, -3, -2, -1]]
    return _kink(_step(ends[:-1], ends[1:]))


def _kink(steps: Floats) -> Floats:
    """The velocity that leaves the seam less that which arrives, each to second order."""
    return 1.5 * (steps[0] - steps[-1]) - 0.5 * (steps[1] - steps[-2])


def _ramp(count: int) -> Floats:
    return EASINGS["SMOOTH"](np.linspace(0.0, 1.0, count))


def _swerve(count: int) -> Floats:
    """A bump on each side of the seam that moves neither end and takes away a kink of 1."""
    t = np.minimum(np.arange(count) / max((count - 1) / 4, 2.0), 1.0)
    bump = t * (1.0 - t) ** 2
    both = bump + bump[::-1]
    return -both / _kink(np.diff(both))


def _step(start: Floats, end: Floats) -> Floats:
    return quaternion.to_rotvec(quaternion.multiply(quaternion.conjugate(start), end))


def _turned(q: Floats, weights: Floats, rotvec: Floats) -> Floats:
    return quaternion.multiply(q, quaternion.from_rotvec(np.multiply.outer(weights, rotvec)))
