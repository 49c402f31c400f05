"""Linear complementarity problems: standard, boxed and mixed, one or a batch."""

from .problem import Status
from .solve import METHODS, LcpResult, solve_lcp

__all__ = ["METHODS", "LcpResult", "Status", "solve_lcp"]
