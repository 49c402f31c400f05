"""The gimbal rings of the active rotation, and markers on other bones near lock."""

import math
from typing import Any

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.rotation import euler, gimbal, quaternion
from ...scene.rotations import live
from ..common.overlays import (
    AMBER,
    RED,
    Colour,
    draw_label,
    draw_lines,
    draw_triangles,
    ui_scale,
)

_RADIUS = 80.0  # Pixels, of the outer ring.
_NESTING = (0.8, 0.9, 1.0)  # The first turn is the innermost ring.
_SEGMENTS = 48
_GREY: Colour = (0.8, 0.8, 0.8, 0.9)
_SHADE: Colour = (0.0, 0.0, 0.0, 0.7)

_ANGLES = np.repeat(np.linspace(0.0, euler.TURN, _SEGMENTS + 1), 2)[1:-1]
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)], axis=1)
_CIRCLE = _CIRCLE.reshape(-1, 2, 3)
_TRIANGLE = np.array([(0.0, 8.0, 0.0), (-7.0, -4.0, 0.0), (7.0, -4.0, 0.0)])
_CROSS = np.array([(-6.0, -6.0, 0.0), (6.0, 6.0, 0.0), (-6.0, 6.0, 0.0), (6.0, -6.0, 0.0)])


def draw(context: Any, owner: Any) -> None:
    obj = context.object
    if obj is None or context.mode not in {"OBJECT", "POSE"} or not obj.visible_get():
        return
    if obj.pose:
        _draw_markers(context, obj, owner)
    if owner is not None and owner.rotation_mode in euler.ORDERS:
        _draw_rings(context, owner)


def _draw_markers(context: Any, obj: Any, owner: Any) -> None:
    """An amber triangle on a bone that is getting near lock, a red cross on one that is."""
    rows, margins, heads = live.bones_at_risk(obj)
    points, shown = _to_pixels(context, heads)
    if owner is not None and owner != obj:
        shown &= rows != obj.pose.bones.find(owner.name)
    in_danger = margins < gimbal.DANGER
    triangles, crosses = points[shown & ~in_danger, None], points[shown & in_danger, None]
    if len(triangles):
        draw_triangles(triangles + 1.3 * ui_scale() * _TRIANGLE, _SHADE)
        draw_triangles(triangles + ui_scale() * _TRIANGLE, AMBER)
    if len(crosses):
        draw_lines(crosses + 1.15 * ui_scale() * _CROSS, _SHADE, 5.5)
        draw_lines(crosses + ui_scale() * _CROSS, RED, 3.0)


def _draw_rings(context: Any, owner: Any) -> None:
    """Near lock the two rings that merge turn amber and thick, then red and dashed."""
    centre, axes = live.ring_axes(owner)
    (pixel,), (in_front,) = _to_pixels(context, centre[None])
    if not in_front:
        return
    margin, order = live.status(owner).margin, owner.rotation_mode
    is_near = margin is not None and margin < gimbal.CAUTION
    in_danger = margin is not None and margin < gimbal.DANGER
    warning = RED if in_danger else AMBER

    # The rings keep their size on screen, like a gizmo, so they need no perspective.
    in_view = axes @ np.array(context.region_data.view_matrix)[:3, :3].T
    turns = quaternion.to_matrix(quaternion.between_vectors((0.0, 0.0, 1.0), in_view))
    theme = context.preferences.themes[0].user_interface
    radius = _RADIUS * ui_scale()
    for rank, letter in enumerate(order):
        merges = is_near and rank != 1
        colour: Any = (*getattr(theme, f"axis_{letter.lower()}"), 0.9)
        if is_near:
            colour = warning if merges else _GREY
        turn = turns["XYZ".index(letter)].T * (1.0, 1.0, 0.0) * radius * _NESTING[rank]
        ring = pixel + _CIRCLE @ turn
        draw_lines(ring[::2] if merges and in_danger else ring, colour, 4.0 if merges else 2.0)
        tip = pixel + turn[2] * (1.0 + 0.2 * rank)
        draw_lines([pixel, tip], colour, 1.5)
        draw_label(letter, tip + 4.0, colour, 12)
    if margin is not None and is_near:
        text = f"{math.degrees(margin):.0f}° from lock: {order[0]} and {order[2]} merge"
        draw_label(text, pixel + radius * np.array([-1.1, -1.35, 0.0]), warning, 13)


def _to_pixels(context: Any, points: Floats) -> tuple[Floats, Bools]:
    """Points of the world in the region (x, y, 0), and whether each is in front of the eye."""
    matrix = np.array(context.region_data.perspective_matrix)
    clip = points @ matrix[:, :3].T + matrix[:, 3]
    in_front = clip[:, 3] > 1e-6
    half_size = 0.5 * context.region.width, 0.5 * context.region.height, 0.0
    return (clip[:, :3] / np.maximum(clip[:, 3:], 1e-6) + 1.0) * half_size, in_front
