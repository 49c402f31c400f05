"""The Robotics Toolbox's `ik_LM`, in C++, on a serial chain. It restarts by itself."""

from typing import Any

import numpy as np
from roboticstoolbox import ET, ETS
from scipy.spatial.transform import Rotation

from ..harness import timed
from .hinges import HingeTree


def solve(positions: np.ndarray, rotations: np.ndarray, **skeleton: Any) -> dict[str, Any]:
    tree = HingeTree(**skeleton)
    chain = _chain(tree)
    targets = [_matrix(p[0], r[0]) for p, r in zip(positions, rotations, strict=True)]
    settings = {
        "q0": tree.start[tree.hinges],
        # It stops on half the squared error, metres and radians together.
        "tol": tree.position_tolerance**2 / 2,
        "mask": None if tree.oriented else np.array([1.0, 1, 1, 0, 0, 0]),
        "joint_limits": tree.limited,
        "k": 0.1,
    }
    seconds, solutions = timed(lambda: [chain.ik_LM(target, **settings).q for target in targets])
    return {"seconds": seconds, "angles": tree.per_bone(solutions)}


def _chain(tree: HingeTree) -> ETS:
    steps = []
    for bone in range(len(tree.parents)):
        steps.append(ET.SE3(_matrix(tree.offsets[bone], tree.rests[bone])))
        for axis in tree.axes(bone):
            limits = np.clip([tree.lower[bone, axis], tree.upper[bone, axis]], -np.pi, np.pi)
            steps.append((ET.Rx, ET.Ry, ET.Rz)[axis](qlim=limits))
    return ETS([*steps, ET.ty(tree.lengths[-1])])


def _matrix(position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(rotation, scalar_first=True).as_matrix()
    matrix[:3, 3] = position
    return matrix
