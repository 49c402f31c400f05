"""The turns of thigh and shin that take an ankle somewhere else with the knee on its own side.

A general solver sees each frame alone, and near a straight leg any side is as good as another.
This is its first guess, and is continuous in time.
"""

import numpy as np

from ...arrays import Bools, Floats
from ...linear import dot, length, unit
from ...rotation import quaternion
from .signals import ease, runs

_NEGLIGIBLE = 1e-3  # of the squared angle: a miss of about 1e-4 leg lengths
_CLEAR_BEND = np.radians(15)


def bends(thigh: Floats, shin: Floats) -> Floats:
    """The rotation vectors from the thigh's direction to the shin's."""
    return quaternion.to_rotvec(quaternion.between_vectors(thigh, shin))


def leg_turns(
    thigh: Floats, shin: Floats, reach: Floats, hinge: Floats, planted: Bools, blend: int
) -> tuple[Floats, Floats]:
    """World turns of thigh and shin, as quaternions, that make their vectors add up to `reach`.

    `hinge` is the axis about which the knee bends when nothing else says. Where the foot is not
    `planted` it may miss a little, so that a knee can pass through straight within `blend` frames.
    """
    upper, lower = length(thigh), length(shin)
    cosine = (dot(reach, reach) - upper**2 - lower**2) / (2 * upper * lower)
    hinge = unit(hinge - unit(thigh) * dot(hinge, unit(thigh))[:, None])
    angle = np.arccos(np.clip(cosine, -1.0, 1.0))
    bend = _resized(bends(thigh, shin), angle, hinge)
    bend = _exact_where_planted(bend, angle, hinge, planted, blend)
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


def _exact_where_planted(
    bend: Floats, angle: Floats, hinge: Floats, planted: Bools, blend: int
) -> Floats:
    """A plant in which the knee would pass through straight keeps it on one side throughout."""
    forward = dot(bend, hinge)
    missing = np.maximum(angle**2 - dot(bend, bend), 0.0)
    change = np.zeros(len(bend))
    for start, stop in runs(planted):
        frames = slice(start, stop)
        if missing[frames].max() > _NEGLIGIBLE:
            exact = np.sqrt(forward[frames] ** 2 + missing[frames])
            change[frames] = np.copysign(exact, forward[frames].sum()) - forward[frames]
    return bend + ease(change[:, None], planted, blend) * hinge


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
