"""BFGS and Broyden's method, which learn their matrices from the steps that they take."""

import dataclasses

import numpy as np

from .. import linear
from ..arrays import Floats
from .method import Method, Outcome, Proposal, definite
from .problem import Model, Problem


class _Secant(Method):
    """Keeps an estimate of the Hessian, in the problem's fixed axes."""

    def __init__(self, problem: Problem, model: Model) -> None:
        super().__init__(problem, model)
        count, size = model.gradient.shape
        if model.jacobian is None:
            self.estimate = np.tile(np.eye(size), (count, 1, 1))
        else:
            self.estimate = _squared_jacobian(problem, model)

    def hessian(self, problem: Problem, model: Model) -> Floats:
        basis = problem.basis(model)
        return self.estimate if basis is None else basis.swapaxes(1, 2) @ self.estimate @ basis

    def secant(
        self, problem: Problem, model: Model, trial: Model, outcome: Outcome
    ) -> tuple[Floats, Floats]:
        """The step and the change of gradient over it; zeros if the trial went wildly wrong."""
        basis = problem.basis(model)
        change = _to_fixed_axes(problem.basis(trial), trial.gradient[:, None])[:, 0]
        change = change - _to_fixed_axes(basis, model.gradient[:, None])[:, 0]
        tame = trial.value - model.value < 100.0 * np.abs(outcome.expected)
        usable = (np.isfinite(change).all(axis=1) & tame)[:, None]
        step = outcome.step if basis is None else linear.apply(basis, outcome.step)
        return np.where(usable, step, 0.0), np.where(usable, change, 0.0)


class BFGS(_Secant):
    """A rank-two update of the Hessian, kept positive definite by Powell's damping.

    While a sum of squares falls fast, J^T J is better and replaces it (Fletcher and Xu).
    """

    def propose(self, problem: Problem, model: Model) -> Proposal:
        return self.damped(model, self.hessian(problem, model))

    def learn(self, problem: Problem, model: Model, trial: Model, outcome: Outcome) -> None:
        super().learn(problem, model, trial, outcome)
        step, change = self.secant(problem, model, trial, outcome)
        foreseen = linear.apply(self.estimate, step)
        expected, seen = linear.dot(step, foreseen), linear.dot(step, change)
        share = 0.8 * expected / np.maximum(expected - seen, 0.8 * expected + 1e-300)
        share = np.where(seen < 0.2 * expected, share, 1.0)[:, None]
        change = share * change + (1.0 - share) * foreseen
        self.estimate += _rank_one(change, change, step) - _rank_one(foreseen, foreseen, step)
        if trial.jacobian is not None and len(
            fast := np.flatnonzero(trial.value < 0.8 * model.value)
        ):
            self.estimate[fast] = _squared_jacobian(problem, trial)[fast]


class Broyden(_Secant):
    """A rank-one update of the residual's Jacobian, which is renewed when a step disappoints.

    For a function that is no sum of squares, the residual is its gradient, whose Jacobian is
    symmetric: there the update is the symmetric one of rank one.
    """

    def __init__(self, problem: Problem, model: Model) -> None:
        if model.jacobian is None:
            super().__init__(problem, model)
        else:
            Method.__init__(self, problem, model)
            self.estimate = _to_fixed_axes(problem.basis(model), model.jacobian).copy()

    def propose(self, problem: Problem, model: Model) -> Proposal:
        if model.residual is None:
            matrix, negative = definite(model, self.hessian(problem, model))
            return self.damped(model, matrix, shift=1.5 * negative)
        basis = problem.basis(model)
        jacobian = self.estimate if basis is None else self.estimate @ basis
        gradient = linear.apply_transposed(jacobian, model.residual)
        return self.damped(dataclasses.replace(model, jacobian=jacobian, gradient=gradient), None)

    def learn(self, problem: Problem, model: Model, trial: Model, outcome: Outcome) -> None:
        super().learn(problem, model, trial, outcome)
        step, change = self.secant(problem, model, trial, outcome)
        if model.residual is None or trial.residual is None:
            surprise = change - linear.apply(self.estimate, step)
            self.estimate += _rank_one(surprise, surprise, step)
            return
        surprise = trial.residual - model.residual - linear.apply(self.estimate, step)
        self.estimate += _rank_one(np.nan_to_num(surprise), step, step)
        poor = ~(trial.value < 0.5 * model.value)
        for source, rows in ((trial, poor & outcome.accepted), (model, ~outcome.accepted)):
            if rows.any() and source.jacobian is not None:
                self.estimate[rows] = _to_fixed_axes(problem.basis(source), source.jacobian)[rows]


def _squared_jacobian(problem: Problem, model: Model) -> Floats:
    assert model.jacobian is not None
    jacobian = _to_fixed_axes(problem.basis(model), model.jacobian)
    return jacobian.swapaxes(1, 2) @ jacobian


def _rank_one(left: Floats, right: Floats, step: Floats) -> Floats:
    """left right^T / (right . step), or zero where that would divide by next to nothing."""
    divisor = linear.dot(right, step)
    safe = np.abs(divisor) > 1e-8 * linear.length(right) * linear.length(step) + 1e-200
    return left[:, :, None] * (right / np.where(safe, divisor, np.inf)[:, None])[:, None]


def _to_fixed_axes(basis: Floats | None, slopes: Floats) -> Floats:
    """Rows (B, m, n) of derivatives by the step, as derivatives along the fixed axes."""
    if basis is None:
        return slopes
    return np.linalg.solve(basis.swapaxes(1, 2), slopes.swapaxes(1, 2)).swapaxes(1, 2)
