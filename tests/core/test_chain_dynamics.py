from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from posewright.core import ik
from posewright.core.contact.chains import Drive, Material, impulses, settle, simulate
from posewright.core.contact.colliders import Box, Capsule, Plane, Sphere
from posewright.core.rotation import quaternion
from posewright.core.steps import finish

G = 9.81
FLOOR = (Plane.floor(0.0),)
WEIGHTLESS = (0.0, 0.0, 0.0)


def chain(links, length=1.0, direction=(0, 1, 0), name="a", **limits):
    aim = quaternion.between_vectors((0, 1, 0), direction)
    return [
        ik.Joint(
            f"{name}{i}",
            f"{name}{i - 1}" if i else None,
            length / links,
            rotation=quaternion.IDENTITY if i else aim,
            **limits,
        )
        for i in range(links)
    ]


def carried(joints, path, rate=24.0, colliders=(), radii=0.0):
    """A drive whose roots follow `path` (frames, 3)."""
    skeleton, path = ik.Skeleton(joints), np.asarray(path, dtype=float)
    is_root = np.less(skeleton.parents, 0)[:, None]
    keyed = np.tile(quaternion.IDENTITY, (len(path), len(skeleton), 1))
    links = skeleton.with_links(offsets=skeleton.offsets + is_root * path[:, None])
    return Drive(links, keyed, rate, colliders, radii)


def still(joints, frames, at=(0, 0, 0), **options):
    return carried(joints, np.tile(at, (frames, 1)), **options)


def play(drive, material=None, **options):
    result = finish(simulate(drive, material or Material(), **options))
    return ik.forward(drive.skeleton, ik.Pose(result.rotations))


def swaying(frames, height, period=24, amplitude=0.3):
    phase = 2 * np.pi * np.arange(frames) / period
    return np.c_[amplitude * np.sin(phase), 0 * phase, height + 0.05 * np.cos(phase)]


def below_level(degrees):
    return 0, np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))


@pytest.mark.parametrize(("length", "rate"), [(0.2, 60), (1.0, 24)])
def test_a_pendulum_has_the_period_of_a_rod(length, rate):
    swing = play(still(chain(1, length, below_level(87)), 3 * rate, rate=rate)).tails[:, 0, 1]
    before = np.flatnonzero(swing[:-1] * swing[1:] < 0)
    crossings = (before + swing[before] / (swing[before] - swing[before + 1])) / rate
    period = 2 * np.diff(crossings).mean()
    assert period == pytest.approx(2 * np.pi * np.sqrt(2 * length / (3 * G)), rel=0.01)


def test_a_double_pendulum_converges_to_its_equations_of_motion():
    def slopes(_, state):
        (a, b), (da, db) = state[:2], state[2:]
        mass = [[4 / 3, np.cos(a - b) / 2], [np.cos(a - b) / 2, 1 / 3]]
        coriolis = np.sin(a - b) / 2 * np.array([-(db**2), da**2])
        return [
            da,
            db,
            *np.linalg.solve(mass, coriolis - G * np.array([1.5, 0.5]) * np.sin([a, b])),
        ]

    start = np.radians(60)
    angles = solve_ivp(slopes, (0, 1), [start, start, 0, 0], rtol=1e-9).y[:2, -1]
    exact, joints = [0, np.sin(angles).sum(), -np.cos(angles).sum()], chain(2, 2.0, below_level(30))
    coarse, fine = (play(still(joints, n + 1, rate=n)).tails[-1, -1] - exact for n in (120, 240))
    # The error is of first order in the step, so this is what an endlessly short one would leave.
    assert np.linalg.norm(2 * fine - coarse) < 0.01


@pytest.mark.parametrize("sides", [0, 4, 8])
@pytest.mark.parametrize(("friction", "downhill"), [(0.2, 0.0), (0.8, 0.6)])
def test_a_link_on_a_slope_holds_below_the_friction_angle_and_slides_above(
    sides, friction, downhill
):
    def slide(degrees):
        tilt = quaternion.from_rotvec(
            np.radians(degrees) * np.array([np.cos(downhill), np.sin(downhill), 0])
        )
        level, normal = (np.cos(downhill), np.sin(downhill), 0), quaternion.rotate(tilt, (0, 0, 1))
        drive = still(
            chain(1, 1.0, level),
            10,
            0.01 * normal,
            colliders=(Plane(np.zeros(3), normal),),
            radii=0.01,
        )
        tips = play(drive, Material(friction=friction, sides=sides)).tails[:, 0]
        return np.linalg.norm(tips[-1] - tips[0])

    angle = np.degrees(np.arctan(friction))
    assert slide(angle - 0.5) < 1e-4
    assert slide(angle + 0.5) > 5e-3


