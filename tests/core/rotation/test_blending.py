import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from posewright.core.rotation import quaternion
from posewright.core.rotation.average import average
from posewright.core.rotation.offsets import add_offset, offset_between
from posewright.core.rotation.slerp import slerp
from posewright.core.rotation.squad import Squad, squad

AXES = [(1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.48, -0.6, 0.64)]


def random_rotations(*shape, seed=0):
    return quaternion.normalize(np.random.default_rng(seed).normal(size=(*shape, 4)))


def turn(degrees, axis=(0.0, 0.0, 1.0)):
    return quaternion.from_rotvec(np.multiply.outer(np.radians(degrees), axis))


def degrees_about(q, axis=(0.0, 0.0, 1.0)):
    return np.degrees(2 * np.arctan2(q[..., 1:] @ axis, q[..., 0]))


def to_scipy(q):
    return Rotation.from_quat(np.roll(q, -1, axis=-1))


def assert_same(a, b, tolerance=1e-12):
    b = np.roll(b.as_quat(), 1, axis=-1) if isinstance(b, Rotation) else b
    assert quaternion.angle_between(a, b).max() < tolerance


def velocity(curve, start, end):
    step = quaternion.multiply(quaternion.conjugate(curve(start)), curve(end))
    return quaternion.to_rotvec(step) / np.subtract(end, start)[..., None]


def test_slerp_agrees_with_scipy():
    keys, t = random_rotations(5001), np.random.default_rng(1).integers(0, 1024, 5000) / 1024
    expected = Slerp(np.arange(5001), to_scipy(keys))(np.arange(5000) + t)
    assert_same(slerp(keys[:-1], keys[1:], t), expected)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("degrees", [0.0, 1e-12, 1e-7, 1e-3, 90.0, 179.9999999])
@pytest.mark.parametrize("scale", [1.0, -3.0])
def test_slerp_is_exact_at_any_angle_and_extrapolates(axis, degrees, scale):
    start, t = random_rotations(), np.linspace(-2.0, 3.0, 21)
    result = slerp(start, scale * quaternion.multiply(start, turn(degrees, axis)), t)
    assert_allclose(result, quaternion.multiply(start, turn(degrees * t, axis)), atol=1e-13)


def test_slerp_picks_one_side_between_opposite_rotations():
    assert degrees_about(slerp([1, 0, 0, 0], [0, 0, 0, 1], 0.5)) == pytest.approx(90.0)


@pytest.mark.parametrize(("end", "halfway"), [(170.0, -95.0), (-20.0, 170.0), (0.0, 0.0)])
def test_the_long_way_goes_round_the_other_side(end, halfway):
    assert_same(slerp(turn(0.0), turn(end), [0.5, 1.0], long_way=True), turn([halfway, end]))


def test_slerp_broadcasts():
    a, b, t = random_rotations(3, 1), random_rotations(5, seed=1), np.array([0.2, 0.7])
    result = slerp(a, b, t[:, None, None])
    assert result.shape == (2, 3, 5, 4)
    assert_allclose(result[1, 2, 3], slerp(a[2, 0], b[3], 0.7))
    assert slerp(np.empty((0, 4)), b[0], 0.5).shape == (0, 4)


def test_squad_on_even_keys_agrees_with_numpy_quaternion():
    peer = pytest.importorskip("quaternion")
    # Steps stay under 90 degrees: on larger ones the peer flips the signs of its control points.
    keys = slerp(quaternion.IDENTITY, random_rotations(30), 0.25)
    times = np.arange(30.0)
    at = np.linspace(1.0, 28.0, 500)
    assert_same(
        squad(times, keys, at), peer.as_float_array(peer.squad(peer.as_quat_array(keys), times, at))
    )


