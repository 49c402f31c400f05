"""Solving one group: a first guess, the optimiser, restarts, and the order of importance."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from .. import optimize
from ..arrays import Floats, Ints
from ..optimize import Result, Stopping
from . import components
from .objective import Objective
from .plan import Group
from .stretch import stretch
from .terms import Positions

_LEAST_STEP = 1e-8
_LEAST_PROGRESS = 0.05
"""A hasty run gives up on steps that lower the value by less than this share."""
_NUMBERS_AT_ONCE = 400_000
"""More fall out of the cache."""
_RESTART_NUMBERS = 8_000
"""Up to this many, a step costs hardly more than it does for one problem."""
_BETTER = 0.5
"""A restart that misses too is a far pose for a small gain, unless it cuts the value by this."""
_YIELDING = 0.01
"""The share of its weight that a goal keeps once it has given way."""
_FAINT = 0.05
"""The share with which lesser goals come back, once a greater one is solved without them."""


@dataclass(frozen=True)
class Settings:
    solver: str = "newton"
    restarts: int = 20
    max_iterations: int = 100
    history: bool = False
    rough: bool = False

    def __post_init__(self) -> None:
        optimize.check_method("solver", self.solver)
        for name in ("restarts", "max_iterations"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} must not be negative")


class Search:
    """Improves `states` in place. Problems that are solved as they stand are not touched."""

    def __init__(
        self, group: Group, objective: Objective, states: Floats, settings: Settings
    ) -> None:
        self.group, self.objective, self.settings = group, objective, settings
        self.origins, self.states = states, states.copy(order="K")
        self.iterations = np.zeros(len(states), np.intp)
        self.values = np.zeros(len(states))
        self.history: Floats | None = None
        self.unsolved = np.empty(0, np.intp)
        """The problems in which some goal or contact could not be met."""

    def run(self) -> "Search":
        coordinates, settings = self.group.mechanism.coordinates, self.settings
        if not coordinates.count or not (
            self.objective.terms or self.objective.capsules or self.objective.limits
        ):
            return self
        if settings.history:
            self.history = self.objective.evaluate(self.states).value[:, None]
        may_stick = coordinates.bounded or len(coordinates.free_turns) or self.objective.capsules
        restarting = bool(settings.restarts and may_stick)
        hasty = restarting and not settings.history
        rows = np.concatenate([self._attempt(p, hasty) for p in self._pieces(len(self.states))])
        if restarting and len(rows):
            # Those that stopped at no limit are more likely slow than stuck.
            stuck = coordinates.at_limit(self.states[rows]).any(axis=(1, 2))
            rows = np.union1d(rows[stuck], self._descend(rows[~stuck]))
            rows = self._descend(self._restart(rows))
        self.unsolved = rows
        if len(rows):
            self._settle_conflicts(rows)
            if not settings.rough:
                self._rescue(rows)
        return self

    def _of(self, rows: Ints) -> Objective:
        return _some(self.objective, rows, len(self.states))

    def _attempt(self, rows: Ints, hasty: bool) -> Ints:
        """Guess and optimise from the start, and return the problems that are still unsolved."""
        rows, objective = self._unsolved(rows, self._of(rows))
        if len(rows) and self.group.limbs.limbs:
            self._guess(rows, objective)
            if self.group.limbs.swung:
                rows, objective = self._unsolved(rows, objective)
        short = rows[:0]
        if len(rows) and self.group.is_free_chain and not self.settings.history:
            short, left = self._stretch(rows, objective)
            rows, objective = rows[left], _some(objective, left, len(rows))
        if not len(rows):
            return short
        result = self._optimise(objective, self.states[rows], hasty, self.settings.history)
        if result.history is not None:
            self._record(rows, result.history[:, 1:])
        return np.sort(np.concatenate([short, self._adopt(rows, result)]))

    def _stretch(self, rows: Ints, objective: Objective) -> tuple[Ints, Ints]:
        """Lay chains straight. Return those that fall short, and the places of those not laid."""
        states, laid = stretch(objective, self.states[rows])
        short = rows[laid]
        if len(short):
            self.states[rows], self.values[short] = states, _weighted(objective, states)[laid]
            short = rows[laid & ~objective.misses(states).solved]
        return short, np.flatnonzero(~laid)

    def _unsolved(self, rows: Ints, objective: Objective) -> tuple[Ints, Objective]:
        left = np.flatnonzero(~objective.misses(self.states[rows]).solved)
        return rows[left], _some(objective, left, len(rows))

    def _guess(self, rows: Ints, objective: Objective) -> None:
        limbs = self.group.limbs
        states = limbs.guess(objective, self.states[rows])
        if limbs.has_long_poles:
            # As Blender does: reach in the plane that the pole has chosen, then swivel again.
            weights = objective.weights.copy()
            for limb in limbs.swung:
                weights[objective.terms[limb.pole or 0].goals] = 0.0
            result = self._optimise(dataclasses.replace(objective, weights=weights), states, True)
            self.iterations[rows] += result.iterations
            states = limbs.swing(objective, result.x)
        self.states[rows] = states
        if limbs.swung and self.history is not None:
            self._record(rows, objective.evaluate(states).value[:, None])

    def _descend(self, rows: Ints) -> Ints:
        """Optimise these problems to the end, and return those that are still unsolved."""
        if not len(rows):
            return rows
        return self._adopt(rows, self._optimise(self._of(rows), self.states[rows], hasty=False))

    def _adopt(self, rows: Ints, result: Result) -> Ints:
        self.states[rows], self.values[rows] = result.x, result.value
        self.iterations[rows] += result.iterations
        return rows[~result.solved]

    def _record(self, rows: Ints, values: Floats) -> None:
        assert self.history is not None
        before = self.history.shape[1]
        self.history = np.pad(self.history, ((0, 0), (0, values.shape[1])), mode="edge")
        self.history[rows, before:] = values

    def _optimise(
        self, objective: Objective, states: Floats, hasty: bool, history: bool = False
    ) -> Result:
        """Run the optimiser, in pieces that fit the cache. If `hasty`, give up when it slows."""
        solver = self.settings.solver
        stopping = Stopping(
            self.settings.max_iterations,
            _LEAST_STEP,
            1e-3 if self.settings.rough else 1e-10,
            _LEAST_PROGRESS * hasty,
        )
        if (hasty or self.settings.rough) and solver == "newton":
            # Curvature only helps where progress stalls, which is where such a run ends.
            solver = "gauss-newton"
        if len(pieces := self._pieces(len(states))) == 1:
            return optimize.descend(objective, states, solver, stopping, history)
        results = [
            optimize.descend(objective.take(rows), states[rows], solver, stopping)
            for rows in pieces
        ]
        names = "x", "value", "solved", "converged", "iterations"
        return Result(*(np.concatenate([getattr(r, name) for r in results]) for name in names))

    def _pieces(self, count: int) -> list[Ints]:
        """Runs of problems that fit the cache. A history is recorded in one piece."""
        pieces = min(-(-count * self._numbers() // _NUMBERS_AT_ONCE), count)
        if pieces <= 1 or self.settings.history:
            return [np.arange(count)]
        return np.array_split(np.arange(count), pieces)

    def _numbers(self) -> int:
        """Roughly how many numbers the optimiser handles for one problem."""
        rows = 12 + 3 * len(self.group.goals) + min(2 * len(self.group.capsules), 32)
        return rows * self.group.mechanism.coordinates.count

    def _restart(self, rows: Ints) -> Ints:
        """Try other starts, the same for every problem, and return what is still unsolved."""
        if not len(rows):
            return rows
        coordinates, restarts = self.group.mechanism.coordinates, self.settings.restarts
        draws = np.random.default_rng(0).random((restarts, coordinates.count))
        hopeless = _least_value(self._of(rows), self.states[rows]) > _BETTER * self.values[rows]
        given_up, rows, done = rows[hopeless], rows[~hopeless], 0
        while done < restarts and len(rows):
            # A few problems cost no more than one, so they try several starts at once.
            tries = max(_RESTART_NUMBERS // (len(rows) * self._numbers()), done // 2, 1)
            tries = min(tries, restarts - done)
            repeated, chosen = (
                np.repeat(rows, tries),
                np.tile(draws[done : done + tries], (len(rows), 1)),
            )
            starts = coordinates.scatter(self.states[repeated], chosen)
            result = self._optimise(self.objective.take(repeated), starts, hasty=True)
            self.iterations[rows] += result.iterations.reshape(-1, tries).sum(axis=1)
            moves = coordinates.difference(result.x, self.states[repeated], self.objective.size)
            scores = np.where(result.solved, -1.0 / (1.0 + (moves**2).sum(axis=1)), result.value)
            best = scores.reshape(-1, tries).argmin(axis=1) + tries * np.arange(len(rows))
            better = scores[best] < _BETTER * self.values[rows]
            self.states[rows[better]] = result.x[best[better]]
            self.values[rows[better]] = result.value[best[better]]
            rows, done = rows[~result.solved[best]], done + tries
        return np.sort(np.concatenate([given_up, rows]))

    def _settle_conflicts(self, rows: Ints) -> None:
        """Let goals give way to more important ones that are unmet, from the least important up.

        So far the weights have made every goal compromise a little. One that gives way has its
        target moved to where it has got, and keeps only enough weight to stay near there.
        """
        objective, levels, states = self._of(rows), self.group.levels, self.states[rows]
        light = _YIELDING * objective.weights
        has_gaps = objective.capsules is not None or objective.limits is not None
        for level in range(levels.max(initial=-1), -has_gaps, -1):
            misses = objective.misses(states)
            pressed = misses.unmet[levels < level].any(axis=0) | misses.blocked
            if not len(chosen := np.flatnonzero(pressed)):
                continue
            yielding = (levels >= level)[:, None] & pressed
            given_up = yielding & misses.unmet
            if self.settings.rough and level:
                # The shortest steps keep it nearly as close, and no tug of war slows them.
                light = light * ~given_up
            objective = dataclasses.replace(
                objective.eased(states, given_up.astype(np.float64)),
                weights=np.where(yielding, light, objective.weights),
                # Against a contact, a goal still slides back to where it was along the surface.
                tolerances=np.where(given_up & (level > 0), np.inf, objective.tolerances),
            )
            some = _some(objective, chosen, len(rows))
            result = self._optimise(some, states[chosen], hasty=False)
            states[chosen] = result.x
            self.iterations[rows[chosen]] += result.iterations
        if objective.limits is not None:
            weights = np.zeros_like(objective.weights)
            only_limits = dataclasses.replace(objective, weights=weights, capsules=None)
            states = self._optimise(only_limits, states, hasty=False).x
        self.states[rows] = states

    def _rescue(self, rows: Ints) -> None:
        """Where lesser goals may have led an unmet one astray, try it without them."""
        objective, states, levels = self._of(rows), self.states[rows], self.group.levels[:, None]
        if not levels.any():
            return
        lesser = levels > np.where(objective.misses(states).unmet, levels, levels.max()).min(axis=0)
        doubtful = (lesser & (objective.weights > 0.0)).any(axis=0)
        if not doubtful.any():
            return
        greater = dataclasses.replace(objective, weights=objective.weights * ~lesser)
        to_beat = _BETTER * _weighted(greater, states)
        if not len(chosen := np.flatnonzero(doubtful & (to_beat > _least_value(greater, states)))):
            return
        settings, greater = dataclasses.replace(self.settings, history=False), greater.take(chosen)
        found = Search(self.group, greater, self.origins[rows[chosen]], settings).run()
        self.iterations[rows[chosen]] += found.iterations
        if len(better := np.flatnonzero(_weighted(greater, found.states) < to_beat[chosen])):
            weights = objective.weights * np.where(lesser, _FAINT, 1.0)
            faint = dataclasses.replace(objective, weights=weights).take(chosen[better])
            rows = rows[chosen[better]]
            self.states[rows] = self._optimise(faint, found.states[better], hasty=False).x
            self._settle_conflicts(rows)


def _some(objective: Objective, rows: Ints, count: int) -> Objective:
    """Some of `count` problems, in order. If that is all of them, nothing is worked out anew."""
    return objective if len(rows) == count else objective.take(rows)


def _weighted(objective: Objective, states: Floats) -> Floats:
    return 0.5 * ((objective.misses(states).goals * objective.weights) ** 2).sum(axis=0)


def _least_value(objective: Objective, states: Floats) -> Floats:
    """A value that no pose can beat, from the targets that are further off than chains are long."""
    mechanism, term = objective.mechanism, next(iter(objective.terms), None)
    if not isinstance(term, Positions) or len(mechanism.coordinates.slides):
        return np.zeros(len(states))
    firsts = mechanism.ancestry[term.carriers].argmax(axis=1)
    distances = components.length(term.targets - objective.links[:, 3].take(firsts, 1))
    excess = np.maximum(
        distances - mechanism.extent(objective.links, term.carriers, term.points), 0.0
    )
    return 0.5 * ((excess * objective.weights[: len(firsts)]) ** 2).sum(axis=0)
