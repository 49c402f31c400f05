"""Each kind of joint as a product of simple factors, whose coordinates its limits bound."""

import math
from dataclasses import dataclass

import numpy as np

from .. import linear
from ..arrays import Floats
from ..rotation import euler, quaternion
from .joints import EulerLimits, Hinge, Joint, Range

UNLIMITED: Range = (-math.inf, math.inf)
_ZERO: Range = (0.0, 0.0)
_AXES = np.eye(3)


@dataclass(frozen=True, eq=False)
class Turn:
    """A turn about one axis."""

    axis: Floats
    limit: Range = UNLIMITED
    free: bool = True


@dataclass(frozen=True, eq=False)
class Swing:
    """A turn of the Y axis, with no twist about it."""

    x: Range = UNLIMITED
    z: Range = UNLIMITED


@dataclass(frozen=True, eq=False)
class Ball:
    """Any rotation."""

    free: bool = True


@dataclass(frozen=True, eq=False)
class Tilt:
    """A constant rotation: a change of axes."""

    rotation: Floats


@dataclass(frozen=True, eq=False)
class Slide:
    """Any translation."""


Factor = Turn | Swing | Ball | Tilt | Slide


@dataclass(frozen=True, eq=False)
class Factoring:
    """A joint's rotation as a product of factors, the one next to the parent first."""

    factors: tuple[Factor, ...]
    order: str | None = None
    """If the factors are Euler angles, their order. An angle that is always zero has no factor."""
    also: tuple[Swing, Range] | None = None
    """Limits on swing and twist that apply on top of such angles."""
    axes: Floats | None = None
    """The axes that swing and twist are measured in, if they are not the bone's."""


def factorise(joint: Joint) -> Factoring:
    if not joint.turns:
        return Factoring((Ball(free=False),))
    box = joint.euler
    if box is not None and not box.held and _euler_ranges(box) == [UNLIMITED] * 3:
        box = None
    given = (joint.limit_x, joint.limit_y, joint.limit_z)
    ranges = [_range(r) if a in joint.axes else _ZERO for a, r in zip("XYZ", given, strict=True)]
    tilt = quaternion.normalize(joint.limit_axes)
    tilted = linear.length(tilt[1:]) > 1e-9 and ranges != [UNLIMITED] * 3
    hinge = joint.hinge
    if hinge is None and tilted and ranges.count(_ZERO) == 2:
        index = [limit == _ZERO for limit in ranges].index(False)
        hinge = Hinge(quaternion.rotate(tilt, _AXES[index]), given[index])

    if hinge is not None:
        if box is not None and box.held:
            return _euler_angles([UNLIMITED] * 3, box)
        axis, limit = linear.unit(np.asarray(hinge.axis, dtype=np.float64)), _range(hinge.limit)
        turn = Turn(axis, limit if box is None else _within_box(axis, limit, box))
        return Factoring((Ball(free=False), turn) if hinge.keep else (turn,))
    if not tilted:
        return _swing_and_twist(ranges) if box is None else _euler_angles(ranges, box)
    if box is None:
        inner = _swing_and_twist(ranges)
        factors = Tilt(tilt), *inner.factors, Tilt(quaternion.conjugate(tilt))
        return Factoring(factors, inner.order, axes=tilt)
    also = None if len(box.held) > 1 else (Swing(ranges[0], ranges[2]), ranges[1])
    return Factoring(_euler_angles([UNLIMITED] * 3, box).factors, box.order, also, tilt)


def _swing_and_twist(ranges: list[Range]) -> Factoring:
    x, y, z = ranges
    if x == y == z == UNLIMITED:
        return Factoring((Ball(),))
    if _ZERO in (x, z):
        moving = [index for index in range(3) if ranges[index] != _ZERO]
        if len(moving) == 1:
            return Factoring((Turn(_AXES[moving[0]], ranges[moving[0]]),))
        return _euler_angles(ranges, EulerLimits("YZX" if z == _ZERO else "YXZ"))
    return Factoring((Swing(x, z),) if y == _ZERO else (Swing(x, z), Turn(_AXES[1], y)))


