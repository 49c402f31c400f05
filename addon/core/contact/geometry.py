"""Nearest points among points, segments and boxes. Vectors lie along the last axis."""

import numpy as np

from ..arrays import Floats

_TINY = 1e-300
# Below this share of a segment's length, an offset from it is rounding error with no direction.
_TOUCHING = 1e-12
_UP = np.array([0.0, 0.0, 1.0])
_AXES = np.eye(3)


def dot(a: Floats, b: Floats) -> Floats:
    product: Floats = np.einsum("...i,...i->...", a, b)
    return product


def length_and_direction(
    offsets: Floats, across: Floats | None = None, and_across: Floats | None = None
) -> tuple[Floats, Floats]:
    """A zero offset gets a direction square to the vectors given, or else straight up."""
    length = np.sqrt(dot(offsets, offsets))
    direction = offsets / np.maximum(length, _TINY)[..., None]
    lost = length <= (0.0 if across is None else _TOUCHING * np.sqrt(dot(across, across)))
    if lost.any():
        direction = np.where(lost[..., None], _square_to(across, and_across), direction)
    return length, direction


def _square_to(first: Floats | None, second: Floats | None) -> Floats:
    if first is None:
        return _UP
    any_square = np.cross(first, _AXES[np.abs(first).argmin(axis=-1)])
    square = any_square if second is None else np.cross(first, second)
    square = np.where(square.any(axis=-1, keepdims=True), square, any_square)
    return length_and_direction(square)[1]


def nearest_on_segment(starts: Floats, spans: Floats, points: Floats) -> Floats:
    """Where on each segment, from 0 to 1, a point is nearest."""
    squared = dot(spans, spans)
    along: Floats = np.clip(dot(points - starts, spans), 0.0, squared) / np.maximum(squared, _TINY)
    return along


def nearest_between_segments(
    starts: Floats, spans: Floats, other_starts: Floats, other_spans: Floats
) -> tuple[Floats, Floats]:
    """Where on each of two segments, from 0 to 1, they are nearest."""
    square = np.cross(spans, other_spans)
    squared = dot(square, square)
    on_lines = dot(np.cross(other_starts - starts, other_spans), square)
    along = np.clip(on_lines, 0.0, squared) / np.maximum(squared, _TINY)
    other = nearest_on_segment(other_starts, other_spans, starts + along[..., None] * spans)
    along = nearest_on_segment(starts, spans, other_starts + other[..., None] * other_spans)
    return along, other


def box_to_points(half_size: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Signed distance and normal from a box that is centred on the origin and not turned."""
    beyond = np.abs(points) - half_size
    outside, direction = length_and_direction(np.maximum(beyond, 0.0))
    direction = np.where((outside > 0)[..., None], direction, _AXES[beyond.argmax(axis=-1)])
    return outside + np.minimum(beyond.max(axis=-1), 0.0), np.copysign(direction, points)


def box_to_segments(
    half_size: Floats, starts: Floats, ends: Floats
) -> tuple[Floats, Floats, Floats]:
    """Signed distance, normal and place on the segment. Inside, it is the shortest way out."""
    half_size, starts, ends = np.broadcast_arrays(half_size, starts, ends)
    spans = ends - starts
    along = _nearest_to_box(half_size, starts, spans)
    distance, normal = box_to_points(half_size, starts + along[..., None] * spans)
    crossing = distance <= _TOUCHING * half_size.max(axis=-1)
    if crossing.any():
        distance[crossing], normal[crossing], along[crossing] = _way_out_of_box(
            half_size[crossing], starts[crossing], spans[crossing]
        )
    return distance, normal, along


def _nearest_to_box(half_size: Floats, starts: Floats, spans: Floats) -> Floats:
    # The slope of the squared distance rises along the segment, and is linear between the places
    # where the segment crosses the plane of a face. So its zero is found exactly.
    steps = np.where(np.abs(spans) > 1e-100, spans, 1.0)
    crossings = np.concatenate([(half_size - starts) / steps, (-half_size - starts) / steps], -1)
    tips = np.broadcast_to([0.0, 1.0], (*starts.shape[:-1], 2))
    knots = np.sort(np.concatenate([np.clip(crossings, 0.0, 1.0), tips], axis=-1), axis=-1)
    points = starts[..., None, :] + knots[..., None] * spans[..., None, :]
    bounds = half_size[..., None, :]
    slopes = dot(points - np.clip(points, -bounds, bounds), spans[..., None, :])
    rises = np.diff(slopes, axis=-1)
    falling = np.clip(-slopes[..., :-1], 0.0, np.maximum(rises, 0.0)) / np.maximum(rises, _TINY)
    falling = np.where(slopes[..., 1:] < 0, 1.0, falling)
    along: Floats = (falling * np.diff(knots, axis=-1)).sum(axis=-1)
    return along


def _way_out_of_box(
    half_size: Floats, starts: Floats, spans: Floats
) -> tuple[Floats, Floats, Floats]:
    """By separating axes: the three faces, and the three directions square to edge and segment."""
    lengths, over_edges = length_and_direction(np.cross(spans[:, None], _AXES))
    normals = np.concatenate([np.broadcast_to(_AXES, over_edges.shape), over_edges], axis=1)
    normals *= np.where(dot(normals, (starts + spans / 2)[:, None]) < 0, -1.0, 1.0)[..., None]
    rises = dot(normals, spans[:, None])
    gaps = dot(normals, starts[:, None]) + np.minimum(rises, 0.0)
    gaps -= dot(np.abs(normals), half_size[:, None])
    gaps[:, 3:][lengths == 0] = -np.inf

    rows, best = np.arange(len(starts)), gaps.argmax(axis=1)
    normal, edge = normals[rows, best], _AXES[best % 3] * half_size
    corner = np.sign(normal) * half_size
    on_edge, _ = nearest_between_segments(starts, spans, corner - edge, 2 * edge)
    return gaps[rows, best], normal, np.where(best < 3, rises[rows, best] < 0, on_edge)
