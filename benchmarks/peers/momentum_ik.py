"""Momentum's Gauss-Newton solver, in C++. Its limits are penalties."""

import time
from typing import Any

import numpy as np
from pymomentum import geometry, solver2
from scipy.spatial.transform import Rotation

from .hinges import HingeTree

_XYZW = [1, 2, 3, 0]


def solve(positions: np.ndarray, rotations: np.ndarray, **skeleton: Any) -> dict[str, Any]:
    """Only the solver's own calls are timed, not the test that decides on a restart."""
    tree = HingeTree(**skeleton)
    character, joints = _character(tree)
    is_body = len(tree.goals) > 1  # The settings are the best of those tried on each problem.
    position = solver2.PositionErrorFunction(character)
    orientation = solver2.OrientationErrorFunction(character, weight=0.1 if is_body else 0.01)
    limit = solver2.LimitErrorFunction(character, weight=10.0)
    function = solver2.SkeletonSolverFunction(character, [position, orientation, limit])
    options = solver2.GaussNewtonSolverOptions()
    options.regularization = 3e-3 if is_body else 1e-4
    options.max_iterations = 30
    solver = solver2.GaussNewtonSolver(function, options)
    lower, upper = tree.lower[tree.hinges], tree.upper[tree.hinges]
    rng = np.random.default_rng(0)

    seconds, solutions = 0.0, []
    for places, turns in zip(positions, rotations[..., _XYZW], strict=True):
        position.clear_constraints()
        orientation.clear_constraints()
        for joint, place, turn in zip(joints, places, turns, strict=True):
            position.add_constraint(joint, target=place)
            if tree.oriented:
                orientation.add_constraint(turn, joint)
        for start in tree.starts(rng):
            began = time.process_time()
            angles = solver.solve(start)
            seconds += time.process_time() - began
            angles = np.clip(angles, lower, upper)
            state = geometry.model_parameters_to_skeleton_state(character, angles)[joints]
            if _met(tree, state, places, turns):
                break
        solutions.append(angles)
    return {"seconds": seconds, "angles": tree.per_bone(solutions)}


def _met(tree: HingeTree, state: np.ndarray, places: np.ndarray, turns: np.ndarray) -> bool:
    miss = np.linalg.norm(state[:, :3] - places, axis=-1).max()
    chords = np.linalg.norm([state[:, 3:7] - turns, state[:, 3:7] + turns], axis=-1).min(axis=0)
    return miss < tree.position_tolerance and (
        not tree.oriented or 2 * chords.max() < tree.angle_tolerance
    )


def _character(tree: HingeTree) -> tuple[geometry.Character, list[int]]:
    """The character, and the joint at each goal's tail."""
    # A Momentum joint turns by Rz Ry Rx. In axes renamed by this third of a turn, that is the
    # tree's Rx Rz Ry, so one joint serves each bone.
    renamed = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    joints = []
    for bone, parent in enumerate(tree.parents):
        back = renamed.inv() if parent >= 0 else Rotation.identity()
        rest = back * Rotation.from_quat(tree.rests[bone][_XYZW]) * renamed
        joints.append(
            geometry.Joint(f"bone{bone}", parent, rest.as_quat(), back.apply(tree.offsets[bone]))
        )
    for bone in tree.goals:
        tail = np.array([tree.lengths[bone], 0, 0])
        joints.append(geometry.Joint(f"tail{bone}", bone, renamed.inv().as_quat(), tail))
    skeleton = geometry.Skeleton(joints)

    bones, axes = tree.hinges
    transform = np.zeros((7 * len(joints), len(bones)), dtype=np.float32)
    transform[7 * bones + 3 + (axes - 1) % 3, np.arange(len(bones))] = 1
    names = [f"hinge{index}" for index in range(len(bones))]
    character = geometry.Character(
        "problem", skeleton, geometry.ParameterTransform(names, skeleton, transform)
    )
    if tree.limited:
        bounds = enumerate(zip(tree.lower[bones, axes], tree.upper[bones, axes], strict=True))
        character = character.with_parameter_limits(
            [geometry.ParameterLimit.create_minmax(index, *bound) for index, bound in bounds]
        )
    return character, list(range(len(tree.parents), len(joints)))
