"""An arm reaches for a cup, with no Blender."""

import numpy as np

from posewright.core import ik

arm = ik.Skeleton(
    [
        ik.Joint("upper_arm", length=0.30),
        ik.Joint("forearm", "upper_arm", 0.28, axes="X", limit_x=(0.0, np.radians(150))),
        ik.Joint("hand", "forearm", 0.10, limit_x=(-1.5, 1.5), limit_z=(-1.0, 1.0)),
    ]
)
cup = (0.15, 0.45, 0.05)
goals = [
    ik.Position("hand", cup),
    ik.Orientation("hand", (1, 0, 0, 0)),
    ik.Pole("upper_arm", "hand", (0.0, 0.2, -1.0), along=0.0),
]

solution = ik.solve_pose(arm, goals)
bones = ik.forward(arm, solution.pose)
print("goals met:", solution.met)
print("elbow:", bones.heads[1].round(3), "fingertips:", bones.tails[2].round(3))

# A leading axis on any target makes a batch, or with solve_clip an animation.
path = np.linspace(cup, (0.0, 0.55, -0.1), 100)
clip = ik.solve_clip(arm, [ik.Position("hand", path), *goals[1:]], solution.pose)
print(f"{clip.solved.sum()} of {len(path)} frames solved")
