"""The pole goal."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import linear
from ..arrays import Floats, finite_array
from .goals import CustomGoal, Point
from .skeleton import Skeleton

# A knee or a pole this near the limb's line, as a share of its length, faces no particular way.
_ON_THE_LINE = 1e-4


@dataclass(frozen=True, eq=False)
class Pole(CustomGoal):
    """Swivel a limb about the line from its root to its tip, to face `target` (..., 3).

    The root is the head of `root`. The tip is the point of `joint` that the limb's position goal
    moves. What faces the pole is the knee: the middle joint of those that turn.
    """

    root: str | int
    joint: str | int
    target: ArrayLike
    _: KW_ONLY
    along: float = 1.0
    offset: ArrayLike = (0.0, 0.0, 0.0)
    angle: ArrayLike | None = None
    """(...): Blender's pole angle. If given, what faces the pole is not the knee but the root's
    X axis, turned by this angle towards its Z axis."""

    rank: ClassVar[int] = 2
    angular: ClassVar[bool] = True

    def points(self, skeleton: Skeleton) -> list[Point]:
        """The root, the tip, and the point that should face the pole."""
        chain, root = skeleton.chain(self.joint), skeleton.index(self.root)
        if root not in chain:
            raise ValueError(f"root must be {skeleton.names[chain[-1]]!r} or one of its ancestors")
        below = chain[chain.index(root) + 1 :]
        if self.along == 0.0 and not np.any(self.offset):
            below = below[:-1]
        knees = [joint for joint in below if skeleton.joints[joint].turns] or below
        if self.angle is None and knees:
            facing = Point(knees[(len(knees) - 1) // 2], 0.0)
        else:
            angle = finite_array("angle", 0.0 if self.angle is None else self.angle)
            reach = float(linear.length(skeleton.offsets[..., below, :]).sum(axis=-1).max())
            reach = reach or float(skeleton.lengths[..., root].max()) or 1.0
            side = np.stack([np.cos(angle), np.zeros_like(angle), np.sin(angle)], axis=-1)
            facing = Point(root, 0.0, reach * side)
        return [Point(root, 0.0), Point(self.joint, self.along, self.offset), facing]

    def parameters(self, skeleton: Skeleton) -> Floats:
        return finite_array("target", self.target, (3,))

    def error(self, points: Floats, target: Floats) -> Floats:
        """The angle about the line, from the pole to the knee."""
        swivel = _Swivel(points, target)
        return np.arctan2(swivel.sine, swivel.cosine)[:, None]

    def jacobian(self, points: Floats, target: Floats) -> Floats:
        return _Swivel(points, target).slopes()[:, None]


def swivel(points: Floats, target: Floats) -> Floats:
    """As `Pole.error`, but true even for a knee that is very near the line."""
    found = _Swivel(points, target)
    return np.arctan2(found.sine, found.cosine - 0.999 * found.floor)[:, None]


class _Swivel:
    """The angle as atan2(sine, cosine), both times the distances of knee and pole from the line."""

    def __init__(self, points: Floats, target: Floats) -> None:
        root = points[:, 0]
        line, self.knee, self.pole = points[:, 1] - root, points[:, 2] - root, target - root
        self.span = np.maximum(linear.length(line), 1e-100)
        self.axis = line / self.span[:, None]
        self.normal = linear.cross(self.pole, self.knee)
        self.knee_along = linear.dot(self.knee, self.axis)
        self.pole_along = linear.dot(self.pole, self.axis)
        self.floor = _ON_THE_LINE * linear.length(self.knee) * linear.length(self.pole)
        self.sine = linear.dot(self.normal, self.axis)
        self.cosine = linear.dot(self.knee, self.pole) - self.knee_along * self.pole_along
        self.cosine += self.floor

    def slopes(self) -> Floats:
        """The derivative by the root, the tip and the knee (B, 3, 3)."""
        squared = np.maximum(self.sine**2 + self.cosine**2, 1e-100)
        by_sine, by_cosine = (self.cosine / squared)[:, None], (-self.sine / squared)[:, None]
        knee_along, pole_along = self.knee_along[:, None], self.pole_along[:, None]

        def by_cosine_of(vector: Floats, other: Floats, other_along: Floats) -> Floats:
            of_floor = self.floor / np.maximum(linear.dot(vector, vector), 1e-100)
            return by_cosine * (other - other_along * self.axis + of_floor[:, None] * vector)

        by_knee = by_sine * linear.cross(self.axis, self.pole)
        by_knee += by_cosine_of(self.knee, self.pole, pole_along)
        by_pole = by_sine * linear.cross(self.knee, self.axis)
        by_pole += by_cosine_of(self.pole, self.knee, knee_along)
        by_axis = by_sine * self.normal
        by_axis -= by_cosine * (pole_along * self.knee + knee_along * self.pole)
        by_tip = by_axis - linear.dot(by_axis, self.axis)[:, None] * self.axis
        by_tip /= np.maximum(self.span, 1e-3 * linear.length(self.knee) + 1e-100)[:, None]
        return np.stack([-by_tip - by_knee - by_pole, by_tip, by_knee], axis=1)
