"""A joint's range of swing and twist, measured from rest in axes of its own."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..rotation import quaternion

_MARGIN = np.radians(5.0)
_WIDE = np.sin(np.radians(120.0) / 2)
_STILL = np.radians(0.5)
"""A clip that turns less than this about a locked axis leaves it locked."""


@dataclass(frozen=True, eq=False)
class JointRange:
    """X bends, Y twists and Z swings sideways. Together X and Z make an ellipse in quarters."""

    axes: Floats
    """Those three axes in the bone's own space, as the columns of a matrix."""
    bounds: Floats
    """(3, 2): the least and the greatest angle about each."""

    def angles(self, turns: Floats) -> Floats:
        """The bone's rotations (..., 4) as angles about the three axes."""
        in_axes = np.concatenate([turns[..., :1], turns[..., 1:] @ self.axes], axis=-1)
        swing, twist = quaternion.swing_twist(in_axes)
        angles = 2 * np.arcsin(np.clip(swing[..., 1:], -1, 1))
        angles[..., 1] = quaternion.to_rotvec(twist)[..., 1]
        return angles

    def widened(self, turns: Floats) -> "JointRange":
        """The range, opened just enough to hold these rotations (frames, 4)."""
        angles = self.angles(turns)
        bounds = self.bounds.copy()
        for axis, (lower, upper) in enumerate(self.bounds):
            least, most = angles[:, axis].min(), angles[:, axis].max()
            # Room to spare past a straight knee would let it bend backwards.
            margin = _STILL if self.bounds[2, 0] == self.bounds[2, 1] else _MARGIN
            slack = _STILL if lower == upper else 0.0
            if least < lower - slack or most > upper + slack:
                bounds[axis] = min(lower, least - margin), max(upper, most + margin)
        bounds = np.clip(bounds, -np.pi, np.pi)
        if bounds[2, 0] < bounds[2, 1]:
            bounds[::2] = _ellipse_around(angles[:, ::2], bounds[::2])
        return JointRange(self.axes, bounds)

    def mirrored(self, reflection: Floats) -> "JointRange":
        """The range of the twin bone. `reflection` takes this bone's space to the twin's."""
        axes = reflection @ self.axes * (-1, 1, 1)
        return JointRange(axes, np.stack([self.bounds[0], *-self.bounds[1:, ::-1]]))


def limb_axes(along: Floats, bend_axis: Floats) -> Floats:
    """Axes with X on `bend_axis`, and Y as near to `along` as that allows."""
    x = unit(bend_axis)
    y = unit(across(along, x))
    return np.stack([x, y, np.cross(x, y)], axis=-1)


def unit(vectors: Floats) -> Floats:
    """Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def across(vectors: Floats, direction: Floats) -> Floats:
    """What is left of `vectors` without their part along a unit `direction`."""
    return vectors - (vectors @ direction)[..., None] * direction


def _ellipse_around(swings: Floats, bounds: Floats) -> Floats:
    """Grow each quarter of the ellipse until it holds its swings, given as (frames, 2) angles."""
    points = np.sin(swings / 2)
    radii = np.maximum(np.abs(np.sin(bounds / 2)), np.sin(_STILL / 2))
    for x_end, z_end in np.ndindex(2, 2):
        quarter = points[((points > 0) == (x_end, z_end)).all(axis=1)]
        ends = (0, 1), (x_end, z_end)
        reach = np.linalg.norm(quarter / radii[ends], axis=1).max(initial=1.0)
        # A bend that is already wide grows no further, and the side takes what is left.
        radii[0, x_end] = max(radii[0, x_end], min(radii[0, x_end] * reach, _WIDE))
        room = np.sqrt(np.maximum(1 - (quarter[:, 0] / radii[0, x_end]) ** 2, 1e-12))
        needed = (np.abs(quarter[:, 1]) / room).max(initial=radii[1, z_end])
        radii[1, z_end] = min(needed, 1.0)
    return 2 * np.arcsin(radii) * (-1, 1)
