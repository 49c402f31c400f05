"""Forward kinematics against SciPy, and every derivative against finite differences."""

import dataclasses

import numpy as np
import pytest

from posewright.core import ik
from posewright.core.contact.colliders import Plane
from posewright.core.contact.separation import Contacts
from posewright.core.ik.task import Task
from tests.core.ik.skeletons import JOINT_KINDS, legal_pose, random_pose, rotation

KINDS = {name: kind for name, kind in JOINT_KINDS.items() if "in a box" not in name}


def tree(rng, kind):
    """A movable root, a fork, and a fixed joint between two that turn."""
    parents = {"root": None, "a": "root", "fixed": "a", "b": "fixed", "c": "root"}
    extras = {"root": {"movable": True, **kind}, "fixed": {"axes": ""}, "a": {}}
    return ik.Skeleton(
        ik.Joint(
            name,
            parent,
            rng.uniform(0.2, 0.5),
            offset=rng.normal(size=3) * 0.3,
            rotation=rng.normal(size=4),
            **extras.get(name, kind),
        )
        for name, parent in parents.items()
    )


def assert_derivatives_agree(skeleton, goals, pose, contacts=None, tolerance=2e-5):
    (part,) = Task(skeleton, goals, pose, contacts, 1e-4).parts
    objective, count = part.objective, part.group.mechanism.coordinates.count
    model = objective.evaluate(part.start)
    if model.lower is not None:
        # Away from the limits, so that no sample is clamped.
        inwards = np.clip(0.0, model.lower + 0.02, model.upper - 0.02)
        model = objective.evaluate(objective.advance(model, inwards))

    def values(steps):
        rows = np.zeros(steps[..., 0].size, np.intp)
        moved = objective.advance(model.take(rows), steps.reshape(-1, count))
        return objective.take(rows).evaluate(moved).value.reshape(steps.shape[:-1])

    h, across = 1e-4 * np.eye(count), 1e-4 * np.eye(count)[:, None]
    gradient = (values(h) - values(-h)) / 2e-4
    hessian = values(across + h) - values(across - h) - values(h - across) + values(-across - h)
    expected = objective.hessian(model)[0]
    if model.gaps is not None:
        touching = model.gap_jacobian[0][model.gaps[0] < 0.0]
        assert len(touching)
        expected = expected + touching.T @ touching
    scale = np.abs(expected).max()
    assert model.full_gradient()[0] == pytest.approx(gradient, abs=tolerance * scale)
    assert expected == pytest.approx(hessian / 4e-8, abs=tolerance * scale)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_gradient_and_hessian_on_every_kind_of_joint(kind):
    rng = np.random.default_rng(4)
    skeleton = tree(rng, kind)
    goals = [
        ik.Position("b", rng.normal(size=3), offset=(0.1, 0.0, 0.2)),
        ik.Position("fixed", rng.normal(size=3), along=0.5),
        ik.Orientation("b", rng.normal(size=4)),
        ik.Orientation("c", rng.normal(size=4)),
    ]
    assert_derivatives_agree(skeleton, goals, legal_pose(rng, skeleton, spread=0.1))


@dataclasses.dataclass(frozen=True)
class Apart(ik.CustomGoal):
    """It has no Jacobian of its own."""

    target: float

    def points(self, skeleton):
        return [ik.Point("b"), ik.Point("c")]

    def error(self, points, target):
        return np.linalg.norm(points[:, :1] - points[:, 1:], axis=-1) - target


OTHER_GOALS = {
    "aim": ik.Aim("b", (0.3, -1.0, 0.8), axis=(1.0, 2.0, 0.5)),
    "pole": ik.Pole("root", "b", (0.3, -1.0, 0.8)),
    "pole angle": ik.Pole("a", "b", (0.3, -1.0, 0.8), angle=0.7),
    "balance": ik.Balance((0.3, -1.0, 0.8)),
    "custom": Apart(0.1),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("goal", OTHER_GOALS.values(), ids=OTHER_GOALS)
def test_gradient_and_hessian_of_every_kind_of_goal(goal, seed):
    rng = np.random.default_rng(seed)
    skeleton = tree(rng, {})
    assert_derivatives_agree(skeleton, [goal], random_pose(rng, skeleton), tolerance=2e-4)


def test_gradient_and_hessian_of_contacts():
    rng = np.random.default_rng(5)
    skeleton = tree(rng, {})
    contacts = Contacts([2, 3, 4], np.zeros((3, 3)), np.eye(3) * 0.2, 0.05, [Plane.floor(0.4)])
    assert_derivatives_agree(skeleton, [], random_pose(rng, skeleton), contacts)


@pytest.mark.parametrize("count", [3, 40])
def test_forward_kinematics_agrees_with_scipy_on_links_that_differ_by_frame(count):
    rng = np.random.default_rng(6)
    skeleton = tree(rng, {}).with_links(
        rng.normal(size=(count, 5, 4)), rng.normal(size=(count, 5, 3)), rng.random((count, 5))
    )
    pose = ik.Pose(rng.normal(size=(count, 5, 4)), rng.normal(size=(count, 5, 3)))
    frames = ik.forward(skeleton, pose)
    turns, heads = {-1: rotation((1, 0, 0, 0))}, {-1: 0.0}
    for joint, parent in enumerate(skeleton.parents):
        unturned = turns[parent] * rotation(skeleton.rotations[:, joint])
        turns[joint] = unturned * rotation(pose.rotations[:, joint])
        heads[joint] = heads[parent] + turns[parent].apply(skeleton.offsets[:, joint])
        heads[joint] = heads[joint] + unturned.apply(pose.translations[:, joint])
        tail = heads[joint] + turns[joint].apply(np.outer(skeleton.lengths[:, joint], (0, 1, 0)))
        assert frames.tails[:, joint] == pytest.approx(tail)
        assert (rotation(frames.rotations[:, joint]).inv() * turns[joint]).magnitude().max() < 1e-12


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_linearization_predicts_how_bones_move(kind):
    rng = np.random.default_rng(7)
    skeleton = tree(rng, kind)
    near = ik.linearize(skeleton, legal_pose(rng, skeleton, 2, spread=0.3))
    step = 0.5 * np.clip(1e-6 * rng.normal(size=near.lower.shape), near.lower, near.upper)
    tails = near.frames.tails
    turning = np.cross(near.axes[:, None], tails[:, :, None] - near.pivots[:, None])
    columns = np.where(near.slides[:, None], near.axes[:, None], turning) * near.moves[..., None]
    moved = ik.forward(skeleton, near.advance(step)).tails - tails
    assert moved == pytest.approx(np.einsum("bjni,bn->bji", columns, step), abs=2e-11)
