"""When heels and toes are planted.

The result is `held`, (frames - 1, feet, 2): whether heel and toe stay put from each frame to the
next.
"""

import numpy as np

from ...arrays import Bools, Floats
from ...linear import length, unit
from .gait import HEEL, HIP, SOLE, TOE, Gait
from .signals import running_max, runs, smooth

# Speeds are in leg lengths a second, distances in leg lengths and times in seconds.
_NOISE_TIME = (0.025, 0.1)
_HARMLESS_JITTER = 0.06
_SLOW = (0.25, 0.5)
_SLOW_OF_SWING = 0.25
_SLOW_OF_TRAVEL = 0.1
_SLOW_IF_LEVEL = 1.6
_RISE_COUNTS = 0.6  # a foot still settles as it takes weight
_TRAVELLING = 0.2
_WORST_RETARGET = 0.4
_SHORTEST_PLANT = 0.06
_SHORTEST_REST = 0.2
_LONGEST_GLITCH = 0.035
_LIFTED = 0.035
_NEAR_THE_FLOOR = 0.08
_TOELESS_HEIGHT = 0.3
_WORST_HOVER = 0.3
_LONGEST_DRIFT = 0.15
_DEAD_STILL = 0.01
_LONGEST_ROLL = 0.2
_ROLLING_UP = 0.005
_JUST_OFF = 0.002
_FLAT = 0.7  # the rise of one end of a foot over that of the other
_WOBBLE = np.radians(10)


def find_plants(gait: Gait, level: float | None = None, sensitivity: float = 1.0) -> Bools:
    """Plants of heel and toe apart, on the floor or on anything else that bears weight.

    A point under the height `level` counts as standing at it. A higher `sensitivity` takes
    faster slides for plants.
    """
    held = np.zeros((len(gait) - 1, gait.joints.shape[1], 2), dtype=bool)
    for frames in gait.shots():
        shot = gait[frames]
        if len(shot) < 2:
            continue
        cycle = shot.cycle()
        found = _plants_in_shot(cycle.unroll(shot) if cycle else shot, level, sensitivity)
        start = cycle.period if cycle else 0
        held[frames.start : frames.stop - 1] = found[start : start + len(shot) - 1]
    return held


def is_in_place(gait: Gait, held: Bools) -> bool:
    """Whether the figure walks or runs on the spot, so that its feet slide on purpose."""
    if len(gait) < 4:
        return False
    foot, body = _support_velocities(gait)
    belt = np.median(foot, axis=0)
    speed = float(length(belt))
    one_way = speed > max(0.1 * gait.leg, 0.7 * np.median(length(foot)))
    if one_way and length(np.median(body, axis=0)) < speed / 2:
        along = (gait.joints[:, :, TOE, :2] - gait.body[:, None, :2]) @ unit(belt)
        forth = np.maximum(-np.diff(along, axis=0), 0).sum(axis=0)
        if (forth > 0.15 * gait.leg).sum() >= min(2, len(forth)):
            return True
    # A stylised run may only pedal, and never sweep the ground.
    goes_nowhere = length(gait.body[-1] - gait.body[0]) < 0.1 * gait.leg
    pedals = (
        length(np.ptp(gait.joints[:, :, HEEL] - gait.body[:, None], axis=0)).min() > 0.2 * gait.leg
    )
    return bool(goes_nowhere and pedals and held.any(axis=(1, 2)).mean() < 0.25 and gait.cycle())


def _velocity(gait: Gait, track: Floats) -> Floats:
    """Smoothed over as many frames as the clip's jitter calls for."""
    least, most = (int(seconds * gait.fps) for seconds in _NOISE_TIME)
    radius = min(max(int(gait.jitter / _HARMLESS_JITTER), least), most)
    return smooth(np.diff(track, axis=0) * gait.fps, radius)


def _support_velocities(gait: Gait) -> tuple[Floats, Floats]:
    """Level velocities of the lowest point and of the body, while that point is at its low."""
    points = gait.joints[:, :, SOLE].reshape(len(gait), -1, 3)
    heights = np.maximum(points[1:, :, 2], points[:-1, :, 2])
    lowest = heights.min(axis=1)
    down = np.flatnonzero(lowest + running_max(-lowest, gait.frames_in(0.4)) < _LIFTED * gait.leg)
    foot = _velocity(gait, points)[down, heights.argmin(axis=1)[down], :2]
    return foot, _velocity(gait, gait.body)[down, :2]


