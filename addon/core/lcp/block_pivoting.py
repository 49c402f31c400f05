"""Block principal pivoting for stacks of boxed LCPs (Judice and Pires).

Find `lower <= z <= upper` and `w = M z + q` such that w >= 0 where z is at its lower bound,
w <= 0 at its upper bound, and w = 0 in between. Each round guesses which variables are at a
bound, solves for the others and corrects every wrong guess at once. When that stops helping it
corrects only the last one, which is Murty's rule and ends for any P-matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints

Subproblem = Callable[[Ints | slice, Bools, Floats], tuple[Floats, Floats]]
"""Given rows of the stack, which variables are free, and z with the others at their bounds and
the free ones zero: return the z that makes w zero for the free ones, and that w."""

_PATIENCE = 3
_ROUNDING = 1e-12


class Pivoted(NamedTuple):
    z: Floats
    """(B, n), inside the bounds even where the method did not finish."""
    iterations: Ints
    finished: Bools
    singular: Bools
    """Where the method stopped at a singular block."""


def solve_boxed(
    matrix: Floats,
    q: Floats,
    lower: Floats,
    upper: Floats,
    start: Floats | None = None,
    max_iterations: int = 100,
) -> Pivoted:
    """Solve problems (B, n, n) and (B, n), symmetric or not. Bounds may be infinite or equal.

    The variables that are at a bound in `start` are the first guess.
    """
    lower, upper = np.broadcast_to(lower, q.shape), np.broadcast_to(upper, q.shape)
    identity = np.eye(q.shape[1])

    def subproblem(rows: Ints | slice, free: Bools, z: Floats) -> tuple[Floats, Floats]:
        m, offset = matrix[rows], q[rows]
        solved = linear.solve(np.where(free[:, :, None], m, identity), np.where(free, -offset, z))
        z = np.where(free, solved, z)
        return z, linear.apply(m, z) + offset

    if start is None:
        z = np.clip(0.0, lower, upper)
        w = linear.apply(matrix, z) + q
        at_lower, at_upper = (z <= lower) & (w >= 0.0), (z >= upper) & (w <= 0.0)
    else:
        at_lower, at_upper = start <= lower, start >= upper
    slack = _ROUNDING * np.abs(q).max(axis=1, initial=0.0)
    return pivot(subproblem, lower, upper, at_lower, at_upper, slack, max_iterations)


def pivot(
    subproblem: Subproblem,
    lower: Floats,
    upper: Floats,
    at_lower: Bools,
    at_upper: Bools,
    slack: Floats,
    max_iterations: int,
) -> Pivoted:
    """The method itself, for callers whose matrix has a structure that `subproblem` exploits.

    `at_lower` and `at_upper` are the first guess. A w within `slack` (B,) of zero has no sign.
    """
    count, size = lower.shape
    solution, rounds = np.minimum(np.maximum(0.0, lower), upper), np.zeros(count, np.intp)
    singular, finished = np.zeros(count, bool), np.ones(count, bool)
    fixed = lower >= upper
    # -1 at the lower bound, 1 at the upper one, and 0 in between.
    sides = np.where(at_lower | fixed, -1.0, at_upper)
    inside = np.where(sides < 0.0, lower, upper)
    slack = np.where(fixed, np.inf, slack[:, None])
    fewest, chances = np.full(count, size + 1), np.full(count, _PATIENCE)
    rows: Ints | slice = slice(None)
    for iteration in range(1, max_iterations + 1):
        free = sides == 0.0
        bounds = np.where(free, 0.0, inside)
        z, w = subproblem(rows, free, bounds)
        scale = np.abs(z).max(axis=1, initial=0.0)
        if not (regular := np.isfinite(scale)).all():
            singular[rows] = failed = ~regular
            z[failed], w[failed], scale[failed] = bounds[failed], 0.0, np.inf
        inside = np.minimum(np.maximum(z, lower), upper)
        solution[rows], rounds[rows] = inside, iteration
        excess = z - inside
        wrong = (np.abs(excess) > _ROUNDING * scale[:, None]) | (sides * w > slack)
        if not wrong.any():
            break

        errors = wrong.sum(axis=1)
        chances = np.where(errors < fewest, _PATIENCE, chances - 1)
        fewest = np.minimum(fewest, errors)
        if iteration > _PATIENCE:
            last = size - 1 - wrong[:, ::-1].argmax(axis=1)
            wrong &= (chances >= 0)[:, None] | (np.arange(size) == last[:, None])
        sides = np.where(wrong, np.sign(excess), sides)
        if not errors.all():
            going = np.flatnonzero(errors)
            rows = going if isinstance(rows, slice) else rows[going]
            lower, upper, slack, sides, inside, fewest, chances = (
                array[going] for array in (lower, upper, slack, sides, inside, fewest, chances)
            )
    else:
        finished[rows] = False
    return Pivoted(solution, rounds, finished & ~singular, singular)
