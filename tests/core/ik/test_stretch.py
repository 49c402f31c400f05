import numpy as np
import pytest

from posewright.core import ik
from posewright.core.rotation import quaternion


@pytest.mark.parametrize("lengths", [(0.3, 0.3, 0.05), (0.1,) * 8])
def test_a_nearly_straight_chain_is_laid_at_a_far_target_as_the_optimiser_would(lengths):
    rng = np.random.default_rng(0)
    skeleton = ik.Skeleton(
        ik.Joint(f"b{n}", f"b{n - 1}" if n else None, length) for n, length in enumerate(lengths)
    )
    start = ik.Pose(
        quaternion.from_rotvec(rng.uniform(-0.25, 0.25, (50, len(lengths), 3)) / len(lengths))
    )
    targets = rng.uniform(-0.2, 0.2, (50, 3)) + np.array([0.0, 1.5, 0.0])
    goals = [ik.Position(f"b{len(lengths) - 1}", targets)]

    laid = ik.solve_pose(skeleton, goals, start)
    stepped = ik.solve_pose(skeleton, goals, start, history=True)

    closest = targets * sum(lengths) / np.linalg.norm(targets, axis=1, keepdims=True)
    np.testing.assert_allclose(ik.forward(skeleton, laid.pose).tails[:, -1], closest, atol=1e-9)
    assert not laid.iterations.any()
    assert not laid.met.any()
    assert (
        np.degrees(quaternion.angle_between(laid.pose.rotations, stepped.pose.rotations)).max() < 2
    )
