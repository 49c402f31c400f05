"""Keeping ankles within the reach of their legs, without a pop of the knee."""

import numpy as np

from ...arrays import Bools, Floats
from ...linear import length, unit
from .gait import HEEL, HIP, Gait
from .signals import ease, envelope

# A knee moves ever faster as its leg nears straight, so it may lose only part of its bend.
_BEND_KEPT = 0.6
_BEND_GAINED = np.radians(30)
_SPEED_GAINED = 1.03
_HARMLESS_SPEED = np.radians(120)  # a second
_GIVE_TIME = 0.12
_STAY_PUT = 0.3  # the cost of moving a plant, against that of moving the hips
_SHIFT_STEPS = 8
_MOST_ROUNDS = 24
_SETTLED = 1e-5  # leg lengths


def longest_spans(gait: Gait) -> Floats:
    """(frames, feet) how far each ankle may be from its hip."""
    own_span = length(gait.joints[:, :, HEEL] - gait.joints[:, :, HIP])
    return np.maximum(_span(gait, _bend(gait, own_span) * _BEND_KEPT), own_span)


def easiest_shift(legs: Floats, furthest: Floats) -> Floats:
    """The level shift of a whole plant that spares the hips most of their giving way.

    `legs` (frames, 3) run from the hip to the planted ankle.
    """
    shift = np.zeros(3)
    for _ in range(_SHIFT_STEPS):
        excess = np.maximum(length(legs + shift) - furthest, 0.0)
        if not excess.any():
            break
        # Weighting by the excess itself goes for the worst frame, which is what shows.
        weights, slopes = excess / excess.sum(), unit(legs + shift)[:, :2]
        normal = (slopes.T * weights) @ slopes + _STAY_PUT * np.eye(2)
        shift[:2] -= (
            np.linalg.solve(normal, (weights * excess) @ slopes + _STAY_PUT * shift[:2]) / 2
        )
    return shift


def fit_legs(gait: Gait, ankles: Floats, planted: Bools) -> tuple[Floats, Floats]:
    """A smooth shift of the hips (frames, 3), and the ankles (frames, feet, 3) that go with it.

    The hips give way to a planted ankle, and a free ankle gives way to the hips. No knee
    straightens out, or bends much faster than the clip's knees ever did.
    """
    hips = gait.joints[:, :, HIP]
    own_span = length(gait.joints[:, :, HEEL] - hips)
    own_bend = _bend(gait, own_span)
    nearest = np.minimum(_span(gait, np.minimum(own_bend + _BEND_GAINED, np.pi)), own_span)
    furthest = longest_spans(gait)
    own_speed = np.abs(np.diff(own_bend, axis=0)).max(initial=0.0)
    speed = max(_SPEED_GAINED * own_speed, _HARMLESS_SPEED / gait.fps)

    shift = _give_way(gait, ankles - hips, planted, nearest, -1)
    for _ in range(_MOST_ROUNDS):
        legs = ankles - hips - shift[:, None]
        bend = _bend(gait, np.minimum(length(legs), furthest))
        calm = _no_steeper(bend, speed)
        touched = (ankles != gait.joints[:, :, HEEL]).any(axis=-1) | shift.any(axis=-1)[:, None]
        furthest = np.where(
            touched & (calm > bend + 1e-9), np.minimum(_span(gait, calm), furthest), furthest
        )
        more = _give_way(gait, legs, planted, furthest, 1)
        shift += more
        if np.abs(more).max() < _SETTLED * gait.leg:
            break
    for knee in np.flatnonzero(gait.segments[0, :, 1] == 0).tolist():
        shift += _onto_thigh(gait, ankles[:, knee] - hips[:, knee] - shift, knee, planted[:, knee])
    legs = ankles - hips - shift[:, None]
    excess = np.maximum(length(legs) - furthest, 0.0) * ~planted
    return shift, ankles - unit(legs) * excess[..., None]


def _give_way(gait: Gait, legs: Floats, planted: Bools, bounds: Floats, sign: int) -> Floats:
    """Along each planted leg in turn, so that it is no longer (+1) or shorter (-1) than allowed."""
    shift = np.zeros((len(gait), 3))
    for foot in range(legs.shape[1]):
        leg = legs[:, foot] - shift
        excess = np.maximum(sign * (length(leg) - bounds[:, foot]), 0.0) * planted[:, foot]
        if excess.any():
            rounded = envelope(excess, max(gait.frames_in(_GIVE_TIME), 1))
            shift += sign * rounded[:, None] * unit(leg)
    return shift


def _onto_thigh(gait: Gait, thigh: Floats, knee: int, planted: Bools) -> Floats:
    """A planted knee leaves no slack: the hip must be exactly one thigh away."""
    excess = length(thigh) - gait.segments[:, knee, 0]
    return ease(excess[:, None] * unit(thigh), planted, gait.frames_in(_GIVE_TIME))


def _no_steeper(values: Floats, slope: float) -> Floats:
    """The lowest curve that is nowhere under `values` and changes by at most `slope` a frame."""
    ramp = slope * np.arange(len(values))[:, None]
    after = np.maximum.accumulate(values + ramp) - ramp
    before = np.maximum.accumulate((values - ramp)[::-1])[::-1] + ramp
    return np.maximum(after, before)


def _bend(gait: Gait, span: Floats) -> Floats:
    """The knee's angle from straight when hip and ankle are `span` apart."""
    thigh, shin = gait.segments[..., 0], gait.segments[..., 1]
    cosine = (span**2 - thigh**2 - shin**2) / np.maximum(2 * thigh * shin, 1e-300)
    bend: Floats = np.arccos(np.clip(np.where(shin > 0, cosine, 1.0), -1.0, 1.0))
    return bend


def _span(gait: Gait, bend: Floats) -> Floats:
    thigh, shin = gait.segments[..., 0], gait.segments[..., 1]
    return np.sqrt(np.maximum(thigh**2 + shin**2 + 2 * thigh * shin * np.cos(bend), 0.0))
