import math

import numpy as np
import pytest

from posewright.core import ik
from posewright.core.rotation import quaternion


@pytest.mark.parametrize("limit", [(0.0, math.pi), (-math.pi, 0.0), (-0.1, 2.5)])
@pytest.mark.parametrize("axis", ["x", "z"])
def test_a_straight_ball_knee_bends_towards_its_only_limit(axis, limit):
    shin = ik.Joint("shin", "thigh", 0.4, **{f"limit_{axis}": limit})
    skeleton = ik.Skeleton([ik.Joint("thigh", None, 0.4), shin])

    solution = ik.solve_pose(skeleton, [ik.Position("shin", (0.0, 0.6, 0.0))])

    bend = math.copysign(2.0 * math.acos(0.75), sum(limit)) * np.eye(3)["xyz".index(axis)]
    assert solution.met.all()
    np.testing.assert_allclose(quaternion.to_rotvec(solution.pose.rotations[1]), bend, atol=1e-3)
