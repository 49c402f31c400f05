import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posewright.core import ik
from posewright.core.rotation import euler
from tests.core.ik.skeletons import (
    CONE,
    JOINT_KINDS,
    about,
    chain,
    degrees,
    leg,
    legal_pose,
    quaternions,
    random_pose,
    rotation,
    turned_degrees,
    violation,
)

every_kind = pytest.mark.parametrize("kind", JOINT_KINDS.values(), ids=JOINT_KINDS)


@every_kind
def test_projection_brings_any_pose_inside_and_leaves_legal_ones_alone(kind):
    skeleton = chain(kind)
    pose = random_pose(np.random.default_rng(0), skeleton, 200)
    inside = ik.project(skeleton, pose).rotations
    assert violation(skeleton.joints[0], inside[:, 0]).max() < 3e-5
    legal = violation(skeleton.joints[0], pose.rotations[:, 0]) <= 0.0
    legal &= turned_degrees(pose.rotations[:, 0]) < 178.0
    assert (inside[legal] == pose.rotations[legal]).all()
    assert (ik.project(skeleton, ik.Pose(inside)).rotations == inside).all()


@every_kind
def test_targets_from_legal_poses_are_reached_within_the_limits(kind):
    skeleton = chain(kind, kind, kind)
    frames = ik.forward(skeleton, legal_pose(np.random.default_rng(1), skeleton, 20, spread=0.3))
    solution = ik.solve_pose(skeleton, [ik.Position("2", frames.tails[:, 2])])
    reached = ik.forward(skeleton, solution.pose).tails[:, 2]
    assert np.linalg.norm(reached - frames.tails[:, 2], axis=1).max() < 9e-5
    assert violation(skeleton.joints[0], solution.pose.rotations.reshape(-1, 4)).max() < 3e-5


@every_kind
@pytest.mark.slow
def test_a_joint_ends_as_near_a_forbidden_orientation_as_its_limits_allow(kind):
    rng = np.random.default_rng(2)
    skeleton = chain(kind)
    targets = quaternions(Rotation.from_rotvec(rng.normal(size=(8, 3)) * 0.7))
    solution = ik.solve_pose(skeleton, [ik.Orientation("0", targets)], restarts=0)
    found = solution.pose.rotations
    assert violation(skeleton.joints[0], found[:, 0]).max() < 3e-5
    nearby = ik.project(skeleton, ik.Pose(found + 0.01 * rng.normal(size=(40, 8, 1, 4))))
    misses = 2.0 * np.arccos(np.abs((nearby.rotations[:, :, 0] * targets).sum(axis=-1)))
    assert (misses.min(axis=0) > solution.angle[:, 0] - 3e-4).all()


def test_three_limited_hinges_reach_every_legal_target():
    limits = [(-60, 60), (0, 140), (-70, 70)]
    skeleton = chain(
        *(
            {"length": length, "axes": "X", "limit_x": degrees(*limit)}
            for length, limit in zip((0.4, 0.35, 0.25), limits, strict=True)
        )
    )
    angles = np.random.default_rng(3).uniform(*np.transpose(limits), (200, 3))
    pose = ik.Pose(about("X", angles.ravel()).reshape(200, 3, 4))
    targets = ik.forward(skeleton, pose).tails[:, 2]
    solution = ik.solve_pose(skeleton, [ik.Position("2", targets)])
    reached = ik.forward(skeleton, solution.pose).tails[:, 2]
    assert np.linalg.norm(reached - targets, axis=1).max() < 1e-4
    for joint, rotations in zip(
        skeleton.joints, solution.pose.rotations.swapaxes(0, 1), strict=True
    ):
        assert violation(joint, rotations).max() < 1e-9


@pytest.mark.parametrize("solver", ik.SOLVERS)
@pytest.mark.parametrize("axis", "XZ")
def test_a_range_that_excludes_zero_keeps_the_knee_bent_and_reports_the_miss(axis, solver):
    skeleton = leg(axes=axis, **{f"limit_{axis.lower()}": degrees(5, 150)})
    solution = ik.solve_pose(skeleton, [ik.Position("shin", (0, 0, 0))], solver=solver)
    assert turned_degrees(solution.pose.rotations[1]) == pytest.approx(5.0, abs=1e-6)
    assert solution.distance[0] == pytest.approx(0.95e-3, abs=5e-6)
    assert not solution.solved
    assert np.argwhere(solution.at_limit).tolist() == [[1, "XYZ".index(axis)]]


