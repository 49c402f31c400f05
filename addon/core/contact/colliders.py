"""Shapes that bones must stay out of, and the signed distance to them.

A shape is still, or animated: then its fields have one leading axis, with a row for each frame.
Queries take points of shape (rows, points, 3); a still shape takes any leading axes.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from ..arrays import Floats, Ints, finite_array
from . import geometry

Rows = int | slice | Ints


class Collider(ABC):
    """Something solid. Distances are negative inside it, and normals point out of it."""

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """The collider on some of its frames. A single index gives a still one."""

    @abstractmethod
    def at(self, row: float) -> Self:
        """The still collider at a moment from the first row to the last, between rows too."""

    @abstractmethod
    def drift(self, points: Floats, later: Self) -> Floats:
        """How far points (..., points, 3) that ride on the collider move as it becomes `later`.

        A round or flat shape that spins in place does not carry them.
        """

    @abstractmethod
    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        """Signed distance (..., points) and unit normal (..., points, 3)."""

    def to_segments(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats, Floats] | None:
        """Signed distance, unit normal and place (0 to 1) of each segment's nearest point.

        None for ground, which meets a segment at its ends.
        """
        return None


@dataclasses.dataclass(frozen=True, eq=False)
class _Shape(Collider):
    """A collider whose fields are arrays, each either still or animated."""

    _STILL_SHAPES: ClassVar[dict[str, tuple[int, ...]]]

    def __post_init__(self) -> None:
        for name, still in self._STILL_SHAPES.items():
            values = finite_array(name, getattr(self, name), still)
            if values.ndim > len(still) + 1:
                raise ValueError(f"{name} may have one leading axis, not shape {values.shape}")
            if name in ("radius", "half_size") and (values < 0).any():
                raise ValueError(f"{name} must not be negative")
            object.__setattr__(self, name, values)

    def take(self, rows: Rows) -> Self:
        # Solvers call this in every step, so it skips the checks of the constructor.
        taken = object.__new__(type(self))
        for name, still in self._STILL_SHAPES.items():
            values = getattr(self, name)
            animated = values.ndim > len(still)
            object.__setattr__(taken, name, np.asarray(values[rows]) if animated else values)
        return taken

    def at(self, row: float) -> Self:
        if all(getattr(self, k).ndim == len(still) for k, still in self._STILL_SHAPES.items()):
            return self
        before, after = vars(self.take(math.floor(row))), vars(self.take(math.ceil(row)))
        return type(self)(**{k: v + (row % 1) * (after[k] - v) for k, v in before.items()})


@dataclasses.dataclass(frozen=True, eq=False)
class Plane(_Shape):
    """Everything behind `normal` is solid."""

    point: Floats
    normal: Floats

    _STILL_SHAPES: ClassVar = {"point": (3,), "normal": (3,)}

    def __post_init__(self) -> None:
        super().__post_init__()
        length = np.linalg.norm(self.normal, axis=-1, keepdims=True)
        if not length.all():
            raise ValueError("normal must not be zero")
        object.__setattr__(self, "normal", self.normal / length)

    @classmethod
    def floor(cls, height: float) -> Self:
        """The level plane at this Z."""
        return cls(np.array([0.0, 0.0, height]), np.array([0.0, 0.0, 1.0]))

    def drift(self, points: Floats, later: Self) -> Floats:
        spin = np.cross(self.normal, later.normal)[..., None, :]
        shift = (later.point - self.point)[..., None, :]
        return shift + np.cross(spin, points - self.point[..., None, :])

    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        normal = self.normal[..., None, :]
        distance = geometry.dot(points - self.point[..., None, :], normal)
        return distance, np.broadcast_to(normal, (*distance.shape, 3))


@dataclasses.dataclass(frozen=True, eq=False)
class Sphere(_Shape):
    center: Floats
    radius: Floats

    _STILL_SHAPES: ClassVar = {"center": (3,), "radius": ()}

    def drift(self, points: Floats, later: Self) -> Floats:
        return (later.center - self.center)[..., None, :] + np.zeros_like(points)

    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        length, normal = geometry.length_and_direction(points - self.center[..., None, :])
        return length - self.radius[..., None], normal

    def to_segments(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
        center, spans = self.center[..., None, :], ends - starts
        along = geometry.nearest_on_segment(starts, spans, center)
        offsets = starts + along[..., None] * spans - center
        length, normal = geometry.length_and_direction(offsets, across=spans)
        return length - self.radius[..., None], normal, along


@dataclasses.dataclass(frozen=True, eq=False)
class Capsule(_Shape):
    """Everything within `radius` of the segment from `start` to `end`."""

    start: Floats
    end: Floats
    radius: Floats

    _STILL_SHAPES: ClassVar = {"start": (3,), "end": (3,), "radius": ()}

    def drift(self, points: Floats, later: Self) -> Floats:
        (start, span), (later_start, later_span) = self._axis(), later._axis()
        along = geometry.nearest_on_segment(start, span, points)
        return later_start - start + along[..., None] * (later_span - span)

    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        start, span = self._axis()
        along = geometry.nearest_on_segment(start, span, points)
        offsets = points - start - along[..., None] * span
        length, normal = geometry.length_and_direction(offsets, across=span)
        return length - self.radius[..., None], normal

    def to_segments(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
        start, span = self._axis()
        spans = ends - starts
        along, on_axis = geometry.nearest_between_segments(starts, spans, start, span)
        offsets = starts + along[..., None] * spans - start - on_axis[..., None] * span
        length, normal = geometry.length_and_direction(offsets, across=spans, and_across=span)
        return length - self.radius[..., None], normal, along

    def _axis(self) -> tuple[Floats, Floats]:
        return self.start[..., None, :], (self.end - self.start)[..., None, :]


@dataclasses.dataclass(frozen=True, eq=False)
class Box(_Shape):
    """The columns of `axes` are the box's own unit axes."""

    center: Floats
    axes: Floats
    half_size: Floats

    _STILL_SHAPES: ClassVar = {"center": (3,), "axes": (3, 3), "half_size": (3,)}

    def at(self, row: float) -> Self:
        blended = super().at(row)
        if self.axes.ndim == 2:
            return blended
        left, _, right = np.linalg.svd(blended.axes)
        return dataclasses.replace(blended, axes=left @ right)

    def drift(self, points: Floats, later: Self) -> Floats:
        carried = self._local(points) @ later.axes.swapaxes(-1, -2) + later.center[..., None, :]
        return carried - points

    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        distance, normal = geometry.box_to_points(self.half_size[..., None, :], self._local(points))
        return distance, normal @ self.axes.swapaxes(-1, -2)

    def to_segments(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
        distance, normal, along = geometry.box_to_segments(
            self.half_size[..., None, :], self._local(starts), self._local(ends)
        )
        return distance, normal @ self.axes.swapaxes(-1, -2), along

    def _local(self, points: Floats) -> Floats:
        return (points - self.center[..., None, :]) @ self.axes


@dataclasses.dataclass(frozen=True, eq=False)
class Terrain(Collider):
    """Uneven ground: a plane of its own for each point on each frame.

    `planes(points, frames)` gets points (n, 3) and the frame index of each (n,). It returns a
    point and the unit normal of the ground's tangent plane nearest each, both (n, 3).
    """

    planes: Callable[[Floats, Ints], tuple[Floats, Floats]]
    frames: Ints = dataclasses.field(default_factory=lambda: np.zeros((), dtype=np.intp))
    """The frame index of each row, or a single one if the ground is still."""

    def take(self, rows: Rows) -> Self:
        if not self.frames.ndim:
            return self
        return type(self)(self.planes, np.asarray(self.frames[rows]))

    def at(self, row: float) -> Self:
        return self.take(round(row))

    def drift(self, points: Floats, later: Self) -> Floats:
        distance, normal = self.to_points(points)
        return (distance - later.to_points(points)[0])[..., None] * normal

    def to_points(self, points: Floats) -> tuple[Floats, Floats]:
        points, frames = np.broadcast_arrays(points, self.frames[..., None, None])
        on_ground, normal = self.planes(points.reshape(-1, 3), frames[..., 0].ravel())
        normal = normal.reshape(points.shape)
        return geometry.dot(points - on_ground.reshape(points.shape), normal), normal
