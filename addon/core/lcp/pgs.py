"""Projected Gauss-Seidel with over-relaxation: solve each row in turn, and clip it."""

import numpy as np

from ..arrays import Floats
from ..linear import diagonal
from .problem import Attempt, Problem, Status

_SWEEPS_PER_CHECK = 4
_DIVERGED = 1e30


def pgs(
    problem: Problem, start: Floats, max_iterations: int, tolerance: float, relaxation: float = 1.0
) -> Attempt:
    """Converges for symmetric positive semidefinite and for diagonally dominant matrices."""
    attempt = Attempt.starting_at(problem.clip(start))
    suitable = (diagonal(problem.M) > 0).all(axis=1)
    attempt.status[~suitable] = Status.UNSUITABLE_MATRIX
    live, problem = np.flatnonzero(suitable), problem[suitable]
    sweeps = 0
    while len(live) and sweeps < max_iterations:
        count = min(_SWEEPS_PER_CHECK, max_iterations - sweeps)
        sweeps += count
        with np.errstate(over="ignore", invalid="ignore"):
            z = sweep(problem, attempt.z[live], count, relaxation)
            solved = problem.is_solved_by(z, tolerance)
        diverged = ~(np.abs(z).max(axis=1) < _DIVERGED)
        attempt.z[live[~diverged]] = z[~diverged]
        attempt.iterations[live] = sweeps
        attempt.status[live[solved]] = Status.SOLVED
        attempt.status[live[diverged]] = Status.UNSUITABLE_MATRIX
        going = ~(solved | diverged)
        if not going.all():
            live, problem = live[going], problem[going]
    return attempt


def sweep(problem: Problem, z: Floats, count: int, relaxation: float = 1.0) -> Floats:
    """`z` after `count` passes over the rows. The diagonal of M must be positive."""
    batch, n = z.shape
    gain = relaxation / diagonal(problem.M)
    # z[i] - gain * w[i] is one dot product of a row of this with (z, 1).
    update = np.dstack([problem.M, problem.q]) * -gain[:, :, None] + np.eye(n, n + 1)
    point = np.hstack([z, np.ones((batch, 1))])[:, :, None]
    # Views made once, each of shape (batch, 1, ...): the loop below is all of the cost.
    rows = list(
        zip(
            update.transpose(1, 0, 2)[:, :, None, :],
            problem.lower.T[:, :, None, None],
            problem.upper.T[:, :, None, None],
            point.transpose(1, 0, 2)[:n, :, :, None],
            strict=True,
        )
    )
    for _ in range(count):
        for row, lower, upper, variable in rows:
            np.minimum(np.maximum(row @ point, lower), upper, out=variable)
    return point[:, :n, 0]
