"""The gimbal rings of the active rotation, and markers on other bones near lock."""

import math
from typing import Any

import blf
import numpy as np
from mathutils import Vector

from ...core.arrays import Bools, Floats
from ...core.rotation import euler, gimbal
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
_SEGMENTS = 36
_CAPTION_SIZE = 12
_GREY: Colour = (0.8, 0.8, 0.8, 0.9)
_SHADE: Colour = (0.0, 0.0, 0.0, 0.8)

_ANGLES = np.repeat(np.linspace(0.0, euler.TURN, _SEGMENTS + 1), 2)[1:-1]
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)], axis=1)
_CIRCLE = _CIRCLE.reshape(-1, 2, 3)
_AXLE = np.array([[[0.0], [1.0]]])
_PLATE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, -1, 0), (1, 1, 0), (-1, 1, 0)])
_TRIANGLE = np.array([(0.0, 8.0, 0.0), (-7.0, -4.0, 0.0), (7.0, -4.0, 0.0)])
_CROSS = np.concatenate([_PLATE @ [(5, 5 * side, 0), (-1, side, 0), (0, 0, 0)] for side in (1, -1)])


def draw(context: Any, owner: Any) -> None:
    obj = context.object
    if obj is None or context.mode not in {"OBJECT", "POSE"} or not obj.visible_get():
        return
    if obj.pose and context.mode == "POSE":
        _draw_markers(context, obj, owner)
    if owner is not None and owner.rotation_mode in euler.ORDERS:
        _draw_rings(context, owner)


def _draw_markers(context: Any, obj: Any, owner: Any) -> None:
    """An amber triangle on a bone that is getting near lock, a red cross on one that is."""
    margins, heads = live.bones_at_risk(obj, set(context.visible_pose_bones) - {owner})
    points, shown = _to_pixels(context, heads)
    in_danger = margins < gimbal.DANGER
    triangles, crosses = points[shown & ~in_danger, None], points[shown & in_danger, None]
    scale = ui_scale()
    plates = [triangles + 1.4 * scale * _TRIANGLE, crosses + 8.0 * scale * _PLATE]
    draw_triangles(np.concatenate([plate.reshape(-1, 3) for plate in plates]), _SHADE)
    draw_triangles(triangles + scale * _TRIANGLE, AMBER)
    draw_triangles(crosses + scale * _CROSS, RED)


def _draw_rings(context: Any, owner: Any) -> None:
    """Near lock the two rings that merge turn amber and thick, then red and dashed."""
    centre, axes = live.ring_axes(owner)
    (pixel,), (in_front,) = _to_pixels(context, centre[None])
    if not in_front:
        return
    margin, order = live.margin(owner), owner.rotation_mode
    is_near = margin is not None and margin < gimbal.CAUTION
    in_danger = margin is not None and margin < gimbal.DANGER
    warning = RED if in_danger else AMBER

    # The rings keep their size on screen, like a gizmo, so they need no perspective.
    in_view = axes @ np.array(context.region_data.view_matrix)[:3, :3].T
    theme = context.preferences.themes[0].user_interface
    radius = _RADIUS * ui_scale()
    strokes: dict[tuple[Colour, float], list[Floats]] = {}
    labels = []
    for rank, letter in enumerate(order):
        merges = is_near and rank != 1
        colour: Any = (*getattr(theme, f"axis_{letter.lower()}"), 0.9)
        if is_near:
            colour = warning if merges else _GREY
        facing = Vector(in_view["XYZ".index(letter)]).to_track_quat("Z", "Y").to_matrix()
        turn = np.array(facing).T * (1.0, 1.0, 0.0) * (radius * _NESTING[rank])
        ring = (_CIRCLE[::2] if merges and in_danger else _CIRCLE) @ turn
        tip = turn[2] * (1.0 + 0.1 * rank)
        strokes.setdefault((colour, 3.5 if merges else 2.0), []).extend((ring, _AXLE * tip))
        labels.append((letter, pixel + tip + 4.0))
    for (colour, width), segments in strokes.items():
        draw_lines(pixel + np.concatenate(segments), colour, width)
    for letter, at in labels:
        draw_label(letter, at, size=12)
    if margin is not None and is_near:
        text = f"{math.degrees(margin):.0f}° from lock: {order[0]} and {order[2]} merge"
        _draw_caption(text, pixel - (0.0, 1.4 * radius, 0.0), warning)


def _draw_caption(text: str, below: Floats, colour: Colour) -> None:
    """Centred, on a dark plate, so that it can be read over any model."""
    blf.size(0, _CAPTION_SIZE * ui_scale())
    width, height = blf.dimensions(0, text)
    half = np.array([0.5 * width, 0.5 * height, 0.0])
    draw_triangles(below + _PLATE * (half + 6.0 * ui_scale()), _SHADE)
    draw_label(text, (below - half * (1.0, 0.7, 0.0)).tolist(), colour, _CAPTION_SIZE)


def _to_pixels(context: Any, points: Floats) -> tuple[Floats, Bools]:
    """Points of the world in the region (x, y, 0), and whether each is in front of the eye."""
    matrix = np.array(context.region_data.perspective_matrix)
    clip = points @ matrix[:, :3].T + matrix[:, 3]
    in_front = clip[:, 3] > 1e-6
    half_size = 0.5 * context.region.width, 0.5 * context.region.height, 0.0
    return (clip[:, :3] / np.maximum(clip[:, 3:], 1e-6) + 1.0) * half_size, in_front
