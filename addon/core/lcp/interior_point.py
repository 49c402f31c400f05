"""Mehrotra's predictor-corrector: Newton's method on z * w = mu, while mu is led to zero."""

import numpy as np

from .. import linear
from ..arrays import Floats
from .problem import Attempt, Problem, Status
from .standard_form import StandardForm

_TO_BOUNDARY = 0.99
_REFINE_BELOW = 1e-6
_REGULARIZATION = 1e-12
_DIVERGED = 1e14


def interior_point(problem: Problem, max_iterations: int, tolerance: float) -> Attempt:
    """Solves positive semidefinite problems, in a number of steps that hardly grows with n."""
    attempt = Attempt.starting_at(problem.clip(0.0))
    monotone = problem.is_monotone()
    attempt.status[~monotone] = Status.UNSUITABLE_MATRIX
    live, problem = np.flatnonzero(monotone), problem[monotone]
    form = StandardForm.of(problem)
    x, w = np.ones_like(form.problem.q), np.maximum(np.abs(form.problem.q), 1.0)

    for iteration in range(1, max_iterations + 1):
        if not len(live):
            break
        dx, dw = _predict_and_correct(form.problem, x, w)
        length = _step_length(x, w, dx, dw, _TO_BOUNDARY)
        x, w = x + length * dx, w + length * dw

        # The path only nears a degenerate solution, but soon shows which bounds hold there.
        z = problem.clip(form.original(x))
        near = (x * w).mean(axis=1) < _REFINE_BELOW
        z[near] = problem[near].refined(z[near])
        attempt.z[live], attempt.iterations[live] = z, iteration

        solved = problem.is_solved_by(z, tolerance)
        refuted = form.problem.is_refuted_by(dx)
        stuck = (x.max(axis=1) > _DIVERGED) | ((x * w).max(axis=1) < _DIVERGED**-3)
        attempt.status[live[stuck]] = Status.INACCURATE
        attempt.status[live[refuted]] = Status.INFEASIBLE
        attempt.status[live[solved]] = Status.SOLVED
        going = ~(solved | refuted | stuck)
        live, problem, form, x, w = live[going], problem[going], form[going], x[going], w[going]
    return attempt


def _predict_and_correct(problem: Problem, x: Floats, w: Floats) -> tuple[Floats, Floats]:
    identity = np.eye(x.shape[1])
    jacobian = problem.M + identity * (w / x + _REGULARIZATION)[:, None, :]
    mismatch = problem.w(x) - w

    def newton_step(target: Floats) -> tuple[Floats, Floats]:
        dx = np.nan_to_num(linear.solve(jacobian, target / x - w - mismatch))
        return dx, target / x - w - w / x * dx

    dx, dw = newton_step(np.zeros_like(x))
    length = _step_length(x, w, dx, dw, 1.0)
    mu = (x * w).mean(axis=1, keepdims=True)
    predicted = ((x + length * dx) * (w + length * dw)).mean(axis=1, keepdims=True)
    return newton_step(mu * (predicted / mu) ** 3 - length * dx * dw)


def _step_length(x: Floats, w: Floats, dx: Floats, dw: Floats, fraction: float) -> Floats:
    """A whole step, or `fraction` of the way to where some x or w reaches zero."""
    shrinking = np.maximum(-dx / x, -dw / w).max(axis=1, keepdims=True)
    return fraction / np.maximum(shrinking, fraction)
