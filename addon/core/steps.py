"""Long work as a generator, so that a caller can show progress or stop it."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Steps: TypeAlias = Generator[float, None, T]
"""Yields the fraction done, from 0 to 1, and returns the result."""


def finish(steps: Steps[T]) -> T:
    """Run `steps` to the end."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def span(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """Report `steps` as the part from `start` to `end` of a longer piece of work."""
    try:
        while True:
            yield start + (end - start) * next(steps)
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()
