"""How each optimiser converges on a chain of six bones. Needs matplotlib.

python examples/convergence.py [picture.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from posewright.core import ik

chain = ik.Skeleton(ik.Joint(f"bone {n}", f"bone {n - 1}" if n else None, 1 / 6) for n in range(6))
bent = ik.Pose(np.tile((1.0, 0.15, 0.0, 0.0), (6, 1)))
targets = {
    "In reach": (0.5, 0.3, -0.2),
    "Out of reach": (1.2, 0.9, 0.0),
    "Singular: exactly at full reach": (0.8, 0.6, 0.0),
}

figure = Figure(figsize=(10, 3.2), layout="constrained")
plots = figure.subplots(1, 3, sharey=True)
for plot, (title, target) in zip(plots, targets.items(), strict=True):
    least_miss = max(np.linalg.norm(target) - 1.0, 0.0)
    for solver in ik.SOLVERS:
        goals = [ik.Position("bone 5", target)]
        solution = ik.solve_pose(chain, goals, bent, solver=solver, tolerance=1e-9, history=True)
        plot.semilogy(np.maximum(solution.history - least_miss, 1e-16), ".-", label=solver)
    plot.set(title=title, xlabel="step", xlim=(0, 30), ylim=(1e-10, 2))
    plot.grid(alpha=0.3)
plots[0].set_ylabel("miss, beyond the least possible")
plots[0].legend()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "convergence.png", dpi=90)
