"""Finding and locking plants, on legs made from the paths of their feet."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posewright.core.contact.feet import knees
from posewright.core.contact.feet.gait import HEEL, HIP, TOE, Gait
from posewright.core.contact.feet.lock import lock
from posewright.core.contact.feet.signals import ease, envelope, runs
from posewright.core.contact.feet.survey import RestStance, survey
from posewright.core.rotation import quaternion

FOOT = np.array([0.0, -0.15, -0.06])


def gait_of(hips, heels, toes, fps):
    """Legs of two halves of 0.5, bent forwards."""
    reach = heels - hips
    span = np.linalg.norm(reach, axis=-1, keepdims=True)
    forward = np.cross((1, 0, 0), reach / span) * -1
    forward /= np.linalg.norm(forward, axis=-1, keepdims=True)
    knee = hips + reach / 2 + forward * np.sqrt(0.25 - span**2 / 4)
    return Gait(np.stack([hips, knee, heels, toes, toes], axis=2), fps)


def walk(fps=30, slip=0.1, stair=0.0, seconds=3.3, hip=0.93, noise=0.0):
    """A step takes a second: the left foot is down for its first 0.6, the right half a step on."""
    time = np.arange(round(seconds * fps) + 1)[:, None] / fps
    phase = time + np.array([0, 0.5])
    swing = np.clip((phase % 1 - 0.6) / 0.4, 0, 1)
    steps = phase // 1 + swing**2 * (3 - 2 * swing) - (0, 0.5)
    sides = np.broadcast_to((0.1, -0.1), phase.shape)
    heels = np.stack(
        [sides, -0.8 * (steps + 0.3), 0.06 + 0.1 * np.sin(np.pi * swing) + stair * steps], -1
    )
    hips = np.stack([sides, -0.8 * time + 0 * sides, hip + stair * (time - 0.6) + 0 * sides], -1)
    shift = slip * time[..., None] * (0, -0.8, 0)
    heels += np.random.default_rng(1).normal(size=heels.shape) * noise
    return gait_of(hips + shift, heels + shift, heels + shift + FOOT, fps)


def locked(gait, **options):
    found = survey(gait, RestStance(), **options)
    correction = lock(gait, found.held, found.ground, rise=found.rise)
    heels = gait.joints[:, :, HEEL] + correction.ankles
    feet = gait.joints[:, :, TOE] - gait.joints[:, :, HEEL]
    toes = heels + quaternion.rotate(quaternion.from_rotvec(correction.feet), feet)
    return found, correction, heels, toes


@pytest.mark.parametrize("size", [0.01, 200])
@pytest.mark.parametrize("slip", [0, -0.3, 0.3])
@pytest.mark.parametrize("fps", [12, 30, 120])
def test_plants_are_found_at_any_size_frame_rate_and_slip(fps, slip, size):
    gait = walk(fps, slip)
    found = survey(Gait(gait.joints * size + (0, 0, 5 * size), fps), RestStance())
    seconds = np.array(runs(found.held[:, 0, 1]))[:3] / fps
    assert np.allclose(seconds, [(0, 0.6), (1, 1.6), (2, 2.6)], atol=0.03 + 0.5 / fps)
    assert found.floor == pytest.approx(5 * size, abs=0.002 * size)


@pytest.mark.parametrize("noise", [0, 0.001])
def test_planted_points_stay_still_and_above_the_floor(noise):
    found, _, heels, toes = locked(walk(120, noise=noise))
    steps = np.linalg.norm(np.diff(np.stack([heels, toes], axis=2), axis=0), axis=-1)
    assert found.held.mean() > 0.55
    assert steps[found.held].max() < 1e-9
    assert toes[..., 2].min() > found.floor - 1e-9


def test_the_hips_give_way_smoothly_to_a_leg_that_would_overstretch():
    gait = walk(60, slip=0.3, hip=1.0)
    _, correction, heels, _ = locked(gait)
    spans = np.linalg.norm(heels - gait.joints[:, :, HIP] - correction.hips[:, None], axis=-1)
    assert 0.005 < np.linalg.norm(correction.hips, axis=1).max() < 0.06
    assert spans.max() < 0.995
    assert np.abs(np.diff(correction.hips, 2, axis=0)).max() * 60**2 < 5


def test_feet_on_stairs_are_planted_at_their_own_heights():
    gait = walk(stair=0.3, hip=0.85)
    found, _, _, toes = locked(gait)
    assert len(runs(found.held[:, 0, 1])) == 4
    assert np.allclose(toes[[9, 39, 69], 0, 2], [0, 0.3, 0.6], atol=0.005)


def test_a_foot_held_in_the_air_is_not_planted():
    hips = np.array([[0.1, 0, 0.9], [-0.1, 0, 0.9]]) + np.linspace(0, 0.1, 60)[:, None, None] * (
        1,
        0,
        0,
    )
    heels = np.stack([np.tile((0.1, 0, 0.06), (60, 1)), hips[:, 1] + (0, -0.3, -0.4)], axis=1)
    held = survey(gait_of(hips, heels, heels + FOOT, 30), RestStance()).held
    assert held[:, 0].all()
    assert not held[:, 1].any()


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_a_foot_pivots_on_its_planted_toe(seconds):
    time = np.arange(round((seconds + 1) * 30)) / 30
    turns = Rotation.from_rotvec(np.outer(np.clip((time - 0.5) / seconds, 0, 1), (0, 0, 1.2)))
    toes = time[:, None, None] * (0.02, 0, 0)
    heels = toes - turns.apply(FOOT)[:, None]
    _, _, new_heels, new_toes = locked(gait_of(toes + np.array([0, 0, 0.9]), heels, toes, 30))
    assert np.ptp(new_toes, axis=0).max() < 1e-9
    assert np.allclose((new_heels - new_toes)[[0, -1]], (heels - toes)[[0, -1]], atol=0.01)


@pytest.mark.parametrize("frames", [30, 31])
def test_a_cycle_stays_one_with_or_without_its_closing_frame(frames):
    endless = locked(walk(seconds=4.3))[1].ankles[37 : 37 + frames]
    assert np.allclose(locked(walk()[7 : 7 + frames])[1].ankles, endless, atol=1e-3)


def test_a_t_pose_on_the_first_frame_is_left_out():
    joints = walk(120).joints.copy()
    joints[0] += (2, 0, -0.5)
    found, correction, _, _ = locked(Gait(joints, 120))
    assert found.floor == pytest.approx(0, abs=0.002)
    assert not correction.ankles[0].any()


def test_a_treadmill_walk_is_in_place_and_a_slipping_one_is_not():
    assert survey(walk(slip=-1), RestStance()).in_place
    assert not survey(walk(slip=-0.3), RestStance()).in_place


@pytest.mark.parametrize("frames", [1, 2, 3, 5])
def test_the_shortest_clips_are_handled(frames):
    assert np.isfinite(locked(walk()[:frames])[2]).all()


@pytest.mark.parametrize("own_bend", [0, 0.02, -0.1, 1.0])
def test_a_knee_bends_forwards_continuously_and_is_exact_when_planted(own_bend):
    count = 400
    thigh, hinge = np.tile((0, 0, -0.5), (count, 1)), np.tile((1.0, 0, 0), (count, 1))
    shin = Rotation.from_rotvec(hinge * own_bend).apply(thigh)
    reach = (thigh + shin) * (1 - 0.05 * np.linspace(0, 1, count)[:, None] ** 2)
    planted = np.arange(count) >= 100
    upper, lower = knees.leg_turns(thigh, shin, reach, hinge, planted, 50)
    knee = quaternion.rotate(upper, thigh)
    assert np.allclose(knee[0], thigh[0])
    assert np.allclose((knee + quaternion.rotate(lower, shin))[planted], reach[planted], atol=2e-4)
    assert np.abs(np.diff(knee, axis=0)).max() < 0.003
    assert knees.bends(knee, reach - knee)[-1, 0] > 0.5


def test_easing_keeps_what_is_known_and_dies_away():
    known = (np.arange(20) >= 8) & (np.arange(20) <= 10)
    eased = ease(np.ones((20, 1)), known, 3)[:, 0]
    assert np.flatnonzero(eased).tolist() == list(range(5, 14))
    assert (np.diff(eased[4:9]) > 0).all()


def test_an_envelope_is_nowhere_under_its_values():
    values = np.random.default_rng(0).random(100) ** 8
    assert (envelope(values, 4) >= values - 1e-12).all()


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_plants_are_found_through_jitter(fps):
    clean, noisy = (survey(walk(fps, noise=n), RestStance()).held for n in (0, 0.005))
    assert noisy[clean].mean() > 0.8
    near = clean | np.roll(clean, 1, axis=0) | np.roll(clean, -1, axis=0)
    assert not noisy[~near].any()
