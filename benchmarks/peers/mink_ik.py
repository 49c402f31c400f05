"""mink: differential IK on MuJoCo, each step a QP solved by DAQP."""

from typing import Any

import mink
import mujoco
import numpy as np

from ..harness import timed
from .hinges import HingeTree

STEPS = 50


def solve(positions: np.ndarray, rotations: np.ndarray, **skeleton: Any) -> dict[str, Any]:
    tree = HingeTree(**skeleton)
    model = _model(tree)
    configuration = mink.Configuration(model)
    limits = [mink.ConfigurationLimit(model)] if tree.limited else []
    orientation_cost, damping = (0.1, 0.01) if tree.oriented else (0.0, 0.1)
    tasks = [
        mink.FrameTask(f"tail{bone}", "site", 1.0, orientation_cost, lm_damping=damping)
        for bone in tree.goals
    ]
    # MuJoCo numbers its joints depth first.
    places = [model.joint(f"{bone}.{axis}").id for bone, axis in zip(*tree.hinges, strict=True)]
    order = np.argsort(places)
    rng = np.random.default_rng(0)

    def met(task: mink.FrameTask) -> bool:
        error = task.compute_error(configuration)
        return np.linalg.norm(error[:3]) < tree.position_tolerance and (
            not tree.oriented or np.linalg.norm(error[3:]) < tree.angle_tolerance
        )

    def reach(targets: np.ndarray) -> np.ndarray:
        for task, target in zip(tasks, targets, strict=True):
            task.set_target(mink.SE3(target))
        for start in tree.starts(rng):
            configuration.update(start[order])
            for _ in range(STEPS):
                velocity = mink.solve_ik(configuration, tasks, 1.0, "daqp", limits=limits)
                configuration.integrate_inplace(velocity, 1.0)
                if all(map(met, tasks)):
                    return configuration.q[places]
        return configuration.q[places]

    poses = np.concatenate([rotations, positions], axis=-1)
    seconds, solutions = timed(lambda: [reach(targets) for targets in poses])
    return {"seconds": seconds, "angles": tree.per_bone(solutions)}


def _model(tree: HingeTree) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    bodies = {-1: spec.worldbody}
    for bone, parent in enumerate(tree.parents):
        body = bodies[bone] = bodies[parent].add_body(pos=tree.offsets[bone], quat=tree.rests[bone])
        body.add_geom(size=[0.01, 0, 0])  # MuJoCo refuses a body without mass.
        body.add_site(name=f"tail{bone}", pos=[0, tree.lengths[bone], 0])
        for axis in tree.axes(bone):
            limits = [tree.lower[bone, axis], tree.upper[bone, axis]] if tree.limited else [0, 0]
            body.add_joint(name=f"{bone}.{axis}", axis=np.eye(3)[axis], range=limits)
    return spec.compile()
