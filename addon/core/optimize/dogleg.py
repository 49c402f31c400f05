"""Powell's dogleg."""

import numpy as np

from .. import linear
from ..arrays import Floats
from .method import Method, Outcome, Proposal, definite, error_size
from .problem import Model, Problem
from .step import damped_step, decrease

_REGULARISATION = 1e-2


class Dogleg(Method):
    """Go down the gradient, then on towards the Newton step, as far as a trust radius allows.

    Both corners of that path are within the bounds, so all of it is. For a sum of squares the
    Newton step is that of Gauss-Newton.
    """

    def __init__(self, problem: Problem, model: Model) -> None:
        super().__init__(problem, model)
        self.radius = np.ones(len(model.value))

    def propose(self, problem: Problem, model: Model) -> Proposal:
        matrix, damping = None, np.full(len(model.value), 1e-14)
        if model.residual is None:
            matrix, negative = definite(model, problem.hessian(model))
            damping += 1.5 * negative
        damping += _REGULARISATION * error_size(model, matrix) / np.maximum(self.radius, 1.0)
        if model.least_damping is not None:
            damping = np.maximum(damping, model.least_damping)
        full = damped_step(model, matrix, damping)
        straight = self._as_far_as_allowed(np.zeros_like(full), full)
        bent = self._as_far_as_allowed(self._cauchy_point(model, matrix), full)
        # Bounds can spoil the first leg.
        gains = decrease(model, matrix, straight), decrease(model, matrix, bent)
        step = np.where((gains[1] > gains[0])[:, None], bent, straight)
        return Proposal(step, np.maximum(*gains))

    def learn(self, problem: Problem, model: Model, trial: Model, outcome: Outcome) -> None:
        taken = linear.length(outcome.step)
        wider = np.where(outcome.gain > 0.75, np.maximum(self.radius, 2.0 * taken), self.radius)
        self.radius = np.where(outcome.gain > 0.25, wider, 0.5 * taken)

    def _cauchy_point(self, model: Model, matrix: Floats | None) -> Floats:
        """The model's minimum down the gradient, within the radius and the bounds."""
        gradient = model.full_gradient()
        downhill = np.where(model.blocked(gradient), 0.0, -gradient)
        edge = linear.unit(downhill) * self.radius[:, None]
        slope = linear.length(downhill) * self.radius
        bend = 2.0 * (slope - decrease(model, matrix, edge))
        return model.clip(edge * (slope / np.maximum(bend, slope + 1e-300))[:, None])

    def _as_far_as_allowed(self, start: Floats, end: Floats) -> Floats:
        leg = end - start
        a, b = linear.dot(leg, leg) + 1e-300, linear.dot(start, leg)
        room = np.maximum(self.radius**2 - linear.dot(start, start), 0.0)
        share = np.minimum(np.sqrt(b * b + a * room) - b, a) / a
        return start + share[:, None] * leg
