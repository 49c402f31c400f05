"""The front door: check the arguments, run a method, and verify what it claims."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats, finite_array
from ..linear import diagonal
from .dantzig import dantzig
from .interior_point import interior_point
from .lemke import lemke
from .murty import murty
from .pgs import pgs
from .problem import Attempt, Problem, Status

METHODS = ("lemke", "dantzig", "murty", "pgs", "interior-point")

_CHUNK_ENTRIES = 1 << 18  # Matrix entries worked on at once: few enough to stay in the cache.


@dataclass(frozen=True)
class LcpResult:
    """All but `z` and `w` are plain values for one problem, and arrays for a batch."""

    z: Floats
    """Finite and within the bounds, solved or not."""
    w: Floats
    """M z + q, recomputed."""
    residual: Any
    """The largest of |min(z, w)|, or with bounds of |z - clip(z - w, lower, upper)|."""
    solved: Any
    status: Any
    """A `Status`: why the work ended."""
    iterations: Any
    """Pivots, sweeps or Newton steps of the method that gave the answer."""
    method: Any
    """The name of that method."""


@dataclass(frozen=True)
class _Options:
    tolerance: float
    max_iterations: int | None
    relaxation: float

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < math.inf:
            raise ValueError(f"tolerance must be a positive number, not {self.tolerance}")
        if not 0 < self.relaxation < 2:
            raise ValueError(f"relaxation must be between 0 and 2, not {self.relaxation}")
        limit = self.max_iterations
        if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 1):
            raise ValueError(f"max_iterations must be a whole number from 1, not {limit}")


def solve_lcp(
    M: ArrayLike,
    q: ArrayLike,
    method: str = "auto",
    *,
    lower: ArrayLike = 0.0,
    upper: ArrayLike = math.inf,
    start: ArrayLike | None = None,
    tolerance: float = 1e-10,
    max_iterations: int | None = None,
    relaxation: float = 1.0,
) -> LcpResult:
    """Find z >= 0 with w = M z + q >= 0 and z . w = 0.

    With bounds, find z between them with w >= 0 at `lower`, w <= 0 at `upper` and w = 0 in
    between. A variable with two infinite bounds is free, and its row is an equation.

    Args:
        M: (..., n, n). Leading axes of all arrays broadcast into a batch.
        q: (..., n).
        method: one of `METHODS`, or "auto" to choose one for each matrix.
        start: a guess at z, which "murty" and "pgs" begin from.
        tolerance: the residual that counts as solved, relative to that of z = 0, once the
            diagonal of M is scaled to 1. So the units of the problem do not matter.
        max_iterations: for each method tried. The default suits the method and n.
        relaxation: for "pgs"; above 1 is over-relaxation.
    """
    if method not in ("auto", *METHODS):
        raise ValueError(f"method must be one of auto, {', '.join(METHODS)}, not {method!r}")
    options = _Options(tolerance, max_iterations, relaxation)
    problem, guess, shape = _checked(M, q, lower, upper, start)

    attempt = Attempt.starting_at(guess)
    methods = np.full(len(guess), method, dtype=object)
    n = shape[-1]
    if n == 0:
        attempt.status[:] = Status.SOLVED
    size = max(_CHUNK_ENTRIES // max(n, 1) ** 2, 1)
    for first in range(0, len(guess) if n else 0, size):
        rows = slice(first, first + size)
        scaled, unit = problem[rows].normalized()
        if method == "auto":
            part, methods[rows] = _auto(scaled, guess[rows] / unit, options)
        else:
            part = _verified(method, scaled, guess[rows] / unit, options)
        attempt.put(rows, part._replace(z=part.z * unit))
    return _result(problem, attempt, methods, shape)


def _auto(problem: Problem, start: Floats, options: _Options) -> tuple[Attempt, NDArray[Any]]:
    """Give each problem to the quickest method that may suit it, and what is left to the next."""
    attempt = Attempt.starting_at(problem.clip(start))
    methods = np.full(len(start), "lemke", dtype=object)
    positive_diagonal = (diagonal(problem.M) > 0).all(axis=1)
    # Block pivoting ends in a few rounds on the matrices that suit it, and wanders on others.
    briefly = replace(options, max_iterations=min(options.max_iterations or 10, 10))
    for method, suits, limits in (
        ("murty", positive_diagonal, briefly),
        ("lemke", True, options),
        ("interior-point", True, options),
        ("murty", True, options),
    ):
        rows = np.flatnonzero(suits & (attempt.status > Status.INFEASIBLE))
        if not len(rows):
            continue
        left = problem if len(rows) == len(start) else problem[rows]
        z, status, iterations = _verified(method, left, start[rows], limits)
        # Of all the failures, Lemke's says the most.
        kept = (status <= Status.INFEASIBLE) | (method == "lemke")
        attempt.put(rows[kept], Attempt(z[kept], status[kept], iterations[kept]))
        methods[rows[kept]] = method
    return attempt, methods


def _verified(method: str, problem: Problem, start: Floats, options: _Options) -> Attempt:
    """Run a method. Whatever it believes, the residual decides what is solved."""
    z, status, iterations = _run(method, problem, start, options)
    z = problem.clip(np.where(np.isfinite(z), z, 0.0))
    solved = problem.is_solved_by(z, options.tolerance)
    rough = (status == Status.SOLVED) & ~solved
    if rough.any():
        z[rough] = problem[rough].refined(z[rough])
        solved[rough] = problem[rough].is_solved_by(z[rough], options.tolerance)
    status[rough] = Status.INACCURATE
    status[solved] = Status.SOLVED
    return Attempt(z, status, iterations)


def _run(method: str, problem: Problem, start: Floats, options: _Options) -> Attempt:
    limit, n = options.max_iterations, start.shape[1]
    match method:
        case "lemke":
            return lemke(problem, limit or 1000 + 50 * n)
        case "dantzig":
            return dantzig(problem, limit or 1000 + 50 * n)
        case "murty":
            return murty(problem, start, limit or 100 + 10 * n)
        case "pgs":
            return pgs(problem, start, limit or 2000, options.tolerance, options.relaxation)
        case _:
            return interior_point(problem, limit or 100, options.tolerance)


def _checked(
    M: ArrayLike, q: ArrayLike, lower: ArrayLike, upper: ArrayLike, start: ArrayLike | None
) -> tuple[Problem, Floats, tuple[int, ...]]:
    """The problem and the start with one batch axis, and the shape of the caller's z."""
    M = finite_array("M", M)
    if M.shape == (0,):  # An empty list of rows.
        M = M.reshape(0, 0)
    if M.ndim < 2 or M.shape[-1] != M.shape[-2]:
        raise ValueError(f"M must have shape (..., n, n), not {M.shape}")
    n = M.shape[-1]
    vectors = {
        "q": finite_array("q", q, (n,)),
        "lower": _bound("lower", lower, -math.inf, n),
        "upper": _bound("upper", upper, math.inf, n),
        "start": np.zeros(n) if start is None else finite_array("start", start, (n,)),
    }
    shape = M.shape[:-1]
    for name, vector in vectors.items():
        try:
            shape = np.broadcast_shapes(shape, vector.shape)
        except ValueError:
            raise ValueError(
                f"{name} has shape {vector.shape}, which does not fit {shape}"
            ) from None
    batch = math.prod(shape[:-1])
    q, lower, upper, start = (np.broadcast_to(v, shape).reshape(batch, n) for v in vectors.values())
    if (lower > upper).any():
        raise ValueError("lower must not be above upper")
    matrices = np.broadcast_to(M, (*shape, n)).reshape(batch, n, n)
    return Problem(matrices, q, lower, upper), start, shape


def _bound(name: str, values: ArrayLike, unbounded: float, n: int) -> Floats:
    try:
        bound = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers") from error
    if not (np.isfinite(bound) | (bound == unbounded)).all():
        raise ValueError(f"{name} must be finite or {unbounded}")
    if bound.ndim and bound.shape[-1] not in (1, n):
        raise ValueError(f"{name} must be a number or have shape (..., {n}), not {bound.shape}")
    return bound


def _result(
    problem: Problem, attempt: Attempt, methods: NDArray[Any], shape: tuple[int, ...]
) -> LcpResult:
    z, status, iterations = attempt
    w = problem.w(z)
    residual = np.abs(problem.violation(z, w)).max(axis=1, initial=0.0)
    solved = status == Status.SOLVED
    if len(shape) == 1:
        return LcpResult(
            z[0],
            w[0],
            residual.item(),
            solved.item(),
            Status(status[0]),
            iterations.item(),
            *methods,
        )
    each = (field.reshape(shape[:-1]) for field in (residual, solved, status, iterations, methods))
    return LcpResult(z.reshape(shape), w.reshape(shape), *each)
