"""Which way a knee or an elbow bends. Directions are in the space of its lower bone at rest."""

from typing import Literal

import numpy as np

from ..arrays import Floats
from ..rotation import quaternion
from .ranges import JointRange, across, limb_axes, unit

Evidence = Literal["clip", "rest pose", "facing"]

_FULL_BEND = np.radians(150.0)
_CLEAR_BEND = np.radians(15.0)
_SLIGHT_BEND = np.radians(1.0)
_AGREES = np.cos(np.radians(45.0))
_NEAR_A_BONE_AXIS = np.cos(np.radians(15.0))
_MOST_ASKEW = np.sin(np.radians(25.0))
_ON_ONE_AXIS = np.sin(np.radians(0.4) / 2)


def find_hinge(
    upper: Floats, lower: Floats, expected: Floats, turns: Floats
) -> tuple[JointRange, Evidence]:
    """The hinge between segments that run along `upper` and `lower`, and what decided it.

    `expected` is the way that anatomy says the far end should move; `turns` are the lower
    bone's rotations in a clip, (frames, 4).
    """
    evidence: Evidence = "clip"
    axis = _axis_in_clip(upper, lower, turns)
    if axis is None:
        axis, evidence = _axis_at_rest(upper, lower, expected)
    rest_bend = np.arctan2(np.cross(upper, lower) @ axis, across(upper, axis) @ lower)
    straight = min(-rest_bend, 0.0)
    bounds = np.array([[straight, max(_FULL_BEND - rest_bend, 0.0)], [0, 0], [0, 0]])
    return JointRange(limb_axes(lower, axis), bounds), evidence


def _axis_in_clip(upper: Floats, lower: Floats, turns: Floats) -> Floats | None:
    swings = quaternion.swing_twist(turns, lower)[0][:, 1:]
    if np.linalg.norm(swings, axis=1).max() < np.sin(_CLEAR_BEND / 2):
        return None
    # A true hinge may sit askew on its bone. Anything else is judged without its twist.
    axis = _main_direction(turns[:, 1:])
    off_axis = np.linalg.norm(across(turns[:, 1:], axis), axis=1).max()
    if off_axis > _ON_ONE_AXIS or abs(axis @ lower) > _MOST_ASKEW:
        axis = _main_direction(swings)
    bends = np.cross(upper, quaternion.rotate(turns, lower)) @ axis
    return axis if np.sum(bends**3) >= 0 else -axis


def _axis_at_rest(upper: Floats, lower: Floats, expected: Floats) -> tuple[Floats, Evidence]:
    bent, usual = np.cross(upper, lower), unit(np.cross(lower, expected))
    bend = np.arctan2(np.linalg.norm(bent), upper @ lower)
    # A slight bend may be knock knees, or the angle at which an arm is carried.
    rigged_so = np.abs(unit(bent)).max() > _NEAR_A_BONE_AXIS and unit(bent) @ usual > _AGREES
    if bend > _CLEAR_BEND or (bend > _SLIGHT_BEND and rigged_so):
        return _snapped(unit(bent)), "rest pose"
    return _snapped(usual), "facing"


def _snapped(axis: Floats) -> Floats:
    """Riggers roll a bone so that one of its own axes is the hinge."""
    return np.round(axis) if np.abs(axis).max() > _NEAR_A_BONE_AXIS else axis


def _main_direction(vectors: Floats) -> Floats:
    return np.linalg.eigh(vectors.T @ vectors)[1][:, -1]
