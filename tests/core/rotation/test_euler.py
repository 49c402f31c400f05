import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posewright.core.rotation import euler, quaternion

every_convention = pytest.mark.parametrize(
    ("order", "moving"),
    [(order, moving) for order in euler.ORDERS + euler.PROPER_ORDERS for moving in (False, True)],
)
RNG = np.random.default_rng(0)
ANGLES = RNG.uniform(-7, 7, size=(300, 3))


def close(actual, expected, tolerance=1e-12):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def sequence(order):
    return ["XYZ".index(letter) for letter in order] if order in euler.ORDERS else [0, 1, 2]


def oracle(angles, order, moving):
    return Rotation.from_euler(order if moving else order.lower(), angles[..., sequence(order)])


def locks(order):
    return (-np.pi / 2, np.pi / 2) if order in euler.ORDERS else (0, np.pi)


@every_convention
def test_conversions_agree_with_scipy(order, moving):
    expected = oracle(ANGLES, order, moving)
    q = euler.to_quaternion(ANGLES, order, moving=moving)
    close(quaternion.to_matrix(q), expected.as_matrix())
    angles = euler.from_quaternion(q, order, moving=moving)
    close(angles[:, sequence(order)], expected.as_euler(order if moving else order.lower()))


@every_convention
def test_the_rotation_is_exact_at_and_next_to_lock(order, moving):
    angles = ANGLES.copy()
    gaps = np.resize([0, 1e-15, 1e-13, -1e-10, 1e-7, 1e-4, 0], len(angles))
    angles[:, sequence(order)[1]] = np.resize(locks(order), len(angles)) + gaps
    q = euler.to_quaternion(angles, order, moving=moving)
    back = euler.from_quaternion(q, order, moving=moving)
    close(oracle(back, order, moving).as_matrix(), oracle(angles, order, moving).as_matrix())
    close(euler.lock_distance(q, order, moving=moving), np.abs(gaps))
    close(euler.from_quaternion(-q, order, near=angles, moving=moving), angles, 2e-6)


@every_convention
def test_near_chooses_the_branch_and_the_turns(order, moving):
    q = euler.to_quaternion(ANGLES, order, moving=moving)
    close(euler.from_quaternion(q, order, near=ANGLES + 0.3, moving=moving), ANGLES, 1e-10)


@every_convention
def test_a_track_counts_turns_and_passes_through_lock(order, moving):
    time = np.linspace(0, 1, 145)
    angles = np.empty((len(time), 3))
    angles[:, sequence(order)] = np.stack([9 + 8 * time, 4 * np.pi * time, -5 * time], axis=1)
    signs = np.resize([1, -1, -1], len(time))[:, None]
    q = euler.to_quaternion(angles, order, moving=moving) * signs
    result = euler.track(q, order, near=angles[0], moving=moving)
    close(result, angles, 0.05)
    close(quaternion.angle_between(euler.to_quaternion(result, order, moving=moving), q), 0)


def test_a_track_holds_still_in_lock_despite_single_precision():
    angles = np.radians([[40, 90, 10]] * 5 + [[40, 80, 10]] + [[40, 90, 10]] * 5)
    q = euler.to_quaternion(angles, "XYZ") + 3e-8 * RNG.normal(size=(11, 4))
    close(euler.track(q, "XYZ"), angles, 1e-5)


def test_tracks_side_by_side_match_going_step_by_step():
    q = quaternion.normalize(RNG.normal(size=(30, 5, 4)))
    expected = [euler.from_quaternion(q[0], "YZX")]
    for step in q[1:]:
        expected.append(euler.from_quaternion(step, "YZX", near=expected[-1]))
    close(euler.track(q, "YZX"), expected, 1e-10)


def test_yaw_pitch_roll_is_blenders_xyz():
    roll, pitch, yaw = 0.1, 0.2, 0.3
    q = euler.to_quaternion([roll, pitch, yaw], "ZYX", moving=True)
    close(q, euler.to_quaternion([roll, pitch, yaw], "XYZ"))
    close(quaternion.to_matrix(q), Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_matrix())


def test_an_unknown_order_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"XYZ.*ZYZ.*'XXY'"):
        euler.to_quaternion([0, 0, 0], "XXY")
