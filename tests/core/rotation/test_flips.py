import numpy as np
import pytest
from numpy.testing import assert_allclose

from posewright.core.rotation import euler, flips, quaternion


def find(frames, values, mode):
    frames, values = np.array(frames, dtype=float), np.array(values, dtype=float)

    def values_at(times):
        return np.stack([np.interp(times, frames, channel) for channel in values.T], axis=1)

    return flips.find_flips([(frames, channel) for channel in values.T], values_at, mode)


def repaired(frames, values, mode):
    found = [flip for flip in find(frames, values, mode) if flip.certain]
    columns = []
    for index, channel in enumerate(values.T):
        scale, offset = flips.corrections(found, index, frames, channel)
        columns.append(scale * channel + offset)
    return np.stack(columns, axis=1)


@pytest.mark.parametrize(
    ("gap", "degrees", "certain"),
    [
        (12, [170, -170], [True]),
        (24, [-179, 179, -175], [True, True]),
        (1, [350, 355, 0, 5], [True]),
        (1, [0, 100, -160, -60], [True]),
        (24, [0, 360], []),
        (24, [0, -720], []),
        (24, [0, 270], []),
        (24, [10, 372], []),
        (12, [-510, -170, 170, 510], []),
        (1, [0, 200, 400, 600], []),
        (1, [0, 0, 170, 170], []),
        (1, [0, 40, 150, 430, 900, 1500, 1790, 1850], []),
        (2, [0, 0, 300, 300], [False]),
        (2, [350, 355, 0, 5], [True]),
        (24, [180, -180], [False]),
        (24, [120, -120], [False]),
        (24, [350, 10], [False]),
    ],
)
def test_wraps_are_told_from_spins(gap, degrees, certain):
    found = find(gap * np.arange(len(degrees)), np.outer(np.radians(degrees), [0, 0, 1]), "XYZ")
    assert [flip.certain for flip in found] == certain


@pytest.mark.parametrize("order", euler.ORDERS)
@pytest.mark.parametrize("gap", [1, 6])
def test_a_scrambled_euler_track_comes_back(order, gap):
    rng = np.random.default_rng(0)
    angles = np.cumsum(rng.normal(scale=0.15, size=(200, 3)), axis=0)
    scrambled = euler.wrap(np.where(rng.random((200, 1)) < 0.3, euler.twin(angles, order), angles))
    scrambled[0] = angles[0]
    assert_allclose(repaired(gap * np.arange(200.0), scrambled, order), angles, atol=1e-9)


def test_scrambled_quaternion_signs_come_back():
    rng = np.random.default_rng(0)
    q = quaternion.from_rotvec(np.cumsum(rng.normal(scale=0.3, size=(100, 3)), axis=0))
    signs = np.concatenate([[1], rng.choice([-1, 1], 99)])[:, None]
    assert_allclose(repaired(5 * np.arange(100.0), q * signs, "QUATERNION"), q)


def test_a_quaternion_turn_of_just_over_half_a_turn_may_be_meant():
    q = quaternion.from_rotvec(np.radians([[0, 0, 0], [0, 0, 200]]))
    assert [flip.certain for flip in find([1, 25], q, "QUATERNION")] == [False]
