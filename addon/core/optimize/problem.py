"""What an optimiser needs to know about a batch of problems."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints


@dataclass
class Model:
    """A batch of B functions near the points `x`, in terms of a step of n numbers.

    The value is a smooth part, which may be half a sum of squares, plus half the squares of the
    negative `gaps`. Those are one-sided conditions: they push, and never pull.
    """

    x: Floats
    value: Floats
    solved: Bools
    """Where the problem is content, so that no further step is needed."""
    gradient: Floats
    """(B, n), of the smooth part."""
    residual: Floats | None = None
    """(B, m), if the smooth part is a sum of squares."""
    jacobian: Floats | None = None
    lower: Floats | None = None
    """(B, n), bounds on the step, which are hard. Both are given or neither."""
    upper: Floats | None = None
    gaps: Floats | None = None
    """(B, k)"""
    gap_jacobian: Floats | None = None
    least_damping: Floats | None = None
    """(B,), for a problem that knows how far its linear model can be trusted."""
    notes: Floats | None = None
    """Anything that the problem wants back with this model."""

    def take(self, rows: Ints) -> "Model":
        fields = vars(self).items()
        return Model(**{name: array[rows] for name, array in fields if array is not None})

    def put(self, rows: Ints, source: "Model") -> None:
        """Overwrite some rows with the same rows of `source`."""
        for name, array in vars(self).items():
            if array is not None:
                array[rows] = getattr(source, name)[rows]

    def full_gradient(self) -> Floats:
        if self.gaps is None or self.gap_jacobian is None:
            return self.gradient
        pushes = linear.apply_transposed(self.gap_jacobian, np.minimum(self.gaps, 0.0))
        return self.gradient + pushes

    def blocked(self, gradient: Floats) -> Bools:
        """The variables that stand at a bound and that `gradient` pushes against it."""
        if self.lower is None or self.upper is None:
            return np.zeros(gradient.shape, dtype=bool)
        at_lower, at_upper = self.lower > -AT_BOUND, self.upper < AT_BOUND
        return (at_lower & (gradient > AT_BOUND**2)) | (at_upper & (gradient < -(AT_BOUND**2)))

    def clip(self, step: Floats) -> Floats:
        if self.lower is None or self.upper is None:
            return step
        return np.minimum(np.maximum(step, self.lower), self.upper)


AT_BOUND = 1e-7


class Problem(ABC):
    """A batch of functions to minimise. A point need not be a vector that steps are added to."""

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """Some of the problems."""

    @abstractmethod
    def evaluate(self, x: Floats) -> Model:
        """The model at the points (B, ...), in arrays that the caller may overwrite.

        If all are solved, nothing but the value is read.
        """

    @abstractmethod
    def advance(self, model: Model, step: Floats) -> Floats:
        """The points that a step (B, n) leads to."""

    @abstractmethod
    def hessian(self, model: Model) -> Floats:
        """The second derivative (B, n, n) of the value, less the squared slopes of the gaps."""

    def basis(self, model: Model) -> Floats | None:
        """If the axes of a step change from point to point: (B, n, n), from them to fixed ones."""
        return None