def _slip(gait: Gait) -> float:
    """The share of the body's travel that the legs do not step, as after a bad retarget."""
    foot, body = _support_velocities(gait)
    speeds = length(body)
    moving = speeds > _TRAVELLING * gait.leg
    if not moving.any():
        return 0.0
    shares = (foot * body).sum(axis=1)[moving] / speeds[moving] ** 2
    return float(np.clip(np.median(shares), -_WORST_RETARGET, _WORST_RETARGET))


def _plants_in_shot(gait: Gait, level: float | None, sensitivity: float) -> Bools:
    # Without the slip, plants are found as on the motion before it was retargeted.
    points = gait.joints[:, :, SOLE].copy()
    points[..., :2] -= _slip(gait) * gait.body[:, None, None, :2]
    if level is not None:
        points[..., 2] += np.maximum(level - gait.soles, 0)[..., None]
    speeds = length(_velocity(gait, points) * (1, 1, _RISE_COUNTS)) / gait.leg
    travel = length(_velocity(gait, gait.body)[:, :2]) / gait.leg
    slow = np.clip(_SLOW_OF_SWING * np.quantile(speeds, 0.95), *_SLOW) + _SLOW_OF_TRAVEL * travel
    pace = speeds / (sensitivity * slow[:, None, None])
    pace[_is_level(gait)] /= _SLOW_IF_LEVEL

    held = np.zeros(pace.shape, dtype=bool)
    for foot, part in np.ndindex(*pace.shape[1:]):
        if part == 0 or gait.has_toe[foot]:
            held[:, foot, part] = _pauses(
                gait, points[:, foot, part], pace[:, foot, part], sensitivity
            )
    _drop_unsupported(gait, points, held)
    for foot in np.flatnonzero(gait.has_toe):
        _free_pivots(gait, points[:, foot], held[:, foot])
    _trust_level_plants(gait, held)
    _trust_still_plants(gait, held)
    return held


def _pauses(gait: Gait, track: Floats, pace: Floats, sensitivity: float) -> Bools:
    """The steps on which one point is slow, stays down and does not wander off."""
    slow = pace < 1
    for start, stop in runs(~slow):
        if start > 0 and stop < len(slow) and stop - start <= _LONGEST_GLITCH * gait.fps - 1:
            slow[start:stop] = True
    heights = np.maximum(track[1:, 2], track[:-1, 2])
    for start, stop in runs(slow):
        slow[start:stop] = heights[start:stop] - np.median(heights[start:stop]) < _LIFTED * gait.leg

    held = np.zeros_like(slow)
    for start, stop in runs(slow):
        if stop - start >= gait.frames_in(_SHORTEST_PLANT) and pace[start:stop].min() < 0.7:
            reach = _LONGEST_DRIFT * gait.leg * sensitivity
            held[start:stop] = _steady(gait, track[start : stop + 1], reach)
    return held


def _steady(gait: Gait, track: Floats, reach: float) -> Bools:
    """The steps of a track that stay within `reach` of a place where it rests.

    What is left moves too far to be a fault: it is a slide or a pivot that was meant.
    """
    if length(track - (track.min(axis=0) + track.max(axis=0)) / 2).max() <= reach:
        return np.ones(len(track) - 1, dtype=bool)
    steady = np.zeros(len(track) - 1, dtype=bool)
    free = np.ones(len(track), dtype=bool)
    speeds = length(smooth(np.diff(track, axis=0), gait.frames_in(_SHORTEST_PLANT))) * gait.fps
    for rest in np.argsort(speeds, kind="stable")[: np.count_nonzero(speeds < 3 * reach)].tolist():
        if not (free[rest] and free[rest + 1]):
            continue
        near = free & (length(track - track[rest]) <= reach)
        start, stop = next(run for run in runs(near) if run[1] > rest)
        steady[start : stop - 1] = stop - start > gait.frames_in(_SHORTEST_PLANT)
        margin = gait.frames_in(_SHORTEST_REST)
        free[max(start - margin, 0) : stop + margin] = False
    return steady


