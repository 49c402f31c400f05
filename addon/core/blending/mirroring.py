"""Swapping the left and the right of a pose. Arrays have a row for each bone."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..rotation import quaternion
from ..transforms import turn
from .poses import Pose

_LOPSIDED = 0.02  # Of the rig's size.
_MOST_POSED = np.radians(120.0)  # Beyond this, twins differ in their axes and not in their pose.
_NEARLY_ALL = 0.9
_FLIPS = np.eye(3) - 2.0 * np.eye(3)[:, None] * np.eye(3)


class Sides(NamedTuple):
    """A rig at rest, and the mirror between its halves."""

    rest: Floats
    """(bones, 4, 4), in the armature's space."""
    parents: Ints
    """-1 for a root."""
    twins: Ints
    reflection: Floats
    has_local_location: Bools


def mirror(pose: Pose, sides: Sides) -> Pose:
    """Give each bone the mirror image of its twin's transform."""
    rest, parents, twins = sides.rest, sides.parents, sides.twins
    above = np.concatenate([rest, np.eye(4)[None]])[parents]
    offsets = np.linalg.inv(above) @ rest
    turns, heads = offsets[:, :3, :3], offsets[:, :3, 3]
    # The reflections from a twin's space to the bone's, and between the spaces of their parents.
    axes, outer = (
        np.linalg.inv(space) @ sides.reflection @ space[twins]
        for space in (rest[:, :3, :3], above[:, :3, :3])
    )
    shift = np.zeros_like(heads)
    if shared := _shared_flip(sides, offsets):
        flip, fits = shared
        axes[fits], outer[fits] = flip, _between_parents(flip, sides)[fits]
        shift = (turn(outer, heads[twins]) - heads) * (fits & (parents >= 0))[:, None]

    location, rotation, scale = (part[twins] for part in pose)
    # An axis of rotation is a pseudovector: a reflection also reverses it.
    rotation = np.concatenate([rotation[:, :1], -turn(axes, rotation[:, 1:])], axis=1)
    # A location that is not local runs along the axes of the parent.
    along = np.where(sides.has_local_location[:, None, None], turns, np.eye(3))
    return Pose(
        turn(np.linalg.inv(along), turn(outer @ along[twins], location) + shift),
        quaternion.multiply(_rest_difference(turns, axes, outer, twins), rotation),
        turn(axes * axes, scale),
    )


def _shared_flip(sides: Sides, offsets: Floats) -> tuple[Floats, Bools] | None:
    """If the rest pose is itself a pose, the flip of one axis that takes bones to their twins.

    Imported rigs often rest in a frame of their clip, which says nothing about what is symmetric.
    Returns the flip, and the bones that it holds for.
    """
    heads, twins = sides.rest[:, :3, 3], sides.twins
    allowed = _LOPSIDED * np.ptp(heads, axis=0).max()
    from_root = heads - heads[np.argmin(sides.parents)]
    if np.abs(from_root - from_root[twins] @ sides.reflection).max() <= allowed:
        return None
    is_root, local = sides.parents < 0, offsets[:, :3, 3]
    for flip in _FLIPS:
        apart = _rest_difference(offsets[:, :3, :3], flip, _between_parents(flip, sides), twins)
        fits = (np.abs(local - local[twins] @ flip).max(axis=1) <= allowed) | is_root
        fits &= quaternion.angle_between(apart, quaternion.IDENTITY) < _MOST_POSED
        if fits.mean() >= _NEARLY_ALL and fits[is_root].all():
            return flip, fits
    return None


def _between_parents(flip: Floats, sides: Sides) -> Floats:
    return np.where((sides.parents >= 0)[:, None, None], flip, sides.reflection)


def _rest_difference(turns: Floats, axes: Floats, outer: Floats, twins: Ints) -> Floats:
    """The rotation from each bone at rest to the mirror image of its twin at rest."""
    mirrored = outer @ turns[twins] @ np.linalg.inv(axes)
    return quaternion.from_matrix(np.linalg.inv(turns) @ mirrored)
