"""Newton's method, and its Gauss-Newton simplification."""

import numpy as np

from .. import linear
from ..arrays import Floats, Ints
from .method import Method, Outcome, Proposal, definite
from .problem import Model, Problem
from .step import decrease

_GOOD_PROGRESS = 0.8
_POOR_PROGRESS = 0.1
_PATIENCE = 2
_FLAT = 1e-7


class GaussNewton(Method):
    """Newton-Raphson on the Jacobian of the residual, damped.

    A function that is no sum of squares has no such Jacobian. There it looks for a root of the
    gradient, with the Hessian's eigenvalues made positive so that every step goes downhill.
    """

    def propose(self, problem: Problem, model: Model) -> Proposal:
        if model.residual is not None:
            return self.damped(model, None)
        values, vectors = np.linalg.eigh(definite(model, problem.hessian(model))[0])
        return self.damped(model, (vectors * np.abs(values)[:, None]) @ vectors.swapaxes(1, 2))


class Newton(Method):
    """Steps by the exact Hessian, shifted where it is indefinite, and walks off saddle points.

    While a sum of squares is falling fast, its Hessian is close to J^T J, which gives a much
    cheaper step. So the Hessian is worked out only once progress stalls.
    """

    def __init__(self, problem: Problem, model: Model) -> None:
        super().__init__(problem, model)
        self.stalls = np.full(len(model.value), _PATIENCE if model.residual is None else 0)
        self.stride = np.full(len(model.value), 0.5)

    def propose(self, problem: Problem, model: Model) -> Proposal:
        curved = self.stalls >= _PATIENCE
        if curved.all():
            return self._curved(problem, model, slice(None))
        proposal = self.damped(model, None)
        curved |= proposal.expected < 1e-3 * model.value
        self.stalls[curved] = _PATIENCE
        if curved.all():
            return self._curved(problem, model, slice(None))
        if len(rows := np.flatnonzero(curved)):
            exact = self._curved(problem.take(rows), model.take(rows), rows)
            proposal.step[rows], proposal.expected[rows] = exact
        return proposal

    def learn(self, problem: Problem, model: Model, trial: Model, outcome: Outcome) -> None:
        super().learn(problem, model, trial, outcome)
        self.stride = np.where(outcome.accepted, self.stride, 0.5 * self.stride)
        if model.residual is not None:
            progress = model.value - trial.value
            self.stalls += ~(progress > _POOR_PROGRESS * model.value)
            self.stalls[progress > _GOOD_PROGRESS * model.value] = 0

    def _curved(self, problem: Problem, model: Model, rows: Ints | slice) -> Proposal:
        matrix, negative = definite(model, problem.hessian(model))
        proposal = self.damped(model, matrix, rows, 1.5 * negative)
        flat = _FLAT * np.abs(linear.diagonal(matrix)).max(axis=1)
        stride = self.stride[rows]
        at_saddle = (negative > flat) & (proposal.expected < 1e-3 * negative * stride**2)
        if len(stuck := np.flatnonzero(at_saddle)):
            step, expected = _downhill(model.take(stuck), matrix[stuck], stride[stuck])
            better = expected > proposal.expected[stuck]
            proposal.step[stuck[better]] = step[better]
            proposal.expected[stuck[better]] = expected[better]
        return proposal


def _downhill(model: Model, matrix: Floats, stride: Floats) -> Proposal:
    """A stride along the direction of most negative curvature, whichever way the bounds allow."""
    direction = np.linalg.eigh(matrix)[1][:, :, 0]
    largest = np.take_along_axis(direction, np.abs(direction).argmax(axis=1)[:, None], axis=1)
    direction *= np.copysign(stride[:, None], largest)
    ahead, back = model.clip(direction), model.clip(-direction)
    gains = decrease(model, matrix, ahead), decrease(model, matrix, back)
    reverse = gains[1] > gains[0] + 1e-9 * np.abs(gains[0])
    return Proposal(np.where(reverse[:, None], back, ahead), np.where(reverse, *gains[::-1]))