@pytest.mark.parametrize(("links", "height"), [(1, 5.0), (3, 5.0), (20, 5.0), (6, 0.4)])
@pytest.mark.slow
def test_without_drive_the_energy_never_grows(links, height):
    drive = still(
        chain(links, direction=below_level(-20)), 180, (0, 0, height), rate=120, colliders=FLOOR
    )
    placed = play(drive)
    centers = (placed.heads + placed.tails) / 2
    speeds, spins = (120 * np.diff(x, axis=0) for x in (centers, placed.tails - placed.heads))
    kinetic = (speeds**2).sum(axis=2) / 2 + (spins**2).sum(axis=2) / 24
    energy = (kinetic + G * (centers[1:, :, 2] + centers[:-1, :, 2]) / 2).mean(axis=1)
    assert (energy - np.minimum.accumulate(energy)).max() < 1e-3 * G
    assert kinetic.mean(axis=1).max() > 0.1 * G


@pytest.mark.parametrize("sides", [0, 4])
@pytest.mark.slow
def test_a_chain_at_rest_on_the_floor_neither_jitters_nor_sinks(sides):
    drive = still(chain(8), 48, (0, 0, 0.3), colliders=FLOOR, radii=0.02)
    tails = play(drive, Material(damping=0.2, sides=sides), pre_roll=2.0).tails
    assert abs(tails[..., 2].min() - 0.02) < 1e-3
    assert (tails[-1, -3:, 2] < 0.021).all()
    assert np.ptp(tails[-12:], axis=0).max() < 1e-4


def test_the_floor_pushes_and_never_pulls():
    path = [
        (0, 0, z) for z in np.r_[np.linspace(0.3, 0.1, 12), [0.1] * 6, np.linspace(0.1, 0.3, 12)]
    ]
    drive = carried(chain(1, 0.2, below_level(60)), path, colliders=FLOOR)
    placed = play(drive, Material(stiffness=1.0))
    dips = np.degrees(np.arcsin((placed.heads - placed.tails)[:, 0, 2] / 0.2))
    assert dips[[0, 16, -1]] == pytest.approx([60, 30, 60], abs=0.1)


@pytest.mark.parametrize("links", [1, 5])
@pytest.mark.parametrize("direction", [(0, 1, 0), (0.3, 1, 0.1), (0, 0, -1)])
@pytest.mark.parametrize(("travel", "stiffness"), [(0.5, 0.0), (0.5, 0.9), (5.0, 0.4)])
def test_a_chain_driven_at_a_thin_wall_stays_on_its_side(links, direction, travel, stiffness):
    wall = Box(np.array([0, 0.055, 0]), np.eye(3), np.array([9, 0.005, 9]))
    path = [(0, -travel, 0)] * 2 + [(0, 0, 0)] * 4
    placed = play(
        carried(chain(links, 0.2, direction), path, colliders=(wall,)),
        Material(stiffness=stiffness),
        shortest_cut=1.0,
    )
    assert placed.tails[..., 1].max() < 0.05 + 2e-4


def test_a_moving_collider_sweeps_a_chain_aside():
    axis = np.linspace(-0.5, 0.3, 4)[:, None] * (0, 1, 0) + (0, 0, -0.55)
    across = np.array([1, 0, 0])
    bar = Capsule(axis - across, axis + across, np.array(0.01))
    placed = play(still(chain(4, direction=(0, 0, -1)), 4, colliders=(bar,)))
    assert placed.tails[-1, 1:3, 1].max() > 0.3


def test_friction_carries_a_chain_along_with_a_moving_floor():
    belt = Plane(np.arange(12)[:, None] * (0.01, 0, 0), np.array([0, 0, 1.0]))
    drive = still(chain(1), 12, (0, 0, 0.01), colliders=(belt,), radii=0.01)
    assert play(drive, Material(friction=1.0)).tails[-1, 0, 0] == pytest.approx(0.11, abs=0.01)
    assert play(drive, Material(friction=0.0)).tails[-1, 0, 0] == pytest.approx(0.0, abs=1e-6)


