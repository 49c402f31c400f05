import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posewright.core.rotation import euler, gimbal, modes, quaternion

RNG = np.random.default_rng(0)
POSES = quaternion.normalize(RNG.normal(size=(50, 4)))
every_order = pytest.mark.parametrize("order", euler.ORDERS)


@every_order
def test_the_margin_is_what_scipys_middle_angle_leaves(order):
    middle = Rotation.from_quat(np.roll(POSES, -1, axis=1)).as_euler(order.lower())[:, 1]
    expected = np.pi / 2 - np.abs(middle)
    assert_allclose(gimbal.margins(POSES[None])[:, euler.ORDERS.index(order)], expected)
    assert_allclose(gimbal.angle_margins(np.pi - middle), expected)


@every_order
def test_each_ring_axis_is_the_one_its_angle_turns_about(order):
    angles = RNG.uniform(-3, 3, 3)
    nudged = euler.to_quaternion(angles + 0.1 * np.eye(3), order)
    turns = quaternion.multiply(nudged, quaternion.conjugate(euler.to_quaternion(angles, order)))
    assert_allclose(quaternion.to_rotvec(turns), 0.1 * gimbal.ring_axes(angles, order), atol=1e-12)


def test_lock_between_two_samples_counts_unless_they_are_stepped():
    middle = np.radians([0, 60, 130, 170])
    assert_allclose(np.degrees(gimbal.played_margins(middle)), [90, 0, 40, 80])
    assert_allclose(np.degrees(gimbal.played_margins(middle, False)), [90, 30, 40, 80])
    rotations = euler.to_quaternion(np.outer(middle, [0, 1, 0]), "XYZ")
    assert gimbal.track_margins(np.arange(4.0), rotations)[0] < gimbal.DANGER


def test_quaternions_are_advised_where_no_order_is_safe():
    assert gimbal.best_mode(np.radians([5, 10, 1, 0, 19, 3]), "XYZ") == "QUATERNION"
    assert gimbal.best_mode(np.radians([5, 40, 1, 0, 40, 3]), "XYZ") == "XZY"
    assert gimbal.best_mode(np.radians([5, 40, 1, 0, 40, 3]), "ZXY") == "ZXY"


@pytest.mark.parametrize("mode", modes.MODES)
def test_every_mode_holds_every_rotation(mode):
    poses = np.concatenate([[quaternion.IDENTITY], POSES, [-quaternion.IDENTITY]])
    for values in (modes.track(poses, mode), modes.from_quaternion(poses, mode)):
        assert quaternion.angle_between(modes.to_quaternion(values, mode), poses).max() < 1e-12


def test_axis_angle_counts_the_turns_of_a_spin():
    angles = np.radians(np.arange(0, 721, 30))
    values = modes.track(quaternion.from_rotvec(np.outer(angles, [0, 0, 1])), "AXIS_ANGLE")
    assert_allclose(values[:, :1] * values[:, 1:], np.outer(angles, [0, 0, 1]), atol=1e-12)
