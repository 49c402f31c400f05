import numpy as np
import pytest

from posewright.core import ik
from posewright.core.contact.colliders import Capsule, Plane, Sphere
from posewright.core.contact.separation import Contacts
from tests.core.ik.skeletons import about, chain, steps_degrees


def along_bones(skeleton, *colliders, radius=0.0):
    tails = np.outer(skeleton.lengths, (0, 1, 0))
    return Contacts(np.arange(len(skeleton)), 0 * tails, tails, radius, colliders)


@pytest.mark.parametrize("solver", ik.SOLVERS)
@pytest.mark.parametrize("axes", ["X", "XYZ"])
@pytest.mark.parametrize("scale", [0.01, 1.0, 100.0])
@pytest.mark.parametrize("solve", [ik.solve_pose, ik.solve_clip])
def test_a_lowered_flap_rests_on_the_floor_and_is_not_pulled_back(solve, scale, axes, solver):
    flap = chain({"axes": axes}, length=0.2 * scale)
    heights = np.array([0.3, 0.2, 0.15, 0.1, 0.15, 0.2, 0.3])
    skeleton = flap.with_links(offsets=scale * np.outer(heights, (0, 0, 1))[:, None])
    start = ik.Pose([about("X", -60.0)])
    solution = solve(skeleton, [], start, contacts=along_bones(flap, Plane.floor(0)), solver=solver)
    tips = ik.forward(skeleton, solution.pose).tails[:, 0, 2] / scale
    below_level = np.degrees(np.arcsin((heights - tips) / 0.2))
    assert below_level[3] == pytest.approx(30.0, abs=0.01)
    assert tips[2:5] == pytest.approx(0.0, abs=1e-5)
    assert (solution.pose.rotations[[0, 1, 5, 6]] == start.rotations).all()


def test_a_bone_straight_down_into_the_floor_is_turned_out():
    skeleton = chain({"offset": (0, 0, 0.2), "rotation": about("X", -90.0)})
    solution = ik.solve_pose(skeleton, [], contacts=along_bones(skeleton, Plane.floor(0)))
    assert ik.forward(skeleton, solution.pose).tails[0, 2] == pytest.approx(0.0, abs=1e-5)


@pytest.mark.parametrize("solver", ik.SOLVERS)
def test_a_target_under_the_floor_is_approached_along_it(solver):
    skeleton = chain({"offset": (0, 0, 0.4)}, {}, {})
    start = ik.Pose(np.tile(about("X", -10.0), (3, 1)))
    contacts = along_bones(skeleton, Plane.floor(0), radius=0.02)
    goal = ik.Position("2", (0.3, 0.4, -0.2))
    solution = ik.solve_pose(skeleton, [goal], start, contacts=contacts, solver=solver)
    assert ik.forward(skeleton, solution.pose).tails[2] == pytest.approx((0.3, 0.4, 0.02), abs=1e-3)
    assert solution.depth < 1e-5
    assert not solution.solved


@pytest.mark.parametrize(
    "obstacle", [Sphere((0, 0.45, -0.03), 0.12), Capsule((-1, 0.45, -0.05), (1, 0.45, -0.05), 0.1)]
)
@pytest.mark.parametrize("bones", [5, 20])
def test_a_chain_goes_round_an_obstacle_to_its_target(obstacle, bones):
    skeleton = chain(*[{}] * bones, length=1.0 / bones)
    contacts = along_bones(skeleton, obstacle, radius=0.01)
    solution = ik.solve_pose(
        skeleton, [ik.Position(bones - 1, (0, 0.85, -0.05))], contacts=contacts
    )
    frames = ik.forward(skeleton, solution.pose)
    samples = np.linspace(frames.heads, frames.tails, 30).reshape(-1, 3)
    assert solution.solved
    assert obstacle.to_points(samples)[0].min() > 0.01 - 2e-5


def test_a_rising_floor_lifts_a_chain_smoothly():
    skeleton = chain({}, {}, {}, {}, length=0.25)
    start = ik.Pose(np.tile(about("X", -12.0), (4, 1)))
    heights = np.linspace(-0.6, -0.1, 80)
    floor = Plane(np.outer(heights, (0, 0, 1)), (0, 0, 1))
    solution = ik.solve_clip(skeleton, [], start, contacts=along_bones(skeleton, floor))
    lowest = ik.forward(skeleton, solution.pose).tails[..., 2].min(axis=1)
    hanging = ik.forward(skeleton, start).tails[3, 2]
    assert lowest == pytest.approx(np.maximum(heights, hanging), abs=5e-4)
    assert steps_degrees(solution.pose.rotations).max() < 1.0


def test_a_root_that_is_stuck_in_the_floor_is_reported_and_the_goal_still_met():
    skeleton = chain({"offset": (0, 0, -0.01)}, {}, {})
    contacts = along_bones(skeleton, Plane.floor(0))
    solution = ik.solve_pose(skeleton, [ik.Position("2", (0.3, 0.3, 0.3))], contacts=contacts)
    assert solution.solved
    assert solution.depth == pytest.approx(0.01)
