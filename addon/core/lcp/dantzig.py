"""Dantzig's principal pivoting, in the form that Baraff gave it for contact, with two bounds.

One variable at a time is driven until it meets its condition. The variables that were dealt with
before keep theirs on the way, changing between free (w = 0) and held (on a bound) as they must.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .problem import PIVOT_TOLERANCE, Attempt, Problem, Status, ratio


def dantzig(problem: Problem, max_iterations: int) -> Attempt:
    """Solves, or proves infeasible, symmetric positive semidefinite problems and P-matrices."""
    attempt = Attempt.starting_at(problem.clip(0.0))
    live = np.arange(len(problem.q))
    # The rates of each free z and each other w, against each free w and each other z.
    tableau = problem.M.copy()
    free = np.zeros(problem.q.shape, dtype=bool)
    held = np.zeros_like(free)
    driver = np.zeros(len(live), dtype=np.intp)

    for iteration in range(max_iterations + 1):
        each, z = np.arange(len(live)), attempt.z[live]
        w = problem.w(z)
        waiting = np.abs(problem.violation(z, w)) * ~(free | held)
        driver = np.where(waiting[each, driver] > 0, driver, waiting.argmax(axis=1))
        solved = waiting.max(axis=1) <= PIVOT_TOLERANCE / 10
        attempt.status[live[solved]] = Status.SOLVED
        attempt.iterations[live] = iteration
        if solved.all() or iteration == max_iterations:
            break

        direction = -np.sign(w[each, driver])
        rates = tableau[each, :, driver] * direction[:, None]
        dz = rates * free
        dz[each, driver] = direction
        to_bound = ratio(np.where(dz > 0, problem.upper - z, z - problem.lower), np.abs(dz))
        side = np.where(z - problem.lower < problem.upper - z, 1.0, -1.0)
        side *= held & (problem.lower < problem.upper)
        side[each, driver] = -direction
        to_zero = ratio(side * w, -side * rates)
        blocker = np.minimum(to_bound, to_zero).argmin(axis=1)
        step = np.minimum(to_bound, to_zero)[each, blocker]
        frees = to_zero[each, blocker] <= to_bound[each, blocker]
        swaps = frees != free[each, blocker]

        on_ray = ~solved & np.isinf(step)
        no_pivot = swaps & (tableau[each, blocker, blocker] < PIVOT_TOLERANCE / 1000)
        going = ~(solved | on_ray | no_pivot)
        attempt.status[live[~going & ~solved]] = Status.UNSUITABLE_MATRIX
        if on_ray.any():
            attempt.status[live[on_ray & problem.is_refuted_by(dz)]] = Status.INFEASIBLE

        attempt.z[live] = problem.clip(z + np.where(going, step, 0.0)[:, None] * dz)
        free[each, blocker], held[each, blocker] = frees, ~frees
        _exchange(tableau, blocker, swaps & going)
        if not going.all():
            live, problem, tableau = live[going], problem[going], tableau[going]
            free, held, driver = free[going], held[going], driver[going]
    return attempt


def _exchange(tableau: Floats, index: Ints, where: Bools) -> None:
    """A principal pivot: z[index] and w[index] trade places."""
    rows, index = np.flatnonzero(where), index[where]
    pivot = tableau[rows, index, index, None]
    row, column = tableau[rows, index], tableau[rows, :, index] / pivot
    tableau[rows] -= column[:, :, None] * row[:, None, :]
    tableau[rows, index], tableau[rows, :, index] = -row / pivot, column
    tableau[rows, index, index] = 1 / pivot[:, 0]
