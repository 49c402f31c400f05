import numpy as np
import pytest

from benchmarks.problems import ARM, BODY, TAIL
from posewright.core import ik
from tests.core.ik.skeletons import (
    about,
    chain,
    degrees,
    leg,
    legal_pose,
    quaternions,
    random_pose,
    rotation,
    turned_degrees,
)

every_solver = pytest.mark.parametrize("solver", ik.SOLVERS)
SQUAT = (0.0, 0.0, 0.3)
BENT = ik.Pose([about("X", -20.0), about("X", 40.0)])


def knee_of(skeleton, solution):
    return ik.forward(skeleton, solution.pose).heads[..., 1, :]


@pytest.mark.parametrize("scale", [0.01, 1.0, 200.0])
@pytest.mark.parametrize("way", [1.0, -1.0])
@pytest.mark.parametrize("hint", ["pole", "limit", "ball limit", "preferred", "preferred hinge"])
def test_a_straight_leg_bends_the_way_it_is_told(hint, way, scale):
    bend = tuple(sorted((0.0, way * 2.6)))
    skeleton = leg(
        scale=scale,
        **{
            "limit": {"axes": "X", "limit_x": bend},
            "ball limit": {"limit_x": bend, "limit_z": (-0.1, 0.1)},
            "preferred": {"preferred": (way * 0.5, 0, 0)},
            "preferred hinge": {"axes": "X", "preferred": (way * 0.5, 0, 0)},
        }.get(hint, {}),
    )
    goals = [ik.Position("shin", np.multiply(SQUAT, scale))]
    if hint == "pole":
        goals.append(ik.Pole("thigh", "shin", np.multiply((0, -way, 0.5), scale)))
    solution = ik.solve_pose(skeleton, goals)
    assert knee_of(skeleton, solution) / scale == pytest.approx((0, -0.357 * way, 0.65), abs=1e-3)
    assert turned_degrees(solution.pose.rotations[1]) == pytest.approx(91.15, abs=0.01)
    assert solution.distance[0] < 1e-4 * scale
    assert solution.solved


@every_solver
@pytest.mark.parametrize("bones", [2, 3, 12])
@pytest.mark.parametrize("axes", ["XYZ", "Z"])
def test_a_straight_chain_with_no_hint_still_shortens(axes, bones, solver):
    skeleton = chain(*[{"axes": axes}] * bones, length=1.0 / bones)
    targets = np.outer((0.999, 0.7, 0.1, -0.5), (0, 1, 0))
    goal = ik.Position(str(bones - 1), targets)
    assert ik.solve_pose(skeleton, [goal], solver=solver, restarts=0).solved.all()


def test_newton_walks_off_a_saddle_that_no_limb_explains():
    skeleton = chain({"axes": "X"})
    assert ik.solve_pose(skeleton, [ik.Position("0", (0, -0.3, 0))], restarts=0).solved


@pytest.mark.parametrize("knee", [{"axes": "X", "limit_x": (0, 2.6)}, {"preferred": (1, 0, 0)}])
def test_straight_legs_bend_forwards_when_the_hips_are_pulled_down(knee):
    joints = [ik.Joint("hips", None, 0.1, offset=(0, 0, 1), movable=True)]
    goals = [ik.Position("hips", (0.05, 0, 0.7), along=0.0), ik.Orientation("hips", (1, 0, 0, 0))]
    for side, x in (("L", 0.1), ("R", -0.1)):
        joints += [
            ik.Joint(f"thigh{side}", "hips", 0.5, offset=(x, 0, 0), rotation=about("X", -90.0)),
            ik.Joint(f"shin{side}", f"thigh{side}", 0.5, **knee),
        ]
        goals.append(ik.Position(f"shin{side}", (x, 0, 0), priority=1))
    skeleton = ik.Skeleton(joints)
    solution = ik.solve_pose(skeleton, goals, restarts=0)
    assert solution.solved
    assert (ik.forward(skeleton, solution.pose).heads[[2, 4], 1] < -0.25).all()


@every_solver
def test_a_pole_cannot_break_a_hinge_or_lose_the_target(solver):
    skeleton = leg({"axes": "X"})
    goals = [ik.Position("shin", SQUAT), ik.Pole("thigh", "shin", (1, 0, 0.5))]
    solution = ik.solve_pose(skeleton, goals, solver=solver)
    assert knee_of(skeleton, solution)[0] == pytest.approx(0.0, abs=1e-12)
    assert solution.met.tolist() == [True, False]
    assert np.degrees(solution.angle[1]) == pytest.approx(90.0, abs=0.1)


