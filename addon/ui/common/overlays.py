"""Drawing over the viewport and the timeline."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import blf
import bpy

Colour = tuple[float, float, float, float]

GREEN: Colour = (0.35, 0.85, 0.4, 1.0)
AMBER: Colour = (1.0, 0.7, 0.1, 1.0)
RED: Colour = (1.0, 0.25, 0.2, 1.0)
BLUE: Colour = (0.3, 0.7, 1.0, 1.0)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)

_BAR_HEIGHT = 9
_ABOVE_SCROLL_BAR = 18


class Overlay:
    """A draw callback that is installed only while it is shown, so it costs nothing when off."""

    def __init__(
        self,
        draw: Callable[[], None],
        space: Any = bpy.types.SpaceView3D,
        stage: str = "POST_VIEW",
    ) -> None:
        self._draw, self._space, self._stage = draw, space, stage
        self._handle: Any = None

    @property
    def is_shown(self) -> bool:
        return self._handle is not None

    def show(self, shown: bool = True) -> None:
        if shown and self._handle is None:
            self._handle = self._space.draw_handler_add(self._run, (), "WINDOW", self._stage)
        elif not shown and self._handle is not None:
            self._space.draw_handler_remove(self._handle, "WINDOW")
            self._handle = None

    def hide(self) -> None:
        self.show(False)

    def _run(self) -> None:
        space: Any = bpy.context.space_data
        if space.type != "VIEW_3D" or space.overlay.show_overlays:
            self._draw()


def timeline_overlay(draw: Callable[[], None]) -> Overlay:
    """An overlay on the timeline and the dope sheet, for `draw_bars`."""
    return Overlay(draw, bpy.types.SpaceDopeSheetEditor, "POST_PIXEL")


def ui_scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale or 1.0


def draw_lines(ends: Any, colour: Colour, width: float = 2.0) -> None:
    """Segments between consecutive pairs of points (2 * segments, 3)."""
    import gpu

    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * ui_scale())
    _draw(shader, "LINES", ends, colour)


def draw_triangles(corners: Any, colour: Colour) -> None:
    """Triangles between consecutive triples of points (3 * triangles, 3)."""
    import gpu

    _draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", corners, colour)


def _draw(shader: Any, primitive: Any, points: Any, colour: Colour) -> None:
    import gpu
    import numpy as np
    from gpu_extras.batch import batch_for_shader

    positions: Any = np.ascontiguousarray(points, dtype=np.float32).reshape(-1, 3)
    if len(positions):
        shader.uniform_float("color", colour)
        gpu.state.blend_set("ALPHA")
        batch_for_shader(shader, primitive, {"pos": positions}).draw(shader)
        gpu.state.blend_set("NONE")


def draw_label(text: str, at: Sequence[float], colour: Colour = WHITE, size: float = 11) -> None:
    """Text at a pixel of the region."""
    blf.size(0, size * ui_scale())
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 3, 0.0, 0.0, 0.0, 1.0)
    blf.position(0, at[0], at[1], 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)


def draw_bars(
    spans: Iterable[tuple[float, float]], colour: Colour, row: int, height: float = 1.0
) -> None:
    """Bars between pairs of frames, in a row counted up from the foot of a timeline."""
    region: Any = bpy.context.region
    bottom = row_bottom(row)
    top = bottom + height * _BAR_HEIGHT * ui_scale()
    corners = []
    for span in spans:
        left, right = (region.view2d.view_to_region(frame, 0, clip=False)[0] for frame in span)
        right = max(right, left + 2)
        corners += [(left, bottom, 0), (right, bottom, 0), (right, top, 0)]
        corners += [(left, bottom, 0), (right, top, 0), (left, top, 0)]
    draw_triangles(corners, colour)


def row_bottom(row: int) -> float:
    """The lowest pixel of a row of `draw_bars`. Row 0 is the gimbal risk; plants stack above."""
    return (_ABOVE_SCROLL_BAR + row * (_BAR_HEIGHT + 2)) * ui_scale()
