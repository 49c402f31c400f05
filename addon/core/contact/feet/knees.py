"""The turns of thigh and shin that take an ankle somewhere else with the knee on its own side.

A general solver sees each frame alone, and near a straight leg any side is as good as another.
This is its first guess, and is continuous in time.
"""

import numpy as np

from ...arrays import Floats
from ...rotation import quaternion
from ..geometry import dot
from .signals import length, unit

_CLEAR_BEND = np.radians(15)


def bends(thigh: Floats, shin: Floats) -> Floats:
    """The rotation vectors from the thigh's direction to the shin's."""
    return quaternion.to_rotvec(quaternion.between_vectors(thigh, shin))


def leg_turns(thigh: Floats, shin: Floats, reach: Floats, hinge: Floats) -> tuple[Floats, Floats]:
    """World turns of thigh and shin, as quaternions, that make their vectors add up to `reach`.

    `hinge` is the axis about which the knee bends when nothing else says.
    """
    upper, lower = length(thigh), length(shin)
    cosine = (dot(reach, reach) - upper**2 - lower**2) / (2 * upper * lower)
    hinge = unit(hinge - unit(thigh) * dot(hinge, unit(thigh))[:, None])
    bend = _resized(bends(thigh, shin), np.arccos(np.clip(cosine, -1.0, 1.0)), hinge)
    bent_shin = quaternion.rotate(quaternion.from_rotvec(bend), unit(thigh)) * lower[:, None]
    swing = quaternion.between_vectors(thigh + bent_shin, reach)
    return swing, quaternion.multiply(swing, quaternion.between_vectors(shin, bent_shin))


def towards_knee(
    thigh: Floats, shin: Floats, turns: tuple[Floats, Floats], knee: Floats, weight: Floats
) -> tuple[Floats, Floats]:
    """The same turns with the thigh aimed at a planted `knee`, and the shin still at its ankle."""
    thigh, shin = quaternion.rotate(turns[0], thigh), quaternion.rotate(turns[1], shin)
    aimed = unit(thigh + weight[:, None] * (knee - thigh)) * length(thigh)[:, None]
    return (
        quaternion.multiply(quaternion.between_vectors(thigh, aimed), turns[0]),
        quaternion.multiply(quaternion.between_vectors(shin, thigh + shin - aimed), turns[1]),
    )


def _resized(bend: Floats, angle: Floats, hinge: Floats) -> Floats:
    """A bent knee keeps its plane. A nearly straight one gains its bend about the hinge."""
    own = length(bend)
    growth = angle / np.maximum(own, 1e-12)
    forward = dot(bend, hinge)
    sideways = bend - forward[:, None] * hinge
    sideways *= (growth ** (own**2 / (own**2 + _CLEAR_BEND**2)))[:, None]
    needed = np.sqrt(np.maximum(angle**2 - dot(sideways, sideways), 0.0))
    # An overstretched knee comes forward through straight, where a jump would be the exact answer.
    behind = np.maximum(-forward, 1e-12)
    needed -= 2 * behind * np.exp(np.minimum(behind - needed, 0.0) / behind)
    keeps_plane = (growth <= 1) | (forward < -_CLEAR_BEND)
    return np.where(
        keeps_plane[:, None], bend * growth[:, None], sideways + needed[:, None] * hinge
    )
