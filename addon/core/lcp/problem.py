"""A batch of boxed complementarity problems, and what a method makes of it."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..linear import apply, apply_transposed, diagonal

PIVOT_TOLERANCE = 1e-11
"""In a problem scaled to unit size, anything smaller is rounding error."""


class Status(enum.IntEnum):
    """How the work on one problem ended."""

    SOLVED = 0
    INFEASIBLE = 1
    """Proved: no z within the bounds gives w the signs that a solution needs."""
    RAY_TERMINATED = 2
    """The method's path left for infinity and proved nothing. A solution may exist."""
    UNSUITABLE_MATRIX = 3
    """The matrix is outside the class that the method solves."""
    OUT_OF_ITERATIONS = 4
    INACCURATE = 5
    """The method came to its end, but rounding left the residual above the tolerance."""


class Attempt(NamedTuple):
    """A method's own account of each problem, before anyone has checked it."""

    z: Floats
    status: Ints
    iterations: Ints

    @classmethod
    def starting_at(cls, z: Floats) -> "Attempt":
        status = np.full(len(z), Status.OUT_OF_ITERATIONS, dtype=np.intp)
        return cls(z.copy(), status, np.zeros(len(z), dtype=np.intp))

    def put(self, rows: Ints | slice, part: "Attempt") -> None:
        self.z[rows], self.status[rows], self.iterations[rows] = part


@dataclass(frozen=True)
class Problem:
    """Find z in [lower, upper] so that w = M z + q is >= 0 at lower, <= 0 at upper, else 0.

    `M` has shape (batch, n, n) and the rest (batch, n). Bounds may be infinite.
    """

    M: Floats
    q: Floats
    lower: Floats
    upper: Floats

    def __getitem__(self, rows: Ints | Bools | slice) -> "Problem":
        return Problem(self.M[rows], self.q[rows], self.lower[rows], self.upper[rows])

    def clip(self, z: Floats | float) -> Floats:
        return np.minimum(np.maximum(z, self.lower), self.upper)

    def w(self, z: Floats) -> Floats:
        return apply(self.M, z) + self.q

    def violation(self, z: Floats, w: Floats) -> Floats:
        """Zero exactly at a solution. For a standard problem it is min(z, w)."""
        return np.minimum(np.maximum(w, z - self.upper), z - self.lower)

    def is_solved_by(self, z: Floats, tolerance: float) -> Bools:
        """Whether the residual of a normalized problem is within `tolerance`."""
        terms = apply(np.abs(self.M), np.abs(z))
        rounding = 4e-15 * terms.max(axis=1, keepdims=True)
        # A large z earns some allowance. With a vast one, a small residual is mere chance.
        overall = np.clip(rounding, tolerance, 100 * tolerance)
        # A row of small numbers must not hide behind the others.
        own = np.maximum(100 * tolerance * (terms + np.abs(self.q)), 1e-5 * overall)
        met = np.abs(self.violation(z, self.w(z))) <= np.minimum(overall, own)
        return (met & (rounding < 1e-3)).all(axis=1)

    def refined(self, z: Floats) -> Floats:
        """`z` made exact, supposing that it shows which variables end on their bounds."""
        guess = z - self.w(z)
        free = (guess > self.lower) & (guess < self.upper)
        z = np.where(free, z, self.clip(guess))
        block = self.M * (free[:, :, None] & free[:, None, :])
        return self.clip(z - free * apply(np.linalg.pinv(block, 1e-13), free * self.w(z)))

    def is_monotone(self) -> Bools:
        """Whether M is positive semidefinite. It need not be symmetric."""
        eigenvalues = np.linalg.eigvalsh(self.M + self.M.transpose(0, 2, 1))
        return eigenvalues[:, 0] >= -PIVOT_TOLERANCE * np.maximum(eigenvalues[:, -1], 1.0)

    def is_refuted_by(self, ray: Floats) -> Bools:
        """Farkas's lemma: a solution has ray . w >= 0, so none exists if no z gives that."""
        ray = np.where(np.isinf(np.where(ray > 0, self.upper, self.lower)), ray, 0.0)
        ray = ray / np.abs(ray).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        slope = apply_transposed(self.M, ray)
        best_z = np.where(slope > 0, self.upper, self.lower)
        best_z[np.isinf(best_z) & (np.abs(slope) < PIVOT_TOLERANCE)] = 0.0
        return (slope * best_z + ray * self.q).sum(axis=1) < -100 * PIVOT_TOLERANCE

    def normalized(self) -> tuple["Problem", Floats]:
        """The same problem in units that make two things near 1, and the unit of its z.

        They are the diagonal of M, and the residual of the z nearest to zero.
        """
        pivots = np.abs(diagonal(self.M))
        row_size = np.abs(self.M) @ np.ones(self.q.shape[1])
        # A tiny pivot is only a small unit if its row is as small as a definite matrix has it.
        in_proportion = row_size <= np.sqrt(pivots) * np.sqrt(pivots).sum(axis=1, keepdims=True)
        counts = pivots > np.where(in_proportion, 1e-14, 1e-10) * row_size
        root = _power_of_two(np.sqrt(np.where(counts, pivots, row_size)))
        M = self.M / root[:, :, None]
        M /= root[:, None, :]
        even = Problem(M, self.q / root, self.lower * root, self.upper * root)
        z = even.clip(0.0)
        error = np.abs(even.violation(z, even.w(z)))
        # Where M z and q all but cancel, the residual is rounding error and no measure of size.
        error = np.maximum(error, 1e-4 * np.abs(even.q) * (error > 0))
        size = _power_of_two(error.max(axis=1, keepdims=True, initial=0.0))
        return Problem(M, even.q / size, even.lower / size, even.upper / size), size / root


def ratio(room: Floats, rate: Floats) -> Floats:
    """The ratio test: the step that uses up `room` at `rate`, infinite if none does."""
    steps = np.full(rate.shape, np.inf)
    return np.divide(np.maximum(room, 0.0), rate, out=steps, where=rate > PIVOT_TOLERANCE)


def _power_of_two(values: Floats) -> Floats:
    """Scaling by a power of two rounds nothing, so ties stay ties. Zero gives 1."""
    return np.ldexp(1.0, np.frexp(values * np.sqrt(0.5))[1])
