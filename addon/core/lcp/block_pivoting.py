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
    result = Pivoted(
        np.clip(0.0, lower, upper), np.zeros(count, np.intp), *np.zeros((2, count), bool)
    )
    loose = lower < upper
    at_lower = at_lower | ~loose
    at_upper = at_upper & ~at_lower
    slack = slack[:, None]
    fewest, chances = np.full(count, size + 1), np.full(count, _PATIENCE)
    rows: Ints | slice = slice(None)
    for iteration in range(1, max_iterations + 1):
        bounds = np.where(at_lower, lower, np.where(at_upper, upper, 0.0))
        z, w = subproblem(rows, ~(at_lower | at_upper), bounds)
        singular = ~np.isfinite(z).all(axis=1)
        if singular.any():
            z[singular] = bounds[singular]
            result.singular[rows] = singular
        inside = np.minimum(np.maximum(z, lower), upper)
        wrong = np.abs(inside - z) > _ROUNDING * np.abs(z).max(axis=1, keepdims=True, initial=0.0)
        wrong |= loose & ((at_lower & (w < -slack)) | (at_upper & (w > slack)))
        errors = wrong.sum(axis=1)
        result.z[rows], result.iterations[rows] = inside, iteration
        result.finished[rows] = (errors == 0) & ~singular
        going = np.flatnonzero((errors > 0) & ~singular)
        if not len(going):
            break

        chances = np.where(errors < fewest, _PATIENCE, chances - 1)
        fewest = np.minimum(fewest, errors)
        if iteration > _PATIENCE:
            last = size - 1 - wrong[:, ::-1].argmax(axis=1)
            wrong &= (chances >= 0)[:, None] | (np.arange(size) == last[:, None])
        at_lower = (at_lower & ~wrong) | (wrong & (z < lower))
        at_upper = (at_upper & ~wrong) | (wrong & (z > upper))
        if len(going) < len(errors):
            rows = going if isinstance(rows, slice) else rows[going]
            lower, upper, loose, slack = lower[going], upper[going], loose[going], slack[going]
            at_lower, at_upper = at_lower[going], at_upper[going]
            fewest, chances = fewest[going], chances[going]
    return result
