"""Checking a caller's goal, and reducing it to an outline and plain arrays."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from .goals import NO_OFFSET, CustomGoal, Goal, Orientation, Point, Position
from .plan import Outline
from .pole import Pole
from .skeleton import Skeleton, unit_quaternions

_NONE, _ORIGIN = np.zeros(()), np.zeros(3)


class Parsed(NamedTuple):
    """A goal's checked numbers, still with their own batch axes."""

    outline: Outline
    along: list[float]
    offsets: list[Floats]
    target: Floats
    influence: Floats
    softness: Floats


def parse(skeleton: Skeleton, goal: Goal, number: int) -> Parsed:
    try:
        return _parse_goal(skeleton, goal)
    except ValueError as error:
        raise ValueError(f"goals[{number}]: {error}") from None


def _parse_goal(skeleton: Skeleton, goal: Goal) -> Parsed:
    softness = _NONE
    points: Sequence[Point | Position]
    if isinstance(goal, Position):
        kind, points, target = "position", [goal], finite_array("target", goal.target, (3,))
        softness = _amount("softness", goal.softness, 0.0, math.inf)
    elif isinstance(goal, Orientation):
        kind, points = "orientation", [Point(goal.joint, 0.0)]
        target = unit_quaternions("target", goal.target)
    elif isinstance(goal, CustomGoal):
        kind, points = "custom", list(goal.points(skeleton))
        if isinstance(goal, Pole):
            kind = "pole" if goal.angle is None else "pole angle"
        target = np.atleast_1d(finite_array("target", goal.parameters(skeleton)))
        if not points:
            raise ValueError("points must not be empty")
    else:
        raise ValueError(f"it must be a Position, an Orientation or a CustomGoal, not {goal!r}")
    along = [float(_amount("along", point.along, -math.inf, math.inf)) for point in points]
    offsets = [
        _ORIGIN if point.offset is NO_OFFSET else finite_array("offset", point.offset, (3,))
        for point in points
    ]
    joints = tuple(skeleton.index(point.joint) for point in points)
    at_head = along[0] == 0.0 and (offsets[0] is _ORIGIN or not offsets[0].any())
    outline = Outline(kind, joints, at_head, (-goal.priority, goal.rank), goal.angular)
    influence = _amount("influence", goal.influence, 0.0, 1.0)
    return Parsed(outline, along, offsets, target, influence, softness)


def _amount(name: str, values: ArrayLike, least: float, most: float) -> Floats:
    if isinstance(values, float) and least <= values <= most and math.isfinite(values):
        return np.array(values)
    amounts = finite_array(name, values)
    if (amounts < least).any() or (amounts > most).any():
        raise ValueError(f"{name} must be from {least:g} to {most:g}")
    return amounts