def test_a_chain_that_starts_inside_a_collider_is_eased_out():
    ball = Sphere(np.array([0, 0.7, -0.02]), np.array(0.3))
    tails = play(still(chain(6), 24, colliders=(ball,)), Material(stiffness=0.5, damping=0.3)).tails
    assert np.linalg.norm(np.diff(tails, axis=0), axis=2).max() < 0.2
    assert np.linalg.norm(tails[-1] - ball.center, axis=1).min() > 0.299


@pytest.mark.slow
def test_a_root_buried_in_a_collider_leaves_the_chain_calm():
    body = Sphere(np.array([0, -0.1, 0]), np.array(0.3))
    drive = still(chain(8), 12, colliders=(body,))
    tails = play(drive, Material(damping=0.5), pre_roll=3.0).tails
    assert np.ptp(tails, axis=0).max() < 5e-3
    assert np.linalg.norm(tails[-1, 4:] - body.center, axis=1).min() > 0.299


@pytest.mark.parametrize("path", [[0, 0, 0, 100, 100, 100], [0, 0, 0, 1e4, 0, 0], [0] + [50] * 5])
@pytest.mark.slow
def test_a_teleport_takes_the_chain_along_undisturbed(path):
    drive = carried(chain(6), np.outer(path, (1, 0, 0.2)))
    result = finish(simulate(drive, Material(stiffness=0.4), pre_roll=2.0))
    assert quaternion.angle_between(result.rotations, result.rotations[0]).max() < 0.01
    np.testing.assert_array_equal(result.cuts[1:], np.diff(path) != 0)


def test_part_influence_does_not_cut_through_a_collider_that_both_poses_avoid():
    ball = Sphere(np.array([0.02, 0.7, -0.7]), np.array(0.1))
    aside = np.array([[-2.0, 0, 0]] * 47 + [[0, 0, 0]])
    drive = still(chain(1), 48, colliders=(replace(ball, center=ball.center + aside),))
    tip = play(drive, Material(damping=1.0), influence=0.5).tails[-1, 0]
    assert 0.0999 < np.linalg.norm(np.cross(tip, ball.center)) < 0.11


def test_steady_travel_however_fast_bends_nothing():
    drive = carried(chain(4, direction=(0, 0, -1)), np.outer(np.arange(6), (8, 0, 0)))
    result = finish(simulate(drive, Material(damping=0.5), pre_roll=0.1))
    assert quaternion.angle_between(result.rotations, drive.keyed).max() < 1e-6
    assert not result.cuts.any()


def test_the_stiffest_spring_is_stable_and_keeps_the_keyed_pose():
    drive = carried(chain(12), swaying(24, 1.0, period=6))
    result = finish(simulate(drive, Material(stiffness=1.0)))
    assert quaternion.angle_between(result.rotations, drive.keyed).max() < 1e-4


