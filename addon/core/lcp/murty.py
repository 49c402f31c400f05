"""Murty's principal pivoting, in the block form that inverse kinematics uses too."""

import numpy as np

from ..arrays import Floats
from ..linear import diagonal
from .block_pivoting import solve_boxed
from .pgs import sweep
from .problem import Attempt, Problem, Status


def murty(problem: Problem, start: Floats, max_iterations: int) -> Attempt:
    """Solves any problem with a P-matrix, which every positive definite matrix is."""
    guess = start if start.any() else _first_guess(problem)
    pivoted = solve_boxed(problem.M, problem.q, problem.lower, problem.upper, guess, max_iterations)
    status = np.select(
        [pivoted.finished, pivoted.singular],
        [Status.SOLVED, Status.UNSUITABLE_MATRIX],
        Status.OUT_OF_ITERATIONS,
    )
    return Attempt(pivoted.z, status.astype(np.intp), pivoted.iterations)


def _first_guess(problem: Problem) -> Floats | None:
    """Across a large batch, a few sweeps cost less than the rounds of pivoting they save."""
    if len(problem.q) < 64 or not (diagonal(problem.M) > 0).all():
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        return sweep(problem, problem.clip(0.0), 4)
