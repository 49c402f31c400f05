"""Goals and contacts on one mechanism, as a batch of problems for the optimisers."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints
from ..optimize import Model, Problem
from ..optimize.step import gauss_newton
from . import components
from .gaps import Capsules, SecondLimits
from .mechanism import Loads, Mechanism, Placed
from .terms import Term

# Heavy enough to stay nearly shut against any goal; `search` then closes them for good.
_CONTACT_WEIGHT = 5.0
_LIMIT_WEIGHT = 30.0

# Forward kinematics on more than this falls out of the cache, and is ten times slower.
_FACTORS_AT_ONCE = 25_000


class _Sample(NamedTuple):
    placed: Placed
    errors: Floats
    """(rows, B), not yet weighted."""
    squares: Floats
    """(goals, B): the sum of the squares of each goal's rows."""


class Misses(NamedTuple):
    goals: Floats
    """(goals, B): each goal's error, as a distance or an angle."""
    unmet: Bools
    """(goals, B)"""
    blocked: Bools
    """(B,): whether a contact or a second limit is violated."""

    @property
    def solved(self) -> Bools:
        return ~(self.unmet.any(axis=0) | self.blocked)


@dataclass(eq=False)
class Objective(Problem):
    """Half the sum of the weighted, squared errors. Arrays end with the batch, or with 1."""

    mechanism: Mechanism
    links: Floats
    size: float
    """The length of the longest chain: the unit of distances and of slides."""
    terms: list[Term]
    weights: Floats
    """(goals, B); zero where a goal is off."""
    tolerances: Floats
    """(goals, B): a smaller error needs no further step."""
    gap_tolerance: float
    capsules: Capsules | None = None
    limits: SecondLimits | None = None
    recent: list[Placed] = dataclasses.field(default_factory=list)
    """The last forward kinematics, which copies that differ only in their goals share."""

    def __post_init__(self) -> None:
        self._last: _Sample | None = None

    @functools.cached_property
    def _row_goals(self) -> Ints:
        return np.concatenate([np.empty(0, np.intp), *(term.goals for term in self.terms)])

    @functools.cached_property
    def _row_weights(self) -> Floats:
        return self.weights[self._row_goals]

    @functools.cached_property
    def _row_sums(self) -> Floats:
        return (np.arange(len(self.weights))[:, None] == self._row_goals).astype(np.float64)

    @functools.cached_property
    def _allowed_squares(self) -> Floats:
        return np.where(self.weights > 0.0, self.tolerances**2, np.inf)

    def take(self, rows: Ints) -> Self:
        return dataclasses.replace(
            self,
            links=components.take(self.links, rows),
            terms=[term.take(rows) for term in self.terms],
            weights=components.take(self.weights, rows),
            tolerances=components.take(self.tolerances, rows),
            capsules=self.capsules and self.capsules.take(rows),
            recent=[],
        )

    def eased(self, states: Floats, shares: Floats) -> Self:
        """With each target moved towards these states, by `shares` (goals, B) of the way."""
        placed = self.place(states)
        terms = [term.eased(placed, shares[term.goals]) for term in self.terms]
        return dataclasses.replace(self, terms=terms)

    def place(self, states: Floats) -> Placed:
        """Forward kinematics. The same states often come twice running."""
        if not (self.recent and np.array_equal(self.recent[0].columns, states.T)):
            self.recent[:] = [self.mechanism.place(self.links, states)]
        return self.recent[0]

    def _at(self, states: Floats) -> _Sample:
        placed = self.place(states)
        if self._last is None or self._last.placed is not placed:
            errors = np.concatenate([placed.columns[:0], *(t.residual(placed) for t in self.terms)])
            self._last = _Sample(placed, errors, self._row_sums @ errors**2)
        return self._last

    def errors(self, states: Floats) -> Floats:
        """(goals, B): each goal's error, as a distance or an angle; 0 where it is off."""
        if len(states) * len(self.mechanism.parents) > _FACTORS_AT_ONCE and len(states) > 1:
            halves = np.array_split(np.arange(len(states)), 2)
            return np.concatenate([self.take(rows).errors(states[rows]) for rows in halves], axis=1)
        return np.sqrt(self._at(states).squares) * (self.weights > 0.0)

    def misses(self, states: Floats) -> Misses:
        errors = self.errors(states)
        return Misses(
            errors, errors > self.tolerances, self.least_gaps(states) < -self.gap_tolerance
        )

    def least_gaps(self, states: Floats) -> Floats:
        """(B,): the room left to the nearest collider, over `size`, or second limit."""
        least = np.full(len(states), np.inf)
        if self.capsules:
            touches = self.capsules.touches(self.mechanism, self.place(states), self.size)
            least = touches.gaps.min(axis=1) / self.size
        if self.limits:
            least = np.minimum(least, self.limits.gaps(states.T).min(axis=(0, 1)))
        return least

    def evaluate(self, x: Floats) -> Model:
        coordinates, (placed, errors, squares) = self.mechanism.coordinates, self._at(x)
        residual = (errors * self._row_weights).T
        value = 0.5 * linear.dot(residual, residual)
        solved = (squares <= self._allowed_squares).all(axis=0)
        if solved.all() and not (self.capsules or self.limits):
            return Model(x, value, solved, np.zeros((len(x), 0)))

        directions = coordinates.directions(placed.columns)
        screws = self.mechanism.screws(placed, directions, self.size).transpose(2, 0, 1).copy()
        jacobian, first = np.empty((len(x), len(errors), coordinates.count)), 0
        for term in self.terms:
            rows = slice(first, first + len(term.goals))
            block = term.jacobian(self.mechanism, placed, screws)
            np.multiply(block, self._row_weights[rows].T[..., None], out=jacobian[:, rows])
            first = rows.stop
        model = Model(
            x, value, solved, linear.apply_transposed(jacobian, residual), residual, jacobian
        )
        if coordinates.bounded:
            model.lower, model.upper = coordinates.bounds(placed.columns, directions)
        if directions is not None:
            model.notes = directions.T
        if self.capsules or self.limits:
            self._add_gaps(model, placed, screws)
        return model

    def advance(self, model: Model, step: Floats) -> Floats:
        return self.mechanism.coordinates.advance(model.x, step, _directions(model), self.size)

    def hessian(self, model: Model) -> Floats:
        assert model.residual is not None
        mechanism, placed, directions = self.mechanism, self.place(model.x), _directions(model)
        screws = mechanism.screws(placed, directions, self.size)
        by_problem = screws.transpose(2, 0, 1).copy()
        hessian, loads = gauss_newton(model), []
        pulls = model.residual.T * self._row_weights
        for term in self.terms:
            own, pulls = pulls[: len(term.goals)], pulls[len(term.goals) :]
            loads.append(term.loads(placed, own))
            hessian += term.curvature(mechanism, placed, by_problem, own)
        if loads:
            joined = (np.concatenate(arrays, axis=-2) for arrays in zip(*loads, strict=True))
            hessian += mechanism.curvature(screws, Loads(*joined))
        if self.capsules:
            touches = self.capsules.touches(mechanism, placed, self.size)
            pushes = np.minimum(touches.gaps, 0.0) * (_CONTACT_WEIGHT / self.size) ** 2
            hessian += mechanism.curvature(screws, touches.loads(pushes))
        if directions is not None:
            coordinates, places = mechanism.coordinates, self._swing_steps()
            swing, slopes = coordinates.parts(placed.columns)[1], model.full_gradient().T[places]
            bends = coordinates.swings.curvature(swing, directions, slopes)
            hessian[:, places[:, None], places] += bends.transpose(3, 0, 1, 2)
        return hessian

    def basis(self, model: Model) -> Floats | None:
        if (directions := _directions(model)) is None:
            return None
        places = self._swing_steps()
        basis = np.tile(np.eye(self.mechanism.coordinates.count), (len(model.x), 1, 1))
        basis[:, places[:, None], places] = 2.0 * directions.transpose(3, 0, 1, 2)
        return basis

    def _swing_steps(self) -> Ints:
        part = self.mechanism.coordinates.step_parts[1]
        return np.arange(part.start, part.stop).reshape(2, -1)

    def _add_gaps(self, model: Model, placed: Placed, screws: Floats) -> None:
        parts = []
        if self.capsules:
            touches = self.capsules.touches(self.mechanism, placed, self.size)
            slopes = touches.jacobian(self.mechanism, screws)
            parts.append((touches.gaps / self.size, slopes / self.size, _CONTACT_WEIGHT))
        if self.limits:
            gaps = self.limits.gaps(placed.columns).reshape(-1, len(screws)).T
            parts.append((gaps, self.limits.jacobian(placed.columns), _LIMIT_WEIGHT))
        model.gaps = np.concatenate([gaps * weight for gaps, _, weight in parts], axis=1)
        model.gap_jacobian = np.concatenate(
            [slopes * weight for _, slopes, weight in parts], axis=1
        )
        model.value += 0.5 * (np.minimum(model.gaps, 0.0) ** 2).sum(axis=1)
        model.least_damping = np.zeros(len(screws))
        for gaps, _, weight in parts:
            depth = np.maximum(-gaps.min(axis=1), 0.0)
            model.solved &= depth <= self.gap_tolerance
            # Nothing pulls a bone back to a surface, so a step must not carry it beyond. Damping
            # as great as the gap's curvature makes each one stop just short.
            model.least_damping += 0.6 * weight**2 * depth


def _directions(model: Model) -> Floats | None:
    return None if model.notes is None else np.ascontiguousarray(model.notes.T)