@pytest.mark.parametrize("bones", [2, 4])
def test_a_pole_angle_turns_an_axis_of_the_root_to_the_pole(bones):
    rng = np.random.default_rng(0)
    skeleton, tip = chain(*[{}] * bones, length=1.0 / bones), str(bones - 1)
    targets, poles = rng.uniform(-0.5, 0.5, (2, 30, 3))
    angles = rng.uniform(-np.pi, np.pi, 30)
    start = ik.Pose(np.tile(about("X", 10.0), (bones, 1)))
    goals = [ik.Position(tip, targets), ik.Pole("0", tip, poles, angle=angles)]
    solution = ik.solve_pose(skeleton, goals, start)
    root = rotation(solution.pose.rotations[:, 0])
    up = root.apply(np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1))
    sides = [np.cross(targets, vector) for vector in (up, poles)]
    sides = [side / np.linalg.norm(side, axis=1, keepdims=True) for side in sides]
    assert solution.solved.all()
    assert sides[0] == pytest.approx(sides[1], abs=2e-3)
    assert np.abs(solution.pose.rotations[:, 1:, 2:]).max() < 1e-3, "it bends in its own plane"


def test_a_pole_on_the_line_of_the_limb_does_no_harm():
    goals = [ik.Position("shin", SQUAT), ik.Pole("thigh", "shin", [(0, 0, 2), (0, 0, 1)])]
    assert ik.solve_pose(leg(), goals, BENT).solved.all()


@every_solver
def test_out_of_reach_the_chain_points_at_the_target(solver):
    skeleton = chain({}, {}, {}, {}, length=0.25)
    targets = np.array([(1.0, 1.0, 1.0), (0.0, 0.2, -1.1), (30.0, -40.0, 0.0)])
    start = ik.Pose(np.tile(about("X", 15.0), (4, 1)))
    solution = ik.solve_pose(skeleton, [ik.Position("3", targets)], start, solver=solver)
    assert solution.distance[:, 0] == pytest.approx(np.linalg.norm(targets, axis=1) - 1, abs=2e-4)
    assert not solution.met.any()


def test_position_wins_over_an_orientation_that_conflicts():
    skeleton = chain({}, {"axes": "X"}, {"axes": ""})
    goals = [ik.Orientation("2", about("X", 170.0)), ik.Position("2", (0.1, 0.7, 0.2))]
    solution = ik.solve_pose(skeleton, goals)
    assert solution.met.tolist() == [False, True]


@every_solver
def test_pins_hold_while_a_lesser_goal_is_out_of_reach(solver):
    start = ik.Pose(BODY.start)
    frames = ik.forward(BODY.skeleton, start)
    hand = BODY.skeleton.index("hand.R")
    goals = [
        ik.Position(hand, frames.tails[hand], priority=1),
        ik.Orientation(hand, frames.rotations[hand], priority=1),
        ik.Position("hand.L", (0.5, 0.5, 2.0)),
    ]
    solution = ik.solve_pose(BODY.skeleton, goals, start, solver=solver, restarts=0)
    before = np.linalg.norm(frames.tails[BODY.skeleton.index("hand.L")] - goals[2].target)
    assert solution.met.tolist() == [True, True, False]
    assert solution.distance[2] < before - 0.2


def test_influence_moves_a_target_part_of_the_way():
    skeleton, shares = chain({}, {}, {}), np.array([0.0, 0.25, 1.0])
    start = ik.Pose(np.tile(about("Z", 20.0), (3, 1)))
    before, target = ik.forward(skeleton, start), np.array([0.2, 0.4, 0.1])
    turn = rotation(about("X", 80.0)) * rotation(before.rotations[2])
    goals = [
        ik.Position("2", target, along=0.0, influence=shares),
        ik.Orientation("2", quaternions(turn), influence=shares),
    ]
    solution = ik.solve_pose(skeleton, goals, start)
    after = ik.forward(skeleton, solution.pose)
    turned = rotation(after.rotations[:, 2]) * rotation(before.rotations[2]).inv()
    assert after.heads[:, 2] - before.heads[2] == pytest.approx(
        np.outer(shares, target - before.heads[2]), abs=1e-5
    )
    assert turned.as_rotvec(degrees=True) == pytest.approx(np.outer(shares, (80, 0, 0)), abs=0.01)
    assert (solution.pose.rotations[0] == start.rotations).all()


