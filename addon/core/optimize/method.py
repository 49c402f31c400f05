"""What the five methods share: proposing a step, and learning from how it went."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints
from .problem import Model, Problem
from .step import damped_step, decrease

_LEAST_DAMPING = 1e-14


class Proposal(NamedTuple):
    step: Floats
    expected: Floats
    """The decrease of the value that the method's model predicts."""


class Outcome(NamedTuple):
    step: Floats
    expected: Floats
    gain: Floats
    """The true decrease over the expected one; never negative."""
    accepted: Bools


class Method(ABC):
    """One run of a method on a batch. Every array attribute has a row for each problem.

    Steps are safeguarded by damping, as in Levenberg-Marquardt. The damping is `caution` times a
    measure of the error, so it vanishes at the solution and does not slow the last steps.
    """

    def __init__(self, problem: Problem, model: Model) -> None:
        self.caution = np.full(len(model.value), 1.0 if model.residual is None else 0.5)
        self.error = np.ones(len(model.value))

    @abstractmethod
    def propose(self, problem: Problem, model: Model) -> Proposal: ...

    def learn(self, problem: Problem, model: Model, trial: Model, outcome: Outcome) -> None:
        """Take in the model at the end of the proposed step."""
        merit = 2.0 * np.minimum(outcome.gain, 1.0) - 1.0
        self.caution *= np.maximum(1.0 / 3.0, 1.0 - merit * merit * merit)
        if not outcome.accepted.all():
            # Adding the model's own curvature along the failed step halves the next one.
            bend = 2.0 * outcome.expected / (linear.dot(outcome.step, outcome.step) + 1e-300)
            self.caution += np.where(outcome.accepted, 0.0, np.abs(bend) / self.error)

    def keep(self, rows: Ints) -> None:
        """Forget the other problems."""
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value[rows])

    def damped(
        self,
        model: Model,
        matrix: Floats | None,
        rows: Ints | slice = slice(None),
        shift: Floats | float = 0.0,
    ) -> Proposal:
        """The damped step for a curvature, None being J^T J. `model` holds only the `rows`."""
        self.error[rows] = error = error_size(model, matrix)
        damping = self.caution[rows] * error + shift + _LEAST_DAMPING
        if model.least_damping is not None:
            damping = np.maximum(damping, model.least_damping)
        step = damped_step(model, matrix, damping)
        return Proposal(step, decrease(model, matrix, step))


def error_size(model: Model, matrix: Floats | None) -> Floats:
    """What the damping is proportional to: the squared residual, or else the free gradient."""
    if matrix is None:
        return 2.0 * model.value + 1e-150
    gradient = model.full_gradient()
    return linear.length(np.where(model.blocked(gradient), 0.0, gradient)) + 1e-150


def definite(model: Model, matrix: Floats) -> tuple[Floats, Floats]:
    """The curvature that counts, and how far below zero its least eigenvalue is.

    A variable that is pressed against a bound will not move, so the function may curve any way
    along it: its row and column are set aside.
    """
    blocked = model.blocked(model.full_gradient())
    if blocked.any():
        sizes = np.abs(linear.diagonal(matrix)).max(axis=1, keepdims=True)
        matrix = matrix * ~(blocked[:, None] | blocked[:, :, None])
        linear.diagonal(matrix)[...] += blocked * sizes
    return matrix, linear.negative_curvature(matrix)
