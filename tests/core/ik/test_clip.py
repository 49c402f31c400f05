import numpy as np
import pytest

from benchmarks.problems import ARM, from_angles
from posewright.core import ik
from posewright.core.rotation import euler
from tests.core.ik.skeletons import about, chain, degrees, leg, steps_degrees, turned_degrees

KNEES = {"ball": {}, "hinge": {"axes": "X"}, "other hinge": {"axes": "Z"}}
every_knee = pytest.mark.parametrize("knee", KNEES.values(), ids=KNEES)


def circle(count, step):
    angles = np.radians(step * np.arange(count))
    return np.cos(angles), np.sin(angles)


@every_knee
@pytest.mark.parametrize("across", [(0, 1, 0), (1, 0, 0), (0.6, -0.8, 0)])
def test_a_target_crossing_under_a_straight_leg_does_not_flip_the_knee(across, knee):
    skeleton = leg(**knee)
    targets = np.outer(np.linspace(-0.0525, 0.0475, 21), across) + np.array([0, 0, 0.3])
    solution = ik.solve_clip(skeleton, [ik.Position("shin", targets)])
    knees = ik.forward(skeleton, solution.pose).heads[:, 1]
    assert solution.solved.all()
    assert np.linalg.norm(np.diff(knees, axis=0), axis=1).max() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("joints", [[{}, {}], [{}, {"axes": "X"}], [{}] * 3, [{}] * 6], ids=str)
@pytest.mark.parametrize("height", [0.0, 0.01, 0.1])
@pytest.mark.parametrize("bend", [0.0, 20.0])
def test_a_target_circling_behind_the_root_turns_no_joint_suddenly(joints, height, bend):
    skeleton = chain(*joints, length=1.0 / len(joints))
    cosine, sine = circle(300, 1.5)
    targets = np.stack([0.7 * sine, 0.7 * cosine, np.full(300, height)], axis=1)
    start = ik.Pose(np.tile(about("X", bend), (len(joints), 1)))
    solution = ik.solve_clip(skeleton, [ik.Position(len(joints) - 1, targets)], start)
    assert solution.solved.all()
    assert steps_degrees(solution.pose.rotations).max() < 5.0


@every_knee
@pytest.mark.parametrize("scale", [0.01, 1.0, 100.0])
def test_softness_eases_a_limb_into_full_reach(knee, scale):
    targets = scale * np.outer(1.0 - np.linspace(0.90, 1.00, 11), (0, 0, 1))
    goal = ik.Position("shin", targets, softness=0.05 * scale)
    solution = ik.solve_clip(leg(scale=scale, **knee), [goal])
    changes = -np.diff(turned_degrees(solution.pose.rotations[:, 1]))
    assert changes.min() > 0.0
    assert changes.max() <= 3.6
    assert solution.met[:, 0].tolist() == [True] * 6 + [False] * 5


@pytest.mark.parametrize("bones", [2, 5])
@pytest.mark.slow
def test_going_out_of_reach_and_back_neither_jitters_nor_flips(bones):
    skeleton = chain(*[{}] * bones, length=1.0 / bones)
    cosine, sine = circle(240, 1.5)
    targets = np.stack([0.4 * sine, 0.8 + 0.4 * np.abs(sine), 0.3 * cosine], axis=1)
    start = ik.Pose(np.tile(about("X", 15.0), (bones, 1)))
    solution = ik.solve_clip(skeleton, [ik.Position(bones - 1, targets)], start)
    beyond = np.maximum(np.linalg.norm(targets, axis=1) - 1.0, 0.0)
    assert solution.distance[:, 0] == pytest.approx(beyond, abs=2e-5)
    assert steps_degrees(solution.pose.rotations[30:90]).max() < 1.0
    assert (solution.pose.rotations[:, 1:, 1].sum(axis=1) > -1e-4).all()


@every_knee
def test_a_stretched_limb_still_turns_with_its_pole(knee):
    distances = np.linspace(0.95, 1.05, 40)
    goals = [
        ik.Position("shin", np.outer(1.0 - distances, (0, 0, 1))),
        ik.Pole("thigh", "shin", (1.0, 1.0, 0.5)),
    ]
    solution = ik.solve_clip(leg(**knee), goals)
    assert solution.met[:, 1].all()
    assert steps_degrees(solution.pose.rotations[:, 0]).max() < 5.0


def swinging(frames):
    cosine, sine = circle(frames, 15.0)
    return ik.Pose(np.stack([about("X", 25.0 * sine - 20.0), about("X", 50.0 + 20.0 * cosine)], 1))


def test_frames_that_meet_their_goals_stay_exactly_as_they_are():
    skeleton, start = leg(), swinging(60)
    targets = ik.forward(skeleton, start).tails[:, 1].copy()
    targets[20:40, 0] += 0.1 * np.sin(np.linspace(0, np.pi, 22)[1:-1])
    solution = ik.solve_clip(skeleton, [ik.Position("shin", targets)], start)
    unchanged = (solution.pose.rotations == start.rotations).all(axis=(1, 2))
    assert solution.solved.all()
    assert np.flatnonzero(~unchanged).tolist() == list(range(20, 40))