def _euler_angles(ranges: list[Range], box: EulerLimits) -> Factoring:
    """Euler angles within `box`, for a joint whose IK limits are `ranges`."""
    held = [letter in box.held for letter in "XYZ"]
    moving = [index for index in range(3) if ranges[index] != _ZERO and not held[index]]
    # A hinge, or a hinge and then a twist, has the same angles in both systems. And where both
    # lock an axis, they are taken to mean the same lock.
    twist_first = (
        len(moving) == 2
        and 1 in moving
        and box.order.index("Y")
        < min(box.order.index("XYZ"[index]) for index in moving if index != 1)
    )
    locked = [limit == _ZERO for limit in ranges]
    same = len(moving) < 2 or (any(locked) and (twist_first or locked == held))
    limits, also = _euler_ranges(box), None
    if same:
        limits = [_overlap(*pair) for pair in zip(ranges, limits, strict=True)]
    else:
        x, y, z = (UNLIMITED if held[1] and i == 1 else r for i, r in enumerate(ranges))
        also = None if x == y == z == UNLIMITED else (Swing(x, z), y)

    turns = []
    for index in map("XYZ".index, reversed(box.order)):
        if held[index]:
            turns.append(Turn(_AXES[index], _euler_ranges(box)[index], free=False))
        elif limits[index] != _ZERO:
            turns.append(Turn(_AXES[index], limits[index], limits[index][0] < limits[index][1]))
    return Factoring(tuple(turns) or (Turn(_AXES[0], _ZERO, free=False),), box.order, also)


def _range(limit: Range | None) -> Range:
    if limit is None or limit[1] - limit[0] > math.tau - 1e-6:
        return UNLIMITED
    return float(limit[0]), float(limit[1])


def _euler_ranges(box: EulerLimits) -> list[Range]:
    return [_range(limit) for limit in (box.x, box.y, box.z)]


def _overlap(limit: Range, other: Range) -> Range:
    """What two arcs of the circle share, or else the end of the first that is nearest the other."""
    if UNLIMITED in (limit, other):
        return other if limit == UNLIMITED else limit
    turns = math.tau * round((sum(limit) - sum(other)) / (2.0 * math.tau))
    lower, upper = (min(max(end + turns, limit[0]), limit[1]) for end in other)
    return lower, upper


def _within_box(axis: Floats, limit: Range, box: EulerLimits) -> Range:
    """The widest stretch of a hinge's range on which its Euler angles stay in `box`."""
    ranges = _euler_ranges(box)
    main = int(np.abs(axis).argmax())
    if abs(axis[main]) > 1.0 - 1e-9:
        lower, upper = ranges[main]
        return _overlap(limit, (lower, upper) if axis[main] > 0.0 else (-upper, -lower))
    angles = np.linspace(*((-math.pi, math.pi) if limit == UNLIMITED else limit), 3601)
    turned = euler.from_quaternion(quaternion.from_rotvec(angles[:, None] * axis), box.order)
    outside = beyond(turned, *np.transpose(ranges)).sum(axis=1)
    edges = np.diff(outside <= outside.min() + 1e-9, prepend=False, append=False)
    first, after = max(np.flatnonzero(edges).reshape(-1, 2), key=lambda run: run[1] - run[0])
    return _range((angles[first], angles[after - 1]))


def middles(lower: Floats, upper: Floats) -> Floats:
    """The middle of each range; 0 for one that is unlimited."""
    return 0.5 * (np.nan_to_num(lower, neginf=0.0) + np.nan_to_num(upper, posinf=0.0))


def beyond(angles: Floats, lower: Floats, upper: Floats) -> Floats:
    """How far angles are outside their ranges, the short way round the circle."""
    return np.maximum(np.abs(euler.wrap(angles - middles(lower, upper))) - 0.5 * (upper - lower), 0)
