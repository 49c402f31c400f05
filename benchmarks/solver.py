"""The five optimisers side by side: the table and the plot of docs/solvers.md."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from posewright.core import ik
from posewright.core.arrays import Bools, Floats

from .harness import markdown_table, timed
from .problems import BODY, POSITION_TOLERANCE

ROOT = Path(__file__).parents[1]
BONES = 6
COUNT = 500

CHAIN = ik.Skeleton(ik.Joint(str(n), str(n - 1) if n else None, 1 / BONES) for n in range(BONES))
BENT = ik.Pose(np.tile((1.0, 0.15, 0.0, 0.0), (BONES, 1)))


def tables(rng: np.random.Generator) -> Iterator[str]:
    directions = rng.normal(size=(COUNT, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    ahead = np.outer(rng.uniform(0.1, 0.99, COUNT), (0.0, 1.0, 0.0))
    cases = {
        "In reach": (directions * rng.uniform(0.1, 0.95, (COUNT, 1)), BENT),
        "Out of reach": (directions * rng.uniform(1.05, 3.0, (COUNT, 1)), BENT),
        "Singular: at full reach": (directions, BENT),
        "Singular: a straight chain must shorten": (ahead, CHAIN.rest_pose()),
    }
    lines = [
        [name, *(_chain_cell(solver, *case) for solver in ik.SOLVERS)]
        for name, case in cases.items()
    ]
    targets = BODY.draw(rng, COUNT // 5)
    cells = []
    for solver in ik.SOLVERS:
        solve = partial(ik.solve_pose, BODY.skeleton, BODY.ik_goals(targets), ik.Pose(BODY.start))
        seconds, solution = timed(partial(solve, solver=solver))
        cells.append(_cell(BODY.solved(solution.pose.rotations, targets), solution, seconds))
    lines.append(["A limited body, five pose goals", *cells])
    yield markdown_table(["Targets", *(f"`{solver}`" for solver in ik.SOLVERS)], lines)

    picture = Path("docs", "images", "solvers-convergence.png")
    subprocess.run([sys.executable, "examples/convergence.py", picture], cwd=ROOT, check=True)
    yield f"The convergence plot is in {picture}."


def _chain_cell(solver: str, targets: Floats, start: ik.Pose) -> str:
    goals = [ik.Position(BONES - 1, targets)]
    seconds, solution = timed(partial(ik.solve_pose, CHAIN, goals, start, solver=solver))
    misses = np.linalg.norm(ik.forward(CHAIN, solution.pose).tails[:, -1] - targets, axis=1)
    least = np.maximum(np.linalg.norm(targets, axis=1) - 1.0, 0.0)
    return _cell(misses - least <= POSITION_TOLERANCE, solution, seconds)


def _cell(good: Bools, solution: ik.Solution, seconds: float) -> str:
    steps = np.mean(solution.iterations)
    return f"{good.mean():.1%} / {steps:.0f} / {seconds / len(good) * 1e6:,.0f}"