def _drop_unsupported(gait: Gait, points: Floats, held: Bools) -> None:
    """Off the floor, a pause is a plant only if the body moves over the foot, not with it."""
    soles = points[..., 2].min(axis=-1)
    stances = [
        (foot, start, stop, float(np.median(soles[start : stop + 1, foot])))
        for foot in range(held.shape[1])
        for start, stop in runs(held[:, foot].any(axis=1))
    ]
    lowest = soles.min(axis=1)
    ground = float(np.quantile(lowest, 0.05)) + _NEAR_THE_FLOOR * gait.leg
    ground = min([ground, *(height for *_, height in stances)])
    troughs = lowest + running_max(-lowest, gait.frames_in(0.3)) < _LIFTED * gait.leg
    for foot, start, stop, height in stances:
        floor, is_knee = ground, not gait.segments[0, foot, 1]
        if not (gait.has_toe[foot] or is_knee):
            floor = min(soles[:, foot].min(), ground + _TOELESS_HEIGHT * gait.leg)
        if height - max(floor, ground) < _NEAR_THE_FLOOR * gait.leg:
            continue
        frames = slice(start, stop + 1)
        landed = (troughs[frames] & (soles[frames, foot] <= lowest[frames])).any()
        lasts = stop - start >= gait.frames_in(_SHORTEST_REST)
        foot_spread = length(points[frames, foot].std(axis=0)).min()
        hip_spread = length(gait.joints[frames, foot, HIP].std(axis=0))
        # Inertial mocap lets the whole figure float, but a figure on one leg still stands on it.
        on_one_leg = (soles[frames].max(axis=1) - height).mean() > _WORST_HOVER * gait.leg / 2
        floats = landed and on_one_leg and height - ground < _WORST_HOVER * gait.leg
        if is_knee or not (floats or ((landed or lasts) and foot_spread < hip_spread / 2)):
            held[start:stop, foot] = False


def _is_level(gait: Gait) -> Bools:
    """(frames - 1, feet, 2) where a heel or a toe neither rises nor falls at all for a while."""
    rises = np.abs(np.diff(gait.joints[:, :, SOLE, 2], axis=0))
    level = np.zeros(rises.shape, dtype=bool)
    for foot, part in np.ndindex(*rises.shape[1:]):
        for start, stop in runs(rises[:, foot, part] * gait.fps < _DEAD_STILL * gait.leg):
            level[start:stop, foot, part] = stop - start >= gait.frames_in(_SHORTEST_REST)
    return level


def _trust_level_plants(gait: Gait, held: Bools) -> None:
    """After standing dead level, a foot has left the ground once it rises flat, however slowly."""
    heights = gait.joints[:, :, SOLE, 2]
    level = _is_level(gait)[..., 0]
    for foot in range(held.shape[1]):
        for start, stop in runs(held[:, foot].any(axis=1)):
            if core := _core(gait, level[:, foot], start, stop):
                rises = (heights[start : stop + 1, foot] - heights[core.start, foot]) / gait.leg
                off = rises.min(axis=1) > np.maximum(_JUST_OFF, _FLAT * rises.max(axis=1))
                down = start + np.flatnonzero(~off)
                held[start : down[0], foot] = held[down[-1] : stop, foot] = False


def _core(gait: Gait, marks: Bools, start: int, stop: int) -> range | None:
    """The marked steps of a plant, if they are in one piece and too many to be chance."""
    pieces = [range(start + first, start + last) for first, last in runs(marks[start:stop])]
    least = max(gait.frames_in(_SHORTEST_PLANT), (stop - start) // 4)
    return pieces[0] if len(pieces) == 1 and len(pieces[0]) > least else None


def _trust_still_plants(gait: Gait, held: Bools) -> None:
    """A plant that is dead still was made so, and its landing and lifting are meant."""
    still = length(np.diff(gait.joints[:, :, SOLE], axis=0)) * gait.fps < _DEAD_STILL * gait.leg
    roll = gait.frames_in(_LONGEST_ROLL)
    for foot, part in np.ndindex(*held.shape[1:]):
        for start, stop in runs(held[:, foot, part]):
            if not (core := _core(gait, still[:, foot, part], start, stop)):
                continue
            heights = gait.joints[:, foot, HEEL + part, 2]
            for first, last in ((start, core.start), (core.stop, stop)):
                rise = heights[first : last + 1].max() - heights[core.start]
                if last - first <= roll or rise > _ROLLING_UP * gait.leg:
                    held[first:last, foot, part] = False


def _free_pivots(gait: Gait, points: Floats, held: Bools) -> None:
    """Where a foot turns further than it would wobble, only its stiller end is planted."""
    direction = unit(points[:, TOE - HEEL] - points[:, 0])
    moves = length(_velocity(gait, points))
    for start, stop in runs(held.all(axis=1)):
        for first, last in runs(~_steady(gait, direction[start : stop + 1], _WOBBLE)):
            turning = slice(start + first, start + last)
            held[turning, moves[turning].sum(axis=0).argmax()] = False
