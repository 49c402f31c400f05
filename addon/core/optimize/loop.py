"""The one loop that every method runs in."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .dogleg import Dogleg
from .method import Method, Outcome
from .newton import GaussNewton, Newton
from .problem import Model, Problem
from .secant import BFGS, Broyden

_METHODS: dict[str, type[Method]] = {
    "newton": Newton,
    "bfgs": BFGS,
    "broyden": Broyden,
    "dogleg": Dogleg,
    "gauss-newton": GaussNewton,
}
METHODS = tuple(_METHODS)

_NEGLIGIBLE = 1e-22


@dataclass(frozen=True, eq=False)
class Result:
    """Every array starts with the batch axes of the problem."""

    x: Floats
    value: Floats
    solved: Bools
    """Whether the problem itself is content. A plain function never is."""
    converged: Bools
    """Whether it ended at a minimum, and not for want of iterations or progress."""
    iterations: Ints
    history: Floats | None = None
    """(..., steps + 1), if asked for: the value at the start and after each step. The last is
    repeated where a problem finished early."""


@dataclass(frozen=True)
class Stopping:
    """A problem is finished when it says that it is solved, or by one of these."""

    max_iterations: int = 100
    least_step: float = 1e-10
    """Converged, once no variable would move by more than this."""
    least_decrease: float = 1e-15
    """Converged, once the next step promises less than this share of the value."""
    least_progress: float = 0.0
    """Abandoned, once its value has three times fallen by less than this share of itself."""

    def __post_init__(self) -> None:
        if self.max_iterations < 0:
            raise ValueError("max_iterations must not be negative")


def check_method(name: str, method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"{name} must be one of {', '.join(METHODS)}, not {method!r}")


def descend(
    problem: Problem, x: Floats, method: str, stopping: Stopping, history: bool = False
) -> Result:
    """Minimise a batch of problems from the points `x`. Finished problems leave the batch."""
    check_method("method", method)
    model = problem.evaluate(x)
    count = len(x)
    solved, converged = model.solved.copy(), model.solved.copy()
    result = Result(x.copy(), model.value.copy(), solved, converged, np.zeros(count, np.intp))
    values = [result.value.copy()]
    stepper = _METHODS[method](problem, model)
    rows, setbacks = np.arange(count), np.zeros(count, np.intp)
    finished = model.solved

    for _ in range(stopping.max_iterations):
        if finished.all():
            break
        if finished.any():
            _record(result, rows, model, finished)
            going = np.flatnonzero(~finished)
            problem, model = problem.take(going), model.take(going)
            rows, setbacks = rows[going], setbacks[going]
            stepper.keep(going)

        step, expected = stepper.propose(problem, model)
        settled = np.abs(step).max(axis=1) <= stopping.least_step
        settled |= np.abs(expected) <= stopping.least_decrease * np.abs(model.value) + _NEGLIGIBLE
        if settled.all():
            result.converged[rows] = True
            break
        trial = problem.evaluate(problem.advance(model, step))
        progress = np.where(np.isfinite(trial.value), model.value - trial.value, -np.inf)
        if not trial.solved.all():
            accepted = ((progress > 0.0) & ~settled) | trial.solved
            fall = np.maximum(progress, 0.0)
            gain = fall / np.maximum(expected, 1e-9 * fall + 1e-299)
            stepper.learn(problem, model, trial, Outcome(step, expected, gain, accepted))
            if not accepted.all():
                trial.put(np.flatnonzero(~accepted), model)
        model = trial

        result.iterations[rows] += ~settled
        result.converged[rows] = finished = settled | model.solved
        if stopping.least_progress:
            setbacks += progress < stopping.least_progress * model.value
            finished = finished | (setbacks >= 3)
        if history:
            result.value[rows] = model.value
            values.append(result.value.copy())

    _record(result, rows, model)
    if not history:
        return result
    return dataclasses.replace(result, history=np.stack(values, axis=1))


def _record(result: Result, rows: Ints, model: Model, which: Bools | slice = slice(None)) -> None:
    rows = rows[which]
    result.x[rows], result.value[rows] = model.x[which], model.value[which]
    result.solved[rows] = model.solved[which]
