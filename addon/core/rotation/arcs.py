"""Great arcs on the sphere of unit quaternions: the inner loop of slerp and squad.

Points here are columns, shape (4, n). NumPy is several times faster along long rows than across
many short ones, and faster again while a block of them stays in the cache.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats

_BLOCK = 4096
_TINY = 1e-100


class Arcs(NamedTuple):
    start: Floats
    heading: Floats
    """The unit tangent at `start`, or zero where the arc has no length."""
    length: Floats
    """From 0 to pi: half the angle of the turn."""

    @classmethod
    def between(cls, start: Floats, end: Floats) -> "Arcs":
        """The arcs that join unit quaternions, with their signs as given."""
        cosine = dot(start, end)
        heading = end - cosine * start
        sine = np.sqrt(dot(heading, heading))
        heading *= 1.0 / (sine + _TINY)
        return cls(start, heading, np.arctan2(sine, cosine))

    def at(self, t: Floats) -> Floats:
        """The points a fraction `t` along."""
        # One tangent of the half angle gives both the sine and the cosine.
        tangent = np.tan(0.5 * t * self.length)
        scale = 2.0 / (1.0 + tangent * tangent)
        points = (scale - 1.0) * self.start
        points += (scale * tangent) * self.heading
        return points

    def take(self, indices: np.ndarray) -> "Arcs":
        return Arcs(*(field.take(indices, axis=-1) for field in self))


def columns(q: Floats) -> Floats:
    """A copy of quaternions of shape (..., 4), as columns."""
    return q.reshape(-1, 4).T.copy()


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("in,in->n", a, b)


def blocks(count: int) -> Iterator[slice]:
    """Slices that cover `count` points, few enough at a time to stay in the cache."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))