def test_a_cycle_stays_a_cycle():
    skeleton, (cosine, sine) = chain({}, {}, {}, {}), circle(97, 15.0)
    targets = np.stack([0.3 * cosine, 0.7 + 0 * sine, 0.3 * sine], axis=1)
    start = ik.Pose(np.repeat(swinging(97).rotations[:, :1], 4, axis=1))
    rotations = ik.solve_clip(skeleton, [ik.Position("3", targets)], start).pose.rotations
    assert steps_degrees(rotations[[0, 96]]).max() < 0.01


def test_a_limb_follows_an_animated_parent_and_a_cut():
    base, start = leg(axes="X", limit_x=degrees(0, 150)), swinging(40)
    offsets = np.tile(base.offsets, (40, 1, 1))
    offsets[:, 0, 0] = np.where(np.arange(40) < 20, np.linspace(0.0, 0.4, 40), -0.5)
    skeleton = base.with_links(offsets=offsets)
    solution = ik.solve_clip(skeleton, [ik.Position("shin", (0, 0, 0.3))], start)
    reached = ik.forward(skeleton, solution.pose).tails[:, 1]
    assert reached == pytest.approx(np.tile((0, 0, 0.3), (40, 1)), abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_limited_arm_follows_a_motion_that_it_can_make(seed):
    rng = np.random.default_rng(seed)
    waves = np.sin(
        np.linspace(0, 6, 240)[:, None, None] * rng.uniform(0.5, 1.5, (3, 3))
        + rng.uniform(0, 6, (3, 3))
    )
    angles = ARM.limits.mean(axis=2) + 0.3 * np.ptp(ARM.limits, axis=2) * waves
    poses = from_angles(angles.reshape(-1, 3)).reshape(240, 3, 4)
    targets = ARM.reached(ik.project(ARM.skeleton, ik.Pose(poses)).rotations)
    solution = ik.solve_clip(ARM.skeleton, ARM.ik_goals(targets), ik.Pose(ARM.start))
    assert ARM.solved(solution.pose.rotations, targets).all()
    assert steps_degrees(solution.pose.rotations).max() < 10.0


def test_progress_rises_and_the_result_is_that_of_solve_clip():
    cosine, sine = circle(300, 1.5)
    goals = [ik.Position("1", np.stack([0.4 * sine, 0.4 * cosine, 0 * sine + 0.01], axis=1))]
    steps, fractions = ik.solve_clip_steps(chain({}, {}), goals), []
    with pytest.raises(StopIteration) as stop:
        while True:
            fractions.append(next(steps))
    assert fractions == sorted(fractions)
    assert 0.0 <= fractions[0] < fractions[-1] <= 1.0
    whole = ik.solve_clip(chain({}, {}), goals)
    assert (stop.value.value.pose.rotations == whole.pose.rotations).all()


@pytest.mark.parametrize("reach", [1.0, 1.2])
@pytest.mark.parametrize("angle", [None, -1.5])
def test_fast_steady_motion_is_not_taken_for_a_flip(angle, reach):
    skeleton, start, (cosine, sine) = chain({}, {}, length=0.4), swinging(73), circle(73, 15.0)
    targets = reach * np.stack([0.2 * sine, 0.55 + 0.2 * cosine, 0.2 * sine * cosine], axis=1)
    goals = [ik.Position("1", targets), ik.Pole("0", "1", (0, 0.3, -1), angle=angle)]
    clip, apart = (solve(skeleton, goals, start) for solve in (ik.solve_clip, ik.solve_pose))
    assert clip.pose.rotations == pytest.approx(apart.pose.rotations, abs=1e-6)


@pytest.mark.parametrize("seed", [63, 65, 71, 169, 170, 188])
def test_no_frame_in_reach_is_left_stuck_against_a_limit(seed):
    rng = np.random.default_rng(seed)
    lower, upper = -rng.uniform(0.0, 1.2, (2, 3)), rng.uniform(0.1, 1.4, (2, 3))
    root, knee = np.stack([lower, upper], axis=-1).tolist()
    limb = chain({"euler": ik.EulerLimits("XYZ", *root)}, {"axes": "X", "limit_x": knee[0]})
    phases = np.arange(40)[:, None, None] * rng.uniform(0.03, 0.1, (2, 3))
    shares = 0.5 + 0.48 * np.sin(phases + rng.uniform(0, 6, (2, 3)))
    angles = (lower + shares * (upper - lower)) * [(1, 1, 1), (1, 0, 0)]
    targets = ik.forward(limb, ik.Pose(euler.to_quaternion(angles, "XYZ"))).tails[:, 1]
    solution = ik.solve_clip(limb, [ik.Position(1, targets)])
    assert ik.forward(limb, solution.pose).tails[:, 1] == pytest.approx(targets, abs=6e-5)
