"""The decorator that makes a stepwise job callable like any function."""

import functools
from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

from ..core.steps import Steps, finish
from ..scene.live import switch

P = ParamSpec("P")
R = TypeVar("R")


class job(Generic[P, R]):
    """Call it to run the job; iterate over `.steps(...)` to show progress or cancel.

    A job changes nothing before its last yield, so closing the generator is a clean cancel.
    """

    def __init__(self, steps: Callable[P, Steps[R]]) -> None:
        self._steps = steps
        functools.update_wrapper(self, steps)

    def steps(self, *args: P.args, **kwargs: P.kwargs) -> Steps[R]:
        with switch.paused():
            return (yield from self._steps(*args, **kwargs))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return finish(self.steps(*args, **kwargs))