@pytest.mark.parametrize("closed", [False, True])
def test_squad_meets_uneven_keys_with_no_jump_in_velocity(closed):
    keys = random_rotations(40)
    keys[-1] = keys[0]
    times = np.cumsum(np.random.default_rng(2).uniform(0.5, 9.0, 40))
    curve = Squad(times, keys, closed=closed)
    assert_same(curve(times), keys)
    at = times if closed else times[1:-1]
    assert_allclose(velocity(curve, at - 1e-7, at), velocity(curve, at, at + 1e-7), atol=2e-5)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("times", [(0, 10, 20, 22, 32, 42), (0, 1, 30, 30.5, 42)])
def test_squad_keeps_a_steady_spin_steady(axis, times):
    frames = np.arange(43.0)
    assert_same(squad(times, turn(5.0 * np.array(times), axis), frames), turn(5.0 * frames, axis))


@pytest.mark.parametrize(
    ("times", "degrees"),
    [
        ((0, 10, 20, 30), (0, 60, 60, 120)),
        ((0, 10, 20, 30), (0, 60, 60.5, 120)),
        ((0, 1, 100, 101), (0, 80, 90, 170)),
        ((0, 1, 60, 62), (0, 90, 80, 150)),
    ],
)
def test_squad_does_not_overshoot_holds_or_uneven_keys(times, degrees):
    curve = Squad(times, turn(degrees))
    for index in range(3):
        path = degrees_about(curve.along(index + np.linspace(0.0, 1.0, 200)))
        low, high = sorted(degrees[index : index + 2])
        assert low - 1e-9 <= path.min() and path.max() <= high + 1e-9


def test_squad_without_its_guard_drifts_through_a_hold():
    curve = Squad((0, 10, 20, 30), turn([0, 60, 60, 120]), guard=False)
    assert degrees_about(curve(12.0)) > 62.0


def test_squad_batches_curves_with_their_own_times():
    keys = random_rotations(5, 3)
    times = np.cumsum(np.random.default_rng(3).uniform(1.0, 5.0, (5, 3)), axis=0)
    assert_same(Squad(times, keys).along(1.3)[2], Squad(times[:, 2], keys[:, 2]).along(1.3))
    at = np.linspace(0.0, 20.0, 7)
    assert_same(squad(times[:, 0], keys, at)[:, 1], squad(times[:, 0], keys[:, 1], at))


def test_average_agrees_with_scipy_whatever_the_order_and_signs():
    rotations, weights = random_rotations(7, 50), np.random.default_rng(4).random((7, 50))
    result = average(rotations, weights)
    for index in range(50):
        assert_same(result[index], to_scipy(rotations[:, index]).mean(weights[:, index]))
    assert_same(average(-rotations[::-1], weights[::-1]), result)


@pytest.mark.parametrize("local", [True, False])
def test_an_offset_turns_every_rotation_by_the_same_angle(local):
    rotations = random_rotations(350)
    pose = quaternion.multiply(rotations[9], turn(20.0, AXES[2]))
    offset = offset_between(rotations[9], pose, local=local)
    assert_same(add_offset(rotations, offset, local=local)[9], pose)
    moved = add_offset(rotations, offset, 0.5, local=local)
    assert_allclose(np.degrees(quaternion.angle_between(moved, rotations)), 10.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slerp([0, 0, 0, 0], turn(1.0), 0.5), "a contains a zero quaternion"),
        (lambda: slerp(turn(1.0), turn(2.0), np.nan), "t contains NaN"),
        (lambda: squad([0], turn([1.0]), 0), "at least two"),
        (lambda: squad([0, 0], turn([1.0, 2.0]), 0), "times must increase"),
        (lambda: squad([0, 1, 2], turn([1.0, 2.0]), 0), "one entry for each key"),
        (lambda: average(turn([1.0, 2.0]), [0, 0]), "all be zero"),
        (lambda: average(turn([1.0, 2.0]), [2, -1]), "negative"),
        (lambda: add_offset(turn(1.0), [0, 0, 0, 0]), "offset contains a zero quaternion"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
