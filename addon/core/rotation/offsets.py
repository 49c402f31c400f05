"""Additive offsets: a turn measured on one pose and laid over others."""

from numpy.typing import ArrayLike

from ..arrays import Floats
from . import quaternion
from .checks import unit_quaternions
from .slerp import slerp


def offset_between(base: ArrayLike, pose: ArrayLike, *, local: bool = True) -> Floats:
    """The turn that takes `base` to `pose`: about its own axes if `local`, else its parent's."""
    undo = quaternion.conjugate(unit_quaternions("base", base))
    return _compose(undo, unit_quaternions("pose", pose), local)


def add_offset(
    rotations: ArrayLike, offset: ArrayLike, weight: ArrayLike = 1.0, *, local: bool = True
) -> Floats:
    """Turn `rotations` by the fraction `weight` of `offset`. They keep their hemispheres."""
    turn = slerp(quaternion.IDENTITY, unit_quaternions("offset", offset), weight)
    return _compose(unit_quaternions("rotations", rotations), turn, local)


def _compose(q: Floats, turn: Floats, local: bool) -> Floats:
    return quaternion.multiply(q, turn) if local else quaternion.multiply(turn, q)