@pytest.mark.parametrize("order", euler.ORDERS)
def test_an_euler_limit_stops_the_bend_and_the_miss_is_reported(order):
    box = ik.EulerLimits(order, degrees(-45, 45), (0.0, 0.0), (0.0, 0.0))
    solution = ik.solve_pose(leg(euler=box), [ik.Position("shin", (0, 0, 0.3))])
    assert turned_degrees(solution.pose.rotations[1]) == pytest.approx(45.0)
    assert solution.distance[0] == pytest.approx(np.cos(np.radians(22.5)) - 0.7, abs=1e-6)
    assert solution.at_limit[1, 0]


@pytest.mark.parametrize("order", euler.ORDERS)
@pytest.mark.parametrize("held", ["Y", "XZ", "YZ"])
def test_held_angles_keep_their_start_values(order, held):
    skeleton = chain({}, {"euler": ik.EulerLimits(order, held=held)}, {})
    angles = np.array([0.5, -0.3, 0.2])
    start = ik.Pose(np.tile(euler.to_quaternion(angles, order), (3, 1)))
    solution = ik.solve_pose(skeleton, [ik.Position("2", (0.2, 0.5, 0.3))], start)
    after = euler.from_quaternion(solution.pose.rotations[1], order, angles)
    assert solution.solved
    assert np.isclose(after, angles, atol=1e-9).tolist() == [axis in held for axis in "XYZ"]


def test_a_hinge_can_keep_what_the_start_has_off_its_axis():
    axis = np.array([0.6, 0.0, 0.8])
    knee = Rotation.from_rotvec(0.7 * axis + (0.0, 0.1, 0.05))
    start = ik.Pose([(1, 0, 0, 0), quaternions(knee)])
    skeleton = leg(hinge=ik.Hinge(axis, keep=True))
    solution = ik.solve_pose(skeleton, [ik.Position("shin", (0.1, 0, 0.3))], start)
    change = (knee.inv() * rotation(solution.pose.rotations[1])).as_rotvec()
    assert solution.solved
    assert np.cross(change, axis) == pytest.approx(0.0, abs=1e-9)
    assert change @ axis > 0.5


def test_joints_with_no_goal_are_brought_inside_too():
    skeleton = chain({}, {"axes": "X", "limit_x": degrees(5, 150)})
    solution = ik.solve_pose(skeleton, [ik.Aim("0", (1, 1, 0))])
    assert turned_degrees(solution.pose.rotations[1]) == pytest.approx(5.0)


def test_a_start_goes_to_the_end_of_its_range_that_is_nearer_on_the_circle():
    skeleton = chain({"euler": ik.EulerLimits(x=degrees(0, 90))})
    inside = ik.project(skeleton, ik.Pose([about("X", -170.0)]))
    assert turned_degrees(inside.rotations[0]) == pytest.approx(90.0)


def test_projection_takes_what_is_held_or_fixed_from_the_reference():
    skeleton = chain({"euler": ik.EulerLimits(held="Z")}, {"axes": ""})
    reference = ik.Pose([about("Z", 30.0), about("Y", 10.0)])
    inside = ik.project(skeleton, ik.Pose([about("X", 20.0)] * 2), reference).rotations
    assert np.degrees(euler.from_quaternion(inside[0], "XYZ")) == pytest.approx((20, 0, 30))
    assert inside[1] == pytest.approx(reference.rotations[1])


@pytest.mark.parametrize(
    ("axis", "angle", "named"), [("X", 120, "X"), ("Z", -80, "Z"), ("Y", 70, "Y"), ("X", 20, "")]
)
def test_the_axis_that_stands_at_its_limit_is_named(axis, angle, named):
    solution = ik.solve_pose(chain(CONE), [ik.Orientation("0", about(axis, float(angle)))])
    assert solution.at_limit[0].tolist() == [letter == named for letter in "XYZ"]