@pytest.mark.slow
def test_the_look_hardly_depends_on_frame_rate_or_bone_count_and_not_on_scale():
    def tip(links=6, rate=24, scale=1.0):
        path = scale * swaying(rate + 1, 0.3, period=rate)
        drive = carried(chain(links, scale), path, rate, FLOOR, 0.02 * scale)
        material = Material(stiffness=0.4, damping=0.3, gravity=(0, 0, -G * scale))
        return play(drive, material).tails[:: rate // 6, -1] / scale

    usual = tip()
    np.testing.assert_allclose(tip(scale=200.0), usual, atol=1e-3)
    np.testing.assert_allclose(tip(rate=60), usual, atol=0.03)
    np.testing.assert_allclose(tip(links=12), usual, atol=0.08)


@pytest.mark.parametrize(
    "limits",
    [
        {"axes": "X", "limit_x": (-0.2, 0.2)},
        {"limit_x": (-0.2, 0.2), "limit_z": (-0.2, 0.2), "limit_y": (0, 0)},
        {"euler": ik.EulerLimits(x=(-0.2, 0.2), held="Y")},
    ],
)
@pytest.mark.parametrize("sides", [0, 4])
@pytest.mark.slow
def test_a_limp_chain_hangs_on_its_joint_limits(limits, sides):
    drive = still(chain(3, **limits), 1)
    result = finish(settle(drive, Material(sides=sides)))
    assert result.at_rest
    np.testing.assert_allclose(
        quaternion.to_rotvec(result.rotations[0]), [[-0.2, 0, 0]] * 3, atol=1e-3
    )


def test_links_of_no_length_are_carried_along():
    joints = chain(4)
    joints[0], joints[2] = (replace(joints[i], length=0.0) for i in (0, 2))
    drive = carried([*joints, ik.Joint("dot", length=0.0)], swaying(12, 1.0))
    rotations = finish(simulate(drive, Material())).rotations
    np.testing.assert_allclose(rotations[:, [0, 2, 4]], drive.keyed[:, [0, 2, 4]], atol=1e-12)
    plain = play(carried(chain(2, 0.5), swaying(12, 1.0)))
    placed = ik.forward(drive.skeleton, ik.Pose(rotations))
    np.testing.assert_allclose(placed.tails[:, 3], plain.tails[:, 1], atol=0.01)


@pytest.mark.slow
def test_chains_of_different_shapes_move_together_as_they_do_alone():
    fork = [*chain(3, name="c"), ik.Joint("prong", "c1", 0.3, rotation=(0.9, 0, 0, 0.4))]
    parts = [chain(3, name="a"), chain(9, 2.0, name="b"), fork]
    material, path = Material(stiffness=0.4, damping=0.3), swaying(12, 0.2)
    together = play(
        carried([joint for part in parts for joint in part], path, colliders=FLOOR), material
    ).tails
    alone = [play(carried(part, path, colliders=FLOOR), material).tails for part in parts]
    np.testing.assert_allclose(together, np.hstack(alone), atol=5e-3)


@pytest.mark.parametrize(("stiffness", "travel"), [(0.0, 0.0), (0.3, -0.05)])
@pytest.mark.slow
def test_a_loop_with_contact_across_its_seam_closes_smoothly(stiffness, travel):
    path = swaying(25, 0.1, amplitude=0.1) + np.outer(np.arange(25), (0, travel, 0))
    placed = play(
        carried(chain(5), path, colliders=FLOOR),
        Material(stiffness=stiffness, damping=0.1),
        loop=True,
    )
    tails = placed.tails - np.outer(np.arange(25), (0, travel, 0))[:, None]
    np.testing.assert_allclose(tails[-1], tails[0], atol=1e-9)
    assert -1e-3 < tails[..., 2].min() <= tails[0, :, 2].min() < 1e-3
    jerks = np.linalg.norm(np.diff(np.vstack([tails[-2:-1], tails[:-1]]), 2, axis=0), axis=2).max(
        axis=1
    )
    assert jerks[0] <= jerks[1:].max()


@pytest.mark.slow
def test_a_rope_settles_over_a_ball():
    ball = Sphere(np.array([0.02, 0.4, 0.2]), np.array(0.2))
    drive = still(chain(10, 1.2), 1, (0, 0, 0.45), colliders=(*FLOOR, ball), radii=0.01)
    result = finish(settle(drive, Material(friction=1.0)))
    placed = ik.forward(drive.skeleton, ik.Pose(result.rotations))
    along = placed.heads + np.linspace(0, 1, 20)[:, None, None] * (placed.tails - placed.heads)
    assert result.at_rest
    assert np.linalg.norm(along - ball.center, axis=2).min() == pytest.approx(0.21, abs=1e-3)
    assert placed.tails[0, -1, 2] == pytest.approx(0.01, abs=1e-3)


@pytest.mark.parametrize("sides", [0, 4])
def test_a_step_that_one_solver_fails_is_finished_by_another(monkeypatch, sides):
    drive, material = carried(chain(5), swaying(12, 0.1), colliders=FLOOR), Material(sides=sides)
    solve_lcp = impulses.solve_lcp

    def hasty_lemke(M, q, method="auto", **options):
        return solve_lcp(M, q, method, max_iterations=1 if method == "lemke" else None, **options)

    monkeypatch.setattr(impulses, "solve_lcp", hasty_lemke)
    monkeypatch.setattr(impulses, "_ROUNDS", 1)
    result = finish(simulate(drive, material))
    assert 0 < result.rescued_steps <= result.steps
    assert ik.forward(drive.skeleton, ik.Pose(result.rotations)).tails[..., 2].min() > -1e-3


@pytest.mark.parametrize(
    ("name", "value"),
    [("stiffness", 1.5), ("damping", -1), ("friction", np.nan), ("sides", 5), ("gravity", (0, 1))],
)
def test_a_bad_material_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        Material(**{name: value})
