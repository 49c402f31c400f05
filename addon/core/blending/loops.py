"""Closing a cycle, so that it ends with the pose and the velocity with which it starts.

Samples run along axis 0, evenly spaced, and the last is the first of the next lap.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..rotation import quaternion
from .easing import EASINGS

MIN_SAMPLES = 5
_NO_GAP = 0.01  # Of the largest step.
_ROUGHER = 3.0  # Times the usual kink.
_GENTLENESS = 4.0  # A bump's largest acceleration is 4 times its kink over its length.
_TINY = 1e-12
_ROUNDS = 4  # Corrections do not commute with the motion, so each round leaves a little over.


def close_values(values: Floats, travel: ArrayLike = 0.0) -> Floats:
    """Close locations or scales, which are to end `travel` from where they start."""
    gap = values[0] + travel - values[-1]
    values = values + np.multiply.outer(_ramp(len(values)), gap)
    steps = np.diff(values, axis=0)
    if _is_seamless(gap, steps):
        return values
    return values + np.multiply.outer(_swerve(steps), _kink(steps))


def close_rotations(q: Floats) -> Floats:
    """Close rotations. Whole turns are kept, and so is the first pose."""
    gap = _step(q[-1], q[0])
    q = _turned(q, _ramp(len(q)), gap)
    steps = _step(q[:-1], q[1:])
    if _is_seamless(gap, steps):
        return q
    swerve = _swerve(steps)
    for _ in range(_ROUNDS):
        q = _turned(q, swerve, rotation_kink(q))
    return q


def rotation_kink(q: Floats) -> Floats:
    """The jump in angular velocity across the seam, in radians a sample."""
    ends = q[[0, 1, 2, -3, -2, -1]]
    return _kink(_step(ends[:-1], ends[1:]))


def _kink(steps: Floats) -> Floats:
    """The velocity that leaves the seam less that which arrives, each to second order."""
    return 1.5 * (steps[0] - steps[-1]) - 0.5 * (steps[1] - steps[-2])


def _is_seamless(gap: Floats, steps: Floats) -> bool:
    """Whether this is a cycle already, whose seam is about as smooth as its other frames.

    A foot that strikes the ground on the first frame is meant to, and smoothing it bends the gait.
    """
    inside = np.diff(steps, 3, axis=0) / 2.0  # The kink at each of the other samples.
    if not len(inside) or np.abs(gap).max() > _NO_GAP * np.abs(steps).max():
        return False
    return bool(np.linalg.norm(_kink(steps)) <= _ROUGHER * _usual(inside))


def _usual(rows: Floats) -> float:
    """The upper quartile of their sizes."""
    sizes = np.sort(np.linalg.norm(rows.reshape(len(rows), -1), axis=1))
    return float(sizes[3 * len(sizes) // 4])


def _ramp(count: int) -> Floats:
    return EASINGS["SMOOTH"](np.linspace(0.0, 1.0, count))


def _swerve(steps: Floats) -> Floats:
    """A bump on each side of the seam that moves neither end and takes away a kink of 1.

    A longer one is gentler, but strays further. So it is no longer than the motion's own
    acceleration calls for, nor than keeps it small beside the motion.
    """
    steps = steps.reshape(len(steps), -1)
    kink = max(float(np.linalg.norm(_kink(steps))), _TINY)
    acceleration = max(_usual(np.diff(steps, axis=0)), _TINY)
    extent = float(np.linalg.norm(np.ptp(np.cumsum(steps - steps.mean(axis=0), axis=0), axis=0)))
    reach = min(len(steps) / 4.0, _GENTLENESS * kink / acceleration, extent / kink)
    t = np.minimum(np.arange(len(steps) + 1) / max(reach, 2.0), 1.0)
    bump = t * (1.0 - t) ** 2
    both = bump + bump[::-1]
    return -both / _kink(np.diff(both))


def _step(start: Floats, end: Floats) -> Floats:
    return quaternion.to_rotvec(quaternion.multiply(quaternion.conjugate(start), end))


def _turned(q: Floats, weights: Floats, rotvec: Floats) -> Floats:
    return quaternion.multiply(q, quaternion.from_rotvec(np.multiply.outer(weights, rotvec)))