def test_a_faint_goal_barely_changes_what_the_others_make():
    skeleton = leg()
    goals = [
        ik.Position("shin", (0.3, 0, 0.4)),
        ik.Pole("thigh", "shin", (0, 1, 1), influence=[0, 1e-3]),
    ]
    knees = knee_of(skeleton, ik.solve_pose(skeleton, goals, BENT))
    assert 0.0 < np.linalg.norm(knees[1] - knees[0]) < 2e-3


def test_an_aim_points_any_axis_at_targets_all_round():
    skeleton, axis = chain({}, {}), np.array([0.0, 0.6, 0.8])
    targets = np.concatenate(
        [np.random.default_rng(1).normal(size=(30, 3)) * 3, [(0, 0.3, 0) - axis]]
    )
    solution = ik.solve_pose(skeleton, [ik.Aim("1", targets, axis=axis)])
    frames = ik.forward(skeleton, solution.pose)
    lines = targets - frames.heads[:, 1]
    lines /= np.linalg.norm(lines, axis=1, keepdims=True)
    assert rotation(frames.rotations[:, 1]).apply(axis) == pytest.approx(lines, abs=2e-4)


def test_balance_puts_the_centre_of_mass_over_the_target():
    skeleton = chain({"axes": "", "rotation": about("X", 90.0)}, {}, {})
    solution = ik.solve_pose(
        skeleton, [ik.Balance((0.1, -0.05, 0), masses={"0": 1, "1": 1, "2": 2})]
    )
    frames = ik.forward(skeleton, solution.pose)
    centre = np.average((frames.heads + frames.tails) / 2, axis=0, weights=(1, 1, 2))
    assert centre[:2] == pytest.approx((0.1, -0.05), abs=1e-5)


def test_a_stiff_joint_takes_a_smaller_share():
    goal = ik.Orientation("1", about("X", 40.0))
    solution = ik.solve_pose(chain({"stiffness": (0.75, 0, 0)}, {}), [goal])
    assert turned_degrees(solution.pose.rotations) == pytest.approx((8.0, 32.0), abs=0.1)


def test_a_movable_root_moves_along_its_free_axes_only():
    skeleton = chain({"movable": True, "move_stiffness": (1, 0, 0)}, {})
    solution = ik.solve_pose(skeleton, [ik.Position("1", (0.2, 3.0, -2.0))])
    assert solution.solved
    assert solution.pose.translations[0, 0] == 0.0
    assert not solution.pose.translations[1].any()


def test_fixed_joints_and_other_limbs_keep_their_exact_numbers():
    skeleton = ik.Skeleton(
        [
            ik.Joint("spine", axes=""),
            ik.Joint("arm", "spine"),
            ik.Joint("link", "arm", 0.0, axes=""),
            ik.Joint("forearm", "link"),
            ik.Joint("prop", "forearm", 0.2, axes=""),
            ik.Joint("other", "spine"),
        ]
    )
    rng = np.random.default_rng(2)
    start = ik.Pose(rng.normal(size=(10, 6, 4)), 0.1 * rng.normal(size=(10, 6, 3)))
    frames = ik.forward(skeleton, start)
    target = frames.heads[:, 1] + (0.5, 0.5, 0.5)
    goals = [
        ik.Position("prop", target),
        ik.Position("spine", (9, 9, 9)),
        ik.Position("other", frames.tails[:, 5]),
    ]
    solution = ik.solve_pose(skeleton, goals, start)
    assert ik.forward(skeleton, solution.pose).tails[:, 4] == pytest.approx(target, abs=1e-4)
    assert solution.distance[:, 1] == pytest.approx(np.linalg.norm(frames.tails[:, 0] - 9, axis=1))
    assert (solution.pose.rotations[:, [0, 2, 4, 5]] == start.rotations[:, [0, 2, 4, 5]]).all()
    assert (solution.pose.translations == start.translations).all()


@pytest.mark.parametrize("lengths", [(0, 0, 0), (0, 0.5, 0), (0.5, 0, 0.5), (0, 0, 0.5)])
def test_bones_of_no_length_are_carried_along(lengths):
    skeleton = chain(*({"length": length} for length in lengths))
    goals = [ik.Position("2", (0.3, 0, 0.4)), ik.Pole("0", "2", (0, 1, 0))]
    solution = ik.solve_pose(skeleton, goals)
    assert solution.distance[0] == pytest.approx(0.0 if any(lengths) else 0.5, abs=1e-4)


