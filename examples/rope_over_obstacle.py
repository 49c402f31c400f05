"""A rope sags onto a round obstacle: contact as a linear complementarity problem.

The rope's height is `sag + compliance @ push`. At each point the obstacle pushes (push >= 0) or
the rope clears it (gap >= 0), never both.
"""

import numpy as np

from posewright.core.lcp import METHODS, solve_lcp

POINTS, TENSION, WEIGHT = 39, 1.0, 3.0

x, spacing = np.linspace(0, 1, POINTS + 2, retstep=True)
x = x[1:-1]  # Both ends are tied at height 0.
second_difference = 2 * np.eye(POINTS) - np.eye(POINTS, k=1) - np.eye(POINTS, k=-1)
compliance = np.linalg.inv(TENSION / spacing * second_difference)
sag = compliance @ np.full(POINTS, -WEIGHT * spacing)
obstacle = -0.1 - 5 * (x - 0.4) ** 2

for method in METHODS:
    result = solve_lcp(compliance, sag - obstacle, method)
    print(f"{method:15} {result.status.name:8} {result.iterations:4} iterations")

result = solve_lcp(compliance, sag - obstacle)
push, gap = result.z, result.w
touching = x[push > 0]
print(f"\nThe rope touches from x = {touching[0]:.3f} to {touching[-1]:.3f}.")
print(f"The obstacle carries {push.sum() / WEIGHT:.0%} of its weight.\n")
for level in np.linspace(0, -0.3, 13):
    on_rope = np.abs(obstacle + gap - level) < 0.0125
    print("".join(np.where(on_rope, "o", np.where(obstacle > level, "#", " "))))
