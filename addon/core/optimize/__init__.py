"""Five optimisers on one loop. They are batched, keep to bounds, and know nothing of bones."""

from .functions import least_squares, minimize
from .loop import METHODS, Result, Stopping, check_method, descend
from .problem import Model, Problem

__all__ = [
    "METHODS",
    "Model",
    "Problem",
    "Result",
    "Stopping",
    "check_method",
    "descend",
    "least_squares",
    "minimize",
]