def test_batch_axes_broadcast_and_each_problem_is_solved_as_if_alone():
    rng = np.random.default_rng(3)
    base = chain({}, {"axes": "X", "limit_x": degrees(0, 150)}, {})
    skeleton = base.with_links(
        offsets=base.offsets + [[(0.1, 0, 0)], [(0, 0, 0.1)]] * np.eye(3)[0][:, None]
    )
    start, targets = legal_pose(rng, base), rng.uniform(-0.3, 0.3, (3, 1, 3))
    together = ik.solve_pose(skeleton, [ik.Position("2", targets)], start)
    placed = base.with_links(offsets=skeleton.offsets[1])
    alone = ik.solve_pose(placed, [ik.Position("2", targets[2, 0])], start)
    assert together.met.shape == (3, 2, 1)
    assert together.pose.rotations[2, 1] == pytest.approx(alone.pose.rotations, abs=1e-9)


def test_no_goals_and_no_problems_are_fine():
    skeleton = chain({}, {})
    start = random_pose(np.random.default_rng(4), skeleton)
    assert (ik.solve_pose(skeleton, [], start).pose.rotations == start.rotations).all()
    for solve in (ik.solve_pose, ik.solve_clip):
        assert solve(skeleton, [ik.Position("1", np.empty((0, 3)))]).met.shape == (0, 1)


@every_solver
def test_the_history_falls_from_the_first_error_to_the_last(solver):
    goal = ik.Position("tail.19", [(0.3, 0.2, 0.1), (0.0, 0.5, 0.5)])
    solution = ik.solve_pose(
        TAIL.skeleton, [goal], ik.Pose(TAIL.start), solver=solver, history=True
    )
    first = ik.forward(TAIL.skeleton, ik.Pose(TAIL.start)).tails[19] - goal.target
    assert solution.history.shape == (2, solution.iterations.max() + 1)
    assert solution.history[:, 0] == pytest.approx(np.linalg.norm(first, axis=1))
    assert solution.history[:, -1] == pytest.approx(solution.distance[:, 0])
    assert (np.diff(solution.history) <= 0.0).all()


@pytest.mark.parametrize("problem", [ARM, TAIL, BODY], ids=lambda problem: problem.name)
@pytest.mark.slow
def test_the_benchmark_problems_are_solved(problem):
    targets = problem.draw(np.random.default_rng(5), 200)
    assert problem.solved(problem.solve(targets), targets).all()


def solve_leg(*goals, **options):
    return ik.solve_pose(leg(), goals or [ik.Position("shin", SQUAT)], **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve_leg(ik.Position("toe", SQUAT)), r"goals\[0\].*thigh, shin.*'toe'"),
        (lambda: solve_leg(ik.Position("shin", (0, np.nan, 0))), "target contains NaN"),
        (lambda: solve_leg(ik.Position("shin", (0, 1))), "target must have shape"),
        (lambda: solve_leg(ik.Position("shin", SQUAT, influence=1.5)), "influence"),
        (lambda: solve_leg(ik.Position("shin", SQUAT, softness=-1.0)), "softness"),
        (lambda: solve_leg(ik.Orientation("shin", (0, 0, 0, 0))), "target contains a zero"),
        (lambda: solve_leg(ik.Pole("shin", "thigh", SQUAT)), "root must be"),
        (lambda: solve_leg(ik.Position("shin", [SQUAT] * 2, influence=[1] * 3)), "influence"),
        (lambda: solve_leg(solver="ccd"), "solver must be one of newton, bfgs"),
        (lambda: solve_leg(start=ik.Pose(np.ones((3, 4)))), "must have 2 joints"),
        (lambda: solve_leg(tolerance=0.0), "tolerance"),
        (lambda: solve_leg(restarts=-1), "restarts"),
        (lambda: leg(limit_x=(1.0, 0.0)), "'shin': limit_x"),
        (lambda: leg(limit_x=(0, 150)), "radians"),
        (lambda: leg(axes="XW"), "axes"),
        (lambda: leg(stiffness=(1, 0, 0)), "stiffness"),
        (lambda: ik.EulerLimits("XYX"), "order must be one of"),
        (lambda: ik.Skeleton([ik.Joint("a", "b")]), "'b' before 'a'"),
        (lambda: ik.Skeleton([ik.Joint("a"), ik.Joint("a")]), "two named"),
        (lambda: leg().with_links(offsets=np.zeros((3, 3))), "offsets"),
        (lambda: ik.solve_clip(leg(), [ik.Position("shin", np.ones((2, 2, 3)))]), "one batch axis"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
