import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posewright.core.rotation import quaternion


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12)


def oracle(q):
    return Rotation.from_quat(np.roll(q, -1, axis=-1))


def samples(seed):
    """Random rotations, with some next to none, next to half a turn and next to a full one."""
    rng = np.random.default_rng(seed)
    special = np.concatenate([np.eye(4), -np.eye(4)])
    q = np.concatenate(
        [rng.normal(size=(200, 4)), special, special + 1e-7 * rng.normal(size=(8, 4))]
    )
    return rng.permutation(q / np.linalg.norm(q, axis=1, keepdims=True))


A, B = samples(1), samples(2)
VECTORS = np.random.default_rng(3).normal(size=(len(A), 3))


def test_matrices_agree_with_scipy():
    matrices = oracle(A).as_matrix()
    close(quaternion.to_matrix(A), matrices)
    back = quaternion.from_matrix(matrices)
    close(quaternion.nearest(back, A), A)
    assert (back[:, 0] >= 0).all()


def test_rotation_vectors_agree_with_scipy():
    rotvecs = quaternion.to_rotvec(A)
    close(np.linalg.norm(rotvecs, axis=1), oracle(A).magnitude())
    close(Rotation.from_rotvec(rotvecs).as_matrix(), oracle(A).as_matrix())
    close(
        oracle(quaternion.from_rotvec(3 * VECTORS)).as_matrix(),
        Rotation.from_rotvec(3 * VECTORS).as_matrix(),
    )


def test_product_rotation_and_angle_agree_with_scipy():
    close(oracle(quaternion.multiply(A, B)).as_matrix(), (oracle(A) * oracle(B)).as_matrix())
    close(quaternion.rotate(A, VECTORS), oracle(A).apply(VECTORS))
    close(quaternion.angle_between(A, B), (oracle(A).inv() * oracle(B)).magnitude())


def test_inverse_undoes_a_quaternion_of_any_length():
    close(quaternion.multiply(3 * A, quaternion.inverse(3 * A)) - quaternion.IDENTITY, 0)


def test_exp_undoes_log_and_keeps_the_sign():
    close(quaternion.exp(quaternion.log(A)), A)


def test_tiny_angles_keep_their_precision():
    tiny = quaternion.from_rotvec([0, 1e-11, 0])
    assert quaternion.angle_between(tiny, quaternion.IDENTITY) == pytest.approx(1e-11, rel=1e-9)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 3)])
def test_any_batch_axes_are_kept(shape):
    q = np.broadcast_to(A[0], (*shape, 4))
    assert quaternion.multiply(q, B[0]).shape == q.shape
    assert quaternion.from_matrix(quaternion.to_matrix(q)).shape == q.shape
    assert quaternion.exp(quaternion.log(q)).shape == q.shape
    assert quaternion.rotate(q, [1, 0, 0]).shape == (*shape, 3)
    assert quaternion.angle_between(B[0], q).shape == shape
    assert quaternion.between_vectors([1, 0, 0], q[..., 1:]).shape == q.shape


def test_continuous_keeps_neighbours_in_one_hemisphere():
    q = quaternion.continuous(A.reshape(4, -1, 4), axis=1)
    assert ((q[:, 1:] * q[:, :-1]).sum(axis=-1) >= 0).all()
    close(quaternion.angle_between(q.reshape(-1, 4), A), 0)


@pytest.mark.parametrize("gap", [0, 1e-15, 1e-12, 1e-8, 1e-4, 1, 100])
def test_between_vectors_arrives_even_from_the_opposite_direction(gap):
    a = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    b = -a + gap * A[:, 1:]
    b /= np.linalg.norm(b, axis=1, keepdims=True)
    q = quaternion.between_vectors(5 * a, b)
    assert_allclose(quaternion.rotate(q, a), b, atol=1e-7)
    close((q[:, 1:] * a).sum(axis=1), 0)


def test_a_zero_vector_gives_no_turn():
    close(quaternion.between_vectors([0, 0, 0], [[1, 0, 0], [0, 0, 0]]) - quaternion.IDENTITY, 0)
    close(quaternion.between_vectors([0.3, 0.4, 0.5], [0, 0, 0]), quaternion.IDENTITY)


@pytest.mark.parametrize("axis", [(0, 1, 0), (0.6, 0, 0.8)])
def test_swing_and_twist_make_up_the_rotation(axis):
    swing, twist = quaternion.swing_twist(A, axis)
    close(quaternion.multiply(swing, twist), A)
    close(swing[:, 1:] @ axis, 0)
    close(np.cross(twist[:, 1:], axis), 0)


@pytest.mark.parametrize("function", [quaternion.normalize, quaternion.inverse])
def test_zero_is_refused(function):
    with pytest.raises(ValueError, match="zero"):
        function([0, 0, 0, 0])
