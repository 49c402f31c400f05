"""Lemke's complementary pivoting (Cottle, Pang and Stone, algorithm 4.4.5).

An artificial variable z0 makes w = M z + q + d z0 feasible. Each pivot brings in the complement
of the variable that just left, until z0 itself leaves.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .problem import PIVOT_TOLERANCE, Attempt, Problem, Status, ratio
from .standard_form import StandardForm


def lemke(problem: Problem, max_iterations: int) -> Attempt:
    """Solves, or proves infeasible, any problem whose matrix is copositive-plus or a P-matrix."""
    form = StandardForm.of(problem)
    # Leaving the rows of upper bounds uncovered keeps the path inside the box.
    x, status, pivots = _follow_path(form.problem, 1.0 * ~form.is_multiplier, max_iterations)
    return Attempt(form.original(x), status, pivots)


def _follow_path(problem: Problem, cover: Floats, max_iterations: int) -> Attempt:
    batch, n = problem.q.shape
    artificial = 2 * n  # Variables and columns are numbered w, z, z0; then comes q.
    attempt = Attempt.starting_at(np.zeros((batch, n)))
    attempt.status[problem.q.min(axis=1) >= 0] = Status.SOLVED
    live = np.flatnonzero(attempt.status != Status.SOLVED)

    identity = np.broadcast_to(np.eye(n), (batch, n, n))
    tableau = np.dstack([identity, -problem.M, -cover, problem.q])[live]
    basis = np.tile(np.arange(n), (len(live), 1))
    entering = np.full(len(live), artificial)
    # Of equally negative rows, the last leaves the others lexicographically positive.
    row = n - 1 - problem.q[live, ::-1].argmin(axis=1)

    for pivots in range(1, max_iterations + 1):
        if not len(live):
            break
        each = np.arange(len(live))
        _pivot(tableau, row, entering)
        leaving, basis[each, row] = basis[each, row], entering
        entering = (leaving + n) % artificial
        column = tableau[each, :, entering]
        row = _leaving_row(tableau, column, basis == artificial)

        z0 = (tableau[:, :, -1] * (basis == artificial)).sum(axis=1)
        solved = z0 < PIVOT_TOLERANCE / 10
        on_ray = ~solved & (column[each, row] <= PIVOT_TOLERANCE)
        ended = solved | on_ray | (pivots == max_iterations)
        if not ended.any():
            continue
        attempt.z[live[ended]] = _z_part(basis[ended], tableau[ended, :, -1])
        attempt.iterations[live[ended]] = pivots
        attempt.status[live[solved]] = Status.SOLVED
        if on_ray.any():
            ray = _z_part(basis, -column) + (entering[:, None] == n + np.arange(n))
            refuted = problem[live[on_ray]].is_refuted_by(ray[on_ray])
            attempt.status[live[on_ray]] = np.where(
                refuted, Status.INFEASIBLE, Status.RAY_TERMINATED
            )
        live, tableau, basis, entering, row = (
            array[~ended] for array in (live, tableau, basis, entering, row)
        )
    return attempt


def _pivot(tableau: Floats, row: Ints, column: Ints) -> None:
    each = np.arange(len(tableau))
    pivot_row = tableau[each, row] / tableau[each, row, column, None]
    tableau -= tableau[each, :, column, None] * pivot_row[:, None, :]
    tableau[each, row] = pivot_row


def _leaving_row(tableau: Floats, column: Floats, holds_z0: Bools) -> Ints:
    """The ratio test. Ties go to z0, else to the lexicographic rule, which cannot cycle."""
    steps = ratio(tableau[:, :, -1], column)
    tied = _least(steps) & np.isfinite(steps)
    tied &= holds_z0 | ~(tied & holds_z0).any(axis=1, keepdims=True)
    for index in range(column.shape[1]):  # The first n columns hold the inverse of the basis.
        if tied.sum(axis=1).max() <= 1:
            break
        keys = np.divide(tableau[:, :, index], column, out=np.full_like(steps, np.inf), where=tied)
        tied &= _least(keys)
    return tied.argmax(axis=1)


def _least(values: Floats) -> Bools:
    least = values.min(axis=1, keepdims=True)
    return values <= least + PIVOT_TOLERANCE / 10 * (1 + np.abs(least))


def _z_part(basis: Ints, basic_values: Floats) -> Floats:
    batch, n = basis.shape
    variables = np.zeros((batch, 2 * n + 1))
    np.put_along_axis(variables, basis, basic_values, axis=1)
    return variables[:, n:-1]
