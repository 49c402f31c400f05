"""Minimising ordinary functions of a vector, within bounds."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import linear
from ..arrays import Floats, Ints, finite_array
from .loop import Result, Stopping, descend
from .problem import Model, Problem
from .step import gauss_newton

Function = Callable[[Floats], Floats]
"""Takes points (B, n), for any B, and returns a result for each."""


def minimize(
    function: Function,
    start: ArrayLike,
    *,
    gradient: Function | None = None,
    hessian: Function | None = None,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    method: str = "newton",
    max_iterations: int = 500,
    history: bool = False,
) -> Result:
    """Find a local minimum of `function` (B,) from each of the points `start` (..., n).

    A `gradient` (B, n) or `hessian` (B, n, n) that is not given is taken by differences, which
    look just beyond the bounds.
    """
    problem = _Scalar(start, lower, upper, function, gradient, hessian)
    return problem.solve(method, max_iterations, history)


def least_squares(
    residual: Function,
    start: ArrayLike,
    *,
    jacobian: Function | None = None,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    method: str = "newton",
    max_iterations: int = 500,
    history: bool = False,
) -> Result:
    """As `minimize`, for half the sum of the squares of `residual` (B, m).

    Its `jacobian` is (B, m, n).
    """
    return _Squares(start, lower, upper, residual, jacobian).solve(method, max_iterations, history)


def derivative(function: Function, step: float = 1e-6) -> Function:
    """Central differences of a function with results (B, ...), as (B, ..., n)."""

    def slopes(x: Floats) -> Floats:
        count, size = x.shape
        sizes = step * np.maximum(np.abs(x), 1.0)
        shifts = np.stack([np.eye(size), -np.eye(size)])[:, :, None] * sizes
        values = np.asarray(function((x + shifts).reshape(-1, size)))
        ahead, behind = values.reshape(2, size, count, -1)
        differences = np.moveaxis(ahead - behind, 0, -1) / (2.0 * sizes[:, None])
        return differences.reshape(count, *values.shape[1:], size)

    return slopes


class _Bounded(Problem):
    def __init__(self, start: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        points = finite_array("start", start)
        if not points.ndim or not points.shape[-1]:
            raise ValueError(f"start must have shape (..., n), not {points.shape}")
        self.batch = points.shape[:-1]
        self.lower = _bound("lower", lower, points.shape)
        self.upper = _bound("upper", upper, points.shape)
        if (self.lower > self.upper).any():
            raise ValueError("lower must not be above upper")
        self.start = finite_array(
            "start, within lower and upper,",
            np.clip(points.reshape(self.lower.shape), self.lower, self.upper),
        )

    def solve(self, method: str, max_iterations: int, history: bool) -> Result:
        if not np.isfinite(self.evaluate(self.start).value).all():
            raise ValueError("the function is not finite at start")
        result = descend(self, self.start, method, Stopping(max_iterations), history)
        arrays = {name: array for name, array in vars(result).items() if array is not None}
        return Result(**{name: a.reshape(self.batch + a.shape[1:]) for name, a in arrays.items()})

    def take(self, rows: Ints) -> Self:
        taken = copy.copy(self)
        taken.lower, taken.upper = self.lower[rows], self.upper[rows]
        return taken

    def advance(self, model: Model, step: Floats) -> Floats:
        return np.clip(model.x + step, self.lower, self.upper)

    def model(self, x: Floats, value: Floats, gradient: Floats) -> Model:
        solved = np.zeros(len(x), dtype=bool)
        return Model(x, value, solved, gradient, lower=self.lower - x, upper=self.upper - x)


class _Scalar(_Bounded):
    def __init__(
        self,
        start: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        function: Function,
        gradient: Function | None,
        hessian: Function | None,
    ) -> None:
        super().__init__(start, lower, upper)
        self.function = function
        self.gradient = gradient or derivative(function)
        self.second = hessian or derivative(self.gradient, 1e-4)

    def evaluate(self, x: Floats) -> Model:
        value = _returned("function", self.function(x), x.shape[:1])
        return self.model(x, value, _returned("gradient", self.gradient(x), x.shape))

    def hessian(self, model: Model) -> Floats:
        matrix = _returned("hessian", self.second(model.x), model.x.shape + model.x.shape[1:])
        return 0.5 * (matrix + matrix.swapaxes(1, 2))


class _Squares(_Bounded):
    def __init__(
        self,
        start: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        residual: Function,
        jacobian: Function | None,
    ) -> None:
        super().__init__(start, lower, upper)
        self.residual = residual
        self.jacobian = jacobian or derivative(residual)

    def evaluate(self, x: Floats) -> Model:
        values = np.atleast_1d(self.residual(x))
        residual = _returned("residual", values, (len(x), values.shape[-1]))
        jacobian = _returned("jacobian", self.jacobian(x), residual.shape + x.shape[1:])
        value = 0.5 * linear.dot(residual, residual)
        model = self.model(x, value, linear.apply_transposed(jacobian, residual))
        model.residual, model.jacobian = residual, jacobian
        return model

    def hessian(self, model: Model) -> Floats:
        bends = derivative(self.jacobian, 1e-4)(model.x)
        assert model.residual is not None
        matrix = np.einsum("bm,bmij->bij", model.residual, bends)
        return gauss_newton(model) + 0.5 * (matrix + matrix.swapaxes(1, 2))


def _bound(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    try:
        bound = np.broadcast_to(np.asarray(values, dtype=np.float64), shape)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers that broadcast to {shape}") from None
    if np.isnan(bound).any():
        raise ValueError(f"{name} contains NaN")
    return bound.reshape(-1, shape[-1])


def _returned(name: str, values: Floats, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"{name} must return shape {shape}, not {array.shape}")
    return array
