"""QuantEcon's Lemke solver, compiled by Numba."""

from typing import Any

import numpy as np
from quantecon.optimize import lcp_lemke

from ..harness import cpu_time


def quantecon_lemke(M: np.ndarray, q: np.ndarray) -> dict[str, Any]:
    """Solve a stack of standard LCPs one by one. Compiling is not timed."""

    def solve() -> list[np.ndarray]:
        return [lcp_lemke(matrix, vector).z for matrix, vector in zip(M, q, strict=True)]

    return {"z": solve(), "seconds": cpu_time(solve)}
