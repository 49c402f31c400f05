"""A joint: where it sits on its parent, how it may turn, and how far."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..arrays import Floats, finite_array
from ..rotation import euler

Range = tuple[float, float]
"""The least and the greatest angle, in radians. It need not include zero."""

Vector = Sequence[float] | Floats


@dataclass(frozen=True, eq=False)
class Hinge:
    """A hinge about any axis of the bone's own space."""

    axis: Vector
    limit: Range | None = None
    keep: bool = False
    """Keep whatever the start pose has off the axis, and turn on top of it."""

    def __post_init__(self) -> None:
        if not _vector("axis", self.axis).any():
            raise ValueError("axis must not be zero")
        _check_range("limit", self.limit)


@dataclass(frozen=True, eq=False)
class EulerLimits:
    """Limits on a joint's Euler angles: Blender's Limit Rotation and its rotation locks."""

    order: str = "XYZ"
    x: Range | None = None
    y: Range | None = None
    z: Range | None = None
    held: str = ""
    """The angles that keep the value they have in the start pose, such as "YZ"."""

    def __post_init__(self) -> None:
        if self.order not in euler.ORDERS:
            raise ValueError(f"order must be one of {', '.join(euler.ORDERS)}, not {self.order!r}")
        _check_letters("held", self.held)
        for name in "xyz":
            _check_range(name, getattr(self, name))


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint and the bone that it turns, which runs along the joint's Y axis.

    A joint has two frames, both at its head. The *unturned* frame is fixed to the parent by
    `offset` and `rotation`. The pose turns it into the *turned* frame, the bone's own space.
    """

    name: str
    parent: str | None = None
    length: float = 1.0
    _: KW_ONLY
    offset: Vector | None = None
    """The head, in the parent's space or for a root in the world. By default the parent's tail."""
    rotation: Vector = (1.0, 0.0, 0.0, 0.0)
    """The rest rotation, likewise."""

    axes: str = "XYZ"
    """What it turns about: "XYZ" is a ball, "XZ" a swing with no twist, "XY" and "YZ" a hinge
    and then a twist, one letter a hinge. "" is fixed: it stays as the start pose has it."""
    limit_x: Range | None = None
    """Blender's IK limits. A hinge's are plain angles. Otherwise Y limits the twist, and X and
    Z the swing: together to an ellipse in four quarters, or to a box if one excludes zero."""
    limit_y: Range | None = None
    limit_z: Range | None = None
    limit_axes: Vector = (1.0, 0.0, 0.0, 0.0)
    """The rotation from the bone's axes to those that `axes` and the IK limits speak of. It is
    for bones whose Y does not run along the limb, or whose roll is arbitrary."""
    hinge: Hinge | None = None
    """Replaces `axes` and their limits, unless `euler` holds an angle."""
    euler: EulerLimits | None = None
    """Applies as well as all the above."""

    stiffness: Vector = (0.0, 0.0, 0.0)
    """About X, Y and Z, from 0 to below 1: a stiffer axis takes a smaller share of the work."""
    preferred: Vector | None = None
    """The way a straight limb should bend here: a rotation vector in the bone's space."""
    movable: bool = False
    """Whether the solver may also move the head, along the axes of the unturned frame."""
    move_stiffness: Vector = (0.0, 0.0, 0.0)
    """As `stiffness`, for moving; 1 locks that axis."""

    def __post_init__(self) -> None:
        try:
            self._check()
        except ValueError as error:
            raise ValueError(f"joint {self.name!r}: {error}") from None

    def _check(self) -> None:
        if finite_array("length", self.length) < 0.0:
            raise ValueError("length must not be negative")
        for name in ("rotation", "limit_axes"):
            if not _vector(name, getattr(self, name), 4).any():
                raise ValueError(f"{name} must not be zero")
        for name in ("offset", "preferred"):
            if getattr(self, name) is not None:
                _vector(name, getattr(self, name))
        _check_letters("axes", self.axes)
        for name in ("limit_x", "limit_y", "limit_z"):
            _check_range(name, getattr(self, name))
        if not all(0.0 <= value < 1.0 for value in _vector("stiffness", self.stiffness)):
            raise ValueError("stiffness must be at least 0 and below 1")
        if not all(0.0 <= value <= 1.0 for value in _vector("move_stiffness", self.move_stiffness)):
            raise ValueError("move_stiffness must be from 0 to 1")

    @property
    def turns(self) -> bool:
        """Whether the solver may turn this joint."""
        return bool(self.axes or self.hinge) and not (self.euler and len(self.euler.held) == 3)


def _vector(name: str, values: Vector, size: int = 3) -> Floats:
    vector = finite_array(name, values)
    if vector.shape != (size,):
        raise ValueError(f"{name} must be {size} numbers, not shape {np.shape(values)}")
    return vector


def _check_letters(name: str, letters: str) -> None:
    if not set(letters) <= set("XYZ") or len(set(letters)) < len(letters):
        raise ValueError(f"{name} must be some of the letters X, Y and Z, not {letters!r}")


def _check_range(name: str, limit: Range | None) -> None:
    if limit is None:
        return
    lower, upper = _vector(name, limit, 2)
    if lower > upper:
        raise ValueError(f"{name} has its lower end above its upper end")
    if max(-lower, upper) > 2.0 * math.tau:
        raise ValueError(f"{name} is over two full turns; angles are in radians")
