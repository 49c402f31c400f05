"""Boxed and mixed problems rewritten with z >= 0 alone, for methods that know no other bounds."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..linear import apply, apply_transposed
from .problem import Problem


@dataclass(frozen=True)
class StandardForm:
    """A standard problem in x, where z = origin + basis x. It is monotone if the original is.

    A variable with one bound is measured from it. A boxed one gains a multiplier for its upper
    bound, and a free one is split into a positive and a negative part.
    """

    problem: Problem
    origin: Floats
    basis: Floats
    is_multiplier: Bools

    @classmethod
    def of(cls, boxed: Problem) -> "StandardForm":
        has_lower, has_upper = np.isfinite(boxed.lower), np.isfinite(boxed.upper)
        origin = np.where(has_lower, boxed.lower, np.where(has_upper, boxed.upper, 0.0))
        has_both, is_free = has_lower & has_upper, ~has_lower & ~has_upper
        batch, n = origin.shape
        doubled: Ints = np.flatnonzero((has_both | is_free).any(axis=0))
        extra = n + np.arange(len(doubled))

        basis = np.zeros((batch, n, n + len(doubled)))
        basis[:, range(n), range(n)] = np.where(has_upper & ~has_lower, -1.0, 1.0)
        basis[:, doubled, extra] = -1.0 * is_free[:, doubled]
        M = basis.transpose(0, 2, 1) @ boxed.M @ basis
        q = apply_transposed(basis, boxed.w(origin))

        M[:, doubled, extra] += has_both[:, doubled]
        M[:, extra, doubled] -= has_both[:, doubled]
        # An extra variable that only other problems of the batch need gets w = 1, and stays 0.
        width = np.where(has_both, boxed.upper - boxed.lower, 1.0)
        q[:, extra] += (width * ~is_free)[:, doubled]

        is_multiplier = np.zeros(q.shape, dtype=bool)
        is_multiplier[:, extra] = ~is_free[:, doubled]
        problem = Problem(M, q, np.zeros_like(q), np.full_like(q, np.inf))
        return cls(problem, origin, basis, is_multiplier)

    def __getitem__(self, rows: Bools) -> "StandardForm":
        return StandardForm(
            self.problem[rows], self.origin[rows], self.basis[rows], self.is_multiplier[rows]
        )

    def original(self, x: Floats) -> Floats:
        return self.origin + apply(self.basis, x)
