"""From pointer and keys to a move or a turn, by the conventions of Blender's own transform."""

import math
from typing import Any

from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

from ..common.typed import PRECISION, TypedNumber

_SNAP_DEGREES = 5.0
_EDGE_ON = 0.02
"""Below this sine, an axis points at the viewer, or a plane is seen from its edge."""


class Gesture:
    """One move or turn about `centre`. `axes` are the bone's own, for local constraints."""

    def __init__(
        self, context: Any, event: Any, centre: Vector, axes: Matrix, turning: bool
    ) -> None:
        self.centre, self.turning = centre, turning
        self.axis: int | None = None
        self.is_plane = False
        self.is_local = False
        self._axes = axes
        self._region, self._view = context.region, context.region_data
        self._last_mouse = self._in_region(event.mouse_x, event.mouse_y)
        self._travel = Vector((0.0, 0.0))
        self._angle = 0.0
        self._snapping = False
        self._typed = TypedNumber()

    def start_from(self, x: int, y: int) -> None:
        """Count from where the button went down, some pixels before it became a drag."""
        now, self._last_mouse = self._last_mouse, self._in_region(x, y)
        self._follow(now, precise=False)

    def handle(self, event: Any) -> bool:
        """Take an event in. Returns whether it meant anything."""
        if event.type == "MOUSEMOVE":
            self._follow(self._in_region(event.mouse_x, event.mouse_y), event.shift)
            self._snapping = event.ctrl
        elif event.type in {"LEFT_CTRL", "RIGHT_CTRL"}:
            self._snapping = event.value == "PRESS"
        elif event.value != "PRESS":
            return False
        elif event.type in {"X", "Y", "Z"}:
            self._constrain("XYZ".index(event.type), event.shift and not self.turning)
        elif event.type == "C":
            self.axis = None
        else:
            return self._typed.press(event)
        return True

    def offset(self) -> Vector:
        """How far to move, in the world."""
        if self._typed:
            return self.direction((self.free_axes() or [0])[0]) * float(self._typed)
        offset = self._pointed_offset()
        if not self._snapping:
            return offset
        step = 10.0 ** round(math.log10(self._view.view_distance / 30))
        directions = [self.direction(axis) for axis in range(3)]
        return sum((d * round(offset.dot(d) / step) * step for d in directions), Vector())

    def turn(self) -> Vector:
        """The world axis to turn about, as long as the angle in degrees."""
        to_viewer = -self._ray(self._centre_on_screen())[1]
        axis = to_viewer if self.axis is None else self.direction(self.axis)
        if self._typed:
            return axis * float(self._typed)
        degrees = math.degrees(self._angle)
        if self._snapping:
            degrees = round(degrees / _SNAP_DEGREES) * _SNAP_DEGREES
        return axis * (degrees if axis.dot(to_viewer) >= 0 else -degrees)

    def free_axes(self) -> list[int]:
        """The axes of the constraint; none without one."""
        if self.axis is None:
            return []
        return [axis for axis in range(3) if (axis == self.axis) != self.is_plane]

    def direction(self, axis: int) -> Vector:
        axes = self._axes if self.is_local and self.axis is not None else Matrix.Identity(3)
        return axes.transposed()[axis].normalized()

    def describe(self) -> str:
        amount = f"{self.turn().length:.1f}°" if self.turning else f"{self.offset().length:.4g}"
        if self._typed:
            amount = str(self._typed)
        text = f"{'Rotate' if self.turning else 'Move'} {amount}"
        if self.axis is None:
            return text
        space = "local" if self.is_local else "global"
        return f"{text} {'locking' if self.is_plane else 'along'} {space} {'XYZ'[self.axis]}"

    def _constrain(self, axis: int, is_plane: bool) -> None:
        """The same key again goes from global to local, and then to no constraint."""
        if (axis, is_plane) != (self.axis, self.is_plane):
            self.axis, self.is_plane, self.is_local = axis, is_plane, False
        elif self.is_local:
            self.axis = None
        else:
            self.is_local = True

    def _follow(self, mouse: Vector, precise: bool) -> None:
        rate = PRECISION if precise else 1.0
        centre = self._centre_on_screen()
        self._travel += (mouse - self._last_mouse) * rate
        self._angle += (mouse - centre).angle_signed(self._last_mouse - centre, 0.0) * rate
        self._last_mouse = mouse

    def _pointed_offset(self) -> Vector:
        if not self._travel.length:
            return Vector()
        origin, ray = self._ray(self._centre_on_screen() + self._travel)
        facing = self._view.view_rotation @ Vector((0.0, 0.0, 1.0))
        in_view = _to_plane(origin - self.centre, ray, facing)
        if self.axis is None:
            return in_view
        axis = self.direction(self.axis)
        if self.is_plane:
            normal = axis
        else:
            sight = self._ray(self._centre_on_screen())[1]
            normal = sight - sight.project(axis)
            if normal.length < _EDGE_ON:
                up = self._view.view_rotation @ Vector((0.0, 1.0, 0.0))
                return axis * in_view.dot(up)
        is_edge_on = abs(ray.dot(normal.normalized())) < _EDGE_ON
        offset = in_view if is_edge_on else _to_plane(origin - self.centre, ray, normal)
        return offset - offset.project(axis) if self.is_plane else offset.project(axis)

    def _in_region(self, x: int, y: int) -> Vector:
        return Vector((x - self._region.x, y - self._region.y))

    def _centre_on_screen(self) -> Vector:
        middle = Vector((self._region.width / 2, self._region.height / 2))
        place = view3d_utils.location_3d_to_region_2d(self._region, self._view, self.centre)
        return middle if place is None else place

    def _ray(self, pixel: Vector) -> tuple[Vector, Vector]:
        """A point near the centre on the line of sight through a pixel, and its direction."""
        return (
            view3d_utils.region_2d_to_location_3d(self._region, self._view, pixel[:], self.centre),
            view3d_utils.region_2d_to_vector_3d(self._region, self._view, pixel[:]),
        )


def _to_plane(point: Vector, ray: Vector, normal: Vector) -> Vector:
    """Slide a point along a ray into a plane through the origin."""
    return point - ray * (point.dot(normal) / ray.dot(normal))
