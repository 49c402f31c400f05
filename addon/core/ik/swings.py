"""Swings and their limits.

A swing is the quaternion (w, x, 0, z), and its coordinates are x and z. There Blender's limits
are an ellipse in four quarters, or walls. The axes of a step turn to face the ellipse, so that it
bounds only the first of them. Arrays are (2, swings, B): the batch comes last.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats
from .factors import UNLIMITED, Swing

# At half a turn, swing and twist can no longer be told apart.
_WIDEST = math.sin(math.radians(179.0) / 2.0)
_PERPENDICULAR = np.array([-1.0, 1.0])[:, None, None]


class Swings:
    def __init__(self, swings: Sequence[Swing], scales: Floats) -> None:
        """`scales` (2, swings) is how readily each turns about X and about Z."""
        angles = np.array([(swing.x, swing.z) for swing in swings]).reshape(-1, 2, 2).T[..., None]
        lower, upper = np.clip(np.sin(0.5 * angles.clip(-math.pi, math.pi)), -_WIDEST, _WIDEST)
        limited = np.isfinite(angles[0])
        around_zero = ((lower <= 0.0) & (upper >= 0.0) & (lower < upper)).all(axis=0)
        oval = around_zero & (limited[0] == limited[1])
        self.extent = lower, upper
        self.scales = scales[..., None]
        self._lower = np.where(limited & (~oval | (lower == 0.0)), lower, -np.inf)
        self._upper = np.where(limited & (~oval | (upper == 0.0)), upper, np.inf)
        self._walled = bool(np.isfinite([self._lower, self._upper]).any())
        self._oval = oval.astype(np.float64)
        self._below = self._oval / np.where(oval, np.where(lower < 0.0, -lower, upper), 1.0)
        self._above = self._oval / np.where(oval, np.where(upper > 0.0, upper, -lower), 1.0)
        self._limited = np.array([(s.x, s.z) != (UNLIMITED,) * 2 for s in swings], bool)[:, None]

    def constrain(self, swing: Floats) -> Floats:
        """Clamp to the walls, then towards the centre."""
        if self._walled:
            swing = np.minimum(np.maximum(swing, self._lower), self._upper)
            swing = swing / np.maximum(_length(swing) / _WIDEST, 1.0)
            swing = np.minimum(np.maximum(swing, self._lower), self._upper)
        return swing / np.maximum(_length(swing * self._inverse_radii(swing)), 1.0)

    def gaps(self, swing: Floats) -> Floats:
        """(5, swings, B): about the angle left to the ellipse, the lower and the upper walls."""
        inverse = self._inverse_radii(swing)
        to_ellipse = (1.0 - _length(swing * inverse)) / np.maximum(_length(inverse), 1.0)
        to_ellipse = np.where(self._limited, to_ellipse, 1.0)
        gaps = np.concatenate([to_ellipse[None], swing - self._lower, self._upper - swing])
        return np.minimum(2.0 * gaps, 2.0)

    def touching(self, swing: Floats, tolerance: float) -> Bools:
        """Whether a limit stops each from going further about X, and about Z."""
        at = self.gaps(swing) < tolerance
        normal = np.abs(swing) * self._inverse_radii(swing) ** 2
        return at[1:3] | at[3:] | (at[0] & (normal >= 0.3 * normal.max(axis=0)))

    def directions(self, swing: Floats) -> Floats:
        """(2, 2, swings, B): the change of x and z for a unit step outwards, and one sideways."""
        normal = swing * self._inverse_radii(swing) ** 2 * self.scales
        normal[0] += 1e-100
        normal /= _length(normal)
        directions = np.empty((2, *normal.shape))
        directions[:, 0], directions[:, 1] = normal, normal[::-1] * _PERPENDICULAR
        radial = directions[0] * swing[0] + directions[1] * swing[1]
        directions *= 0.5 / np.sqrt(1.0 + (radial / scalar_part(swing)) ** 2)
        return directions * self.scales[:, None]

    def axes(self, swing: Floats, directions: Floats) -> Floats:
        """(3, 2, swings, B): the turn of each step, in the swung frame."""
        w, (x, z) = scalar_part(swing), directions
        rise = (x * swing[0] + z * swing[1]) / w
        axes = np.empty((3, *x.shape))
        axes[::2] = w * directions + rise * swing[:, None]
        axes[1] = swing[0] * z - swing[1] * x
        return 2.0 * axes

    def bounds(self, swing: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """(2, swings, B): how far each step may go, the ellipse being taken as its tangent."""
        upper = np.full(swing.shape, np.inf)
        lower = -upper
        gauge, slope = self._outwards(swing, directions)
        upper[0] = np.where(gauge > 1e-9, (1.0 - gauge) * gauge / slope, np.inf)
        if self._walled:
            crossing = np.abs(directions) > 1e-6
            speed = np.where(crossing, directions, 1.0)
            ends = (self._lower - swing)[:, None] / speed, (self._upper - swing)[:, None] / speed
            lower = np.where(crossing, np.minimum(*ends), -np.inf).max(axis=0)
            upper = np.minimum(upper, np.where(crossing, np.maximum(*ends), np.inf).min(axis=0))
        return np.minimum(lower, 0.0), np.maximum(upper, 0.0)

    def curvature(self, swing: Floats, directions: Floats, gradient: Floats) -> Floats:
        """(2, 2, swings, B): what the coordinates add to the Hessian of a function of rotations.

        A straight step in x and z is a curved one on the sphere of swings. And where the
        `gradient` (2, swings, B) presses against the ellipse, a step sideways must follow it.
        """
        (a, b), (c, d) = directions
        by_x, by_z = d * gradient[0] - c * gradient[1], a * gradient[1] - b * gradient[0]
        outwards = (swing[0] * by_x + swing[1] * by_z) / (a * d - b * c)
        rise = (directions * swing[:, None]).sum(axis=0) / scalar_part(swing)
        metric = (directions[:, :, None] * directions[:, None]).sum(axis=0) + rise * rise[:, None]
        matrix = outwards * metric
        gauge, slope = self._outwards(swing, directions)
        pressure = np.where(gauge > 1.0 - 1e-9, np.maximum(-gradient[0], 0.0) / slope, 0.0)
        matrix[1, 1] += pressure * _length(directions[:, 1] * self._inverse_radii(swing)) ** 2
        return matrix

    def _inverse_radii(self, swing: Floats) -> Floats:
        return np.where(swing < 0.0, self._below, self._above)

    def _outwards(self, swing: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """A measure that is 1 on the ellipse, and the slope of half its square outwards."""
        inverse = self._inverse_radii(swing)
        scaled = swing * inverse
        slope = scaled * inverse * directions[:, 0]
        return _length(scaled), np.maximum(slope[0] + slope[1], 1e-100)


def scalar_part(swing: Floats) -> Floats:
    return np.sqrt(np.maximum(1.0 - _square(swing), 1e-6))


def split(rotations: Floats) -> tuple[Floats, Floats]:
    """The swing (2, ...) and the twist angle (...) of quaternions (4, ...)."""
    w, x, y, z = rotations
    half = np.arctan2(y, w)
    cosine, sine = np.cos(half), np.sin(half)
    return np.stack([x * cosine + z * sine, z * cosine - x * sine]), 2.0 * half


def _length(pairs: Floats) -> Floats:
    return np.sqrt(_square(pairs))


def _square(pairs: Floats) -> Floats:
    squares = pairs * pairs
    return squares[0] + squares[1]
