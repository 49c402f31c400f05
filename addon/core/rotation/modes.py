"""Blender's rotation modes: the values of a rotation's channels, to quaternions and back."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from . import euler, quaternion

MODES = ("QUATERNION", *euler.ORDERS, "AXIS_ANGLE")

_NO_AXIS = 1e-6  # Below this the axis of a float32 rotation is noise.


def rest_values(mode: str) -> Floats:
    """The channel values of no rotation."""
    if mode == "QUATERNION":
        return quaternion.IDENTITY.copy()
    return np.array([0.0, 0.0, 1.0, 0.0] if mode == "AXIS_ANGLE" else [0.0, 0.0, 0.0])


def to_quaternion(values: ArrayLike, mode: str) -> Floats:
    """The unit quaternions that Blender makes of channel values."""
    values = np.asarray(values, dtype=np.float64)
    if mode == "QUATERNION":
        # Blender reads a zero quaternion as half a turn about X.
        is_zero = ~values.any(axis=-1, keepdims=True)
        return quaternion.normalize(np.where(is_zero, (0.0, 1.0, 0.0, 0.0), values))
    if mode == "AXIS_ANGLE":
        length = np.linalg.norm(values[..., 1:], axis=-1, keepdims=True)
        axis = values[..., 1:] / np.where(length > 0.0, length, 1.0)
        return quaternion.from_rotvec(values[..., :1] * axis)
    return euler.to_quaternion(values, mode)


def from_quaternion(q: ArrayLike, mode: str, near: ArrayLike | None = None) -> Floats:
    """The channel values of each `q`: the plainest, or those nearest the values `near`."""
    if mode in euler.ORDERS:
        return euler.from_quaternion(q, mode, near)
    return track(np.asarray(q)[None], mode, near)[0]


def track(q: ArrayLike, mode: str, near: ArrayLike | None = None) -> Floats:
    """Channel values that are continuous along axis 0, starting nearest the values `near`."""
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        return euler.track(q, mode, near)
    start = rest_values(mode) if near is None else np.asarray(near, dtype=np.float64)
    q = quaternion.continuous(q)
    if mode == "AXIS_ANGLE":
        return _axis_angle_track(q, start)
    return q * np.where((q[:1] * start).sum(axis=-1, keepdims=True) < 0.0, -1.0, 1.0)


def _axis_angle_track(q: Floats, start: Floats) -> Floats:
    """Keep the axis on one side and let the angle change sign and count turns."""
    sine = np.linalg.norm(q[..., 1:], axis=-1, keepdims=True)
    axes = euler.hold(q[..., 1:] / np.maximum(sine, _NO_AXIS), sine < _NO_AXIS, start[..., 1:])
    first_axis = np.broadcast_to(start[..., 1:], axes[:1].shape)
    axes = quaternion.continuous(np.concatenate([first_axis, axes]))[1:]
    angles = 2.0 * np.arctan2((axes * q[..., 1:]).sum(axis=-1, keepdims=True), q[..., :1])
    first_angle = np.broadcast_to(start[..., :1], angles[:1].shape)
    angles = np.unwrap(np.concatenate([first_angle, angles]), axis=0)[1:]
    return np.concatenate([angles, axes], axis=-1)
