import numpy as np
import pytest
from scipy.interpolate import BPoly, PchipInterpolator

from posewright.core.rotation import euler, fitting, modes, quaternion
from posewright.core.rotation.fitting import fit_keys

TOLERANCE = np.radians(0.1)
every_mode = pytest.mark.parametrize("mode", modes.MODES)


def wander(keys, seed=0):
    spline = PchipInterpolator(keys, np.random.default_rng(seed).uniform(-1.5, 1.5, (len(keys), 3)))
    return lambda frames: euler.to_quaternion(spline(frames), "XYZ")


def spin(degrees_a_frame, axis=(0, 0, 1)):
    return lambda frames: quaternion.from_rotvec(
        np.radians(degrees_a_frame) * np.outer(frames, axis)
    )


def play(keys, mode, frames):
    """Evaluate the keys as Bezier segments, from their handles alone."""
    channels = []
    for channel, values in enumerate(keys.values.T):
        left, right = keys.handles(channel)
        points = [values[:-1], right[:-1, 1], left[1:, 1], values[1:]]
        channels.append(BPoly(points, keys.frames)(frames))
    return modes.to_quaternion(np.stack(channels, axis=1), mode)


@every_mode
@pytest.mark.parametrize("seed", range(3))
def test_the_keys_follow_the_motion_and_report_their_error(mode, seed):
    asked = [1, 14.5, 40, 47, 100]
    motion, frames = wander(asked, seed), np.arange(1.0, 101)
    keys = fit_keys(motion, asked, mode, TOLERANCE)
    error = quaternion.angle_between(play(keys, mode, frames), motion(frames)).max()
    assert error <= TOLERANCE
    assert keys.error == pytest.approx(error, abs=1e-5)
    assert keys.frames[~keys.added].tolist() == asked
    assert len(keys.frames) < 60


def test_a_looser_tolerance_takes_fewer_keys():
    motion = wander([0, 40, 80, 120])
    counts = [
        len(fit_keys(motion, [0, 120], "QUATERNION", np.radians(degrees)).frames)
        for degrees in (0.01, 0.1, 1, 10)
    ]
    assert counts == sorted(set(counts), reverse=True)


@every_mode
def test_a_spin_keeps_its_turns_between_frames_too(mode):
    keys = fit_keys(spin(30), [0, 24], mode, TOLERANCE)
    played = play(keys, mode, np.linspace(0, 24, 241))
    travel = quaternion.angle_between(played[1:], played[:-1]).sum()
    assert np.degrees(travel) == pytest.approx(720, abs=0.1)


@every_mode
def test_large_steps_take_the_short_way(mode):
    poses = quaternion.normalize(np.random.default_rng(1).normal(size=(60, 4)))
    keys = fit_keys(lambda frames: poses[frames.astype(int)], np.arange(60), mode, TOLERANCE)
    played = play(keys, mode, np.linspace(0, 59, 59 * 20 + 1))
    travel = quaternion.angle_between(played[1:], played[:-1]).reshape(59, 20).sum(axis=1)
    shortest = quaternion.angle_between(poses[1:], poses[:-1])
    assert (travel < shortest + np.radians(60)).all()


def test_lines_stay_lines_only_where_they_fit():
    as_euler = fit_keys(spin(5), [0, 20], "XYZ", TOLERANCE, interpolation=fitting.LINEAR)
    assert as_euler.interpolation.tolist() == [fitting.LINEAR] * 2
    as_quaternion = fit_keys(
        spin(5), [0, 20], "QUATERNION", TOLERANCE, interpolation=fitting.LINEAR
    )
    assert as_quaternion.interpolation[0] == fitting.BEZIER


def test_a_corner_gets_free_handles_and_no_extra_keys():
    keys = fit_keys(lambda frames: spin(5)(np.abs(frames)), [-10, 0, 10], "ZXY", TOLERANCE)
    assert keys.smooth.tolist() == [True, False, True]


@every_mode
def test_one_key_is_a_pose(mode):
    keys = fit_keys(spin(10), [3], mode, TOLERANCE)
    assert quaternion.angle_between(modes.to_quaternion(keys.values, mode), spin(10)([3])) < 1e-12
    assert keys.handles(0)[0].shape == (1, 2)


@pytest.mark.parametrize(("keys", "tolerance"), [([], 1), ([2, 1], 1), ([1], 0), ([1], np.nan)])
def test_bad_arguments_are_refused(keys, tolerance):
    with pytest.raises(ValueError, match=r"keys|tolerance"):
        fit_keys(spin(1), keys, "XYZ", tolerance)
