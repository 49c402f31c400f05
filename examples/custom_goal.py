"""A goal of your own: two hands carry a box, so they stay a set distance apart."""

from dataclasses import dataclass

import numpy as np

from posewright.core import ik


@dataclass(frozen=True)
class Apart(ik.CustomGoal):
    first: str
    second: str
    target: float

    def points(self, skeleton: ik.Skeleton) -> list[ik.Point]:
        return [ik.Point(self.first), ik.Point(self.second)]

    def error(self, points: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points[:, 0] - points[:, 1], axis=1, keepdims=True) - target


joints = []
for side, x in (("left", 0.2), ("right", -0.2)):
    joints.append(ik.Joint(f"{side} arm", length=0.3, offset=(x, 0.0, 0.0)))
    joints.append(ik.Joint(f"{side} forearm", f"{side} arm", 0.3, axes="X", limit_x=(0.0, 2.6)))
arms = ik.Skeleton(joints)

goals = [ik.Position("left forearm", (0.1, 0.4, 0.2)), Apart("left forearm", "right forearm", 0.25)]
solution = ik.solve_pose(arms, goals)
left, right = ik.forward(arms, solution.pose).tails[[1, 3]]
print(f"the hands are {np.linalg.norm(left - right):.4f} apart")
