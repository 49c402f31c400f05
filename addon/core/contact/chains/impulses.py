"""The complementarity problem of one step: the impulses of contacts, limits and friction.

The rows are, in order: the normals of the contacts, the limits, the first tangent of each
contact, and the second. `M` is the inverse of the effective mass, J A^-1 J^T.
"""

import numpy as np

from ...arrays import Bools, Floats
from ...lcp import solve_lcp
from ...lcp.pgs import sweep
from ...lcp.problem import Problem
from ...linear import diagonal

_ROUNDS = 8
_SWEEPS_PER_ROUND = 4


def solve_impulses(
    M: Floats, q: Floats, start: Floats, contacts: int, friction: float, sides: int, error: Floats
) -> tuple[Floats, bool]:
    """The impulses (chains, rows), and whether a second solver had to finish them.

    `error` (chains, 1) is the distance by which Gauss-Seidel may leave a row unmet.
    """
    if sides:
        impulses, solved = _pyramid(M, q, contacts, friction, sides)
        if solved.all():
            return impulses, False
        start = np.where(solved[:, None], impulses, start)

    impulses = start
    for _ in range(_ROUNDS):
        impulses = sweep(_box(M, q, impulses, contacts, friction), impulses, _SWEEPS_PER_ROUND)
        problem = _box(M, q, impulses, contacts, friction)
        unmet = problem.clip(impulses - problem.w(impulses) / diagonal(M)) - impulses
        if (np.abs(unmet) * diagonal(M) <= error).all():
            return impulses, bool(sides)
    result = solve_lcp(M, q, lower=problem.lower, upper=problem.upper, start=impulses)
    return np.where(result.solved[:, None], result.z, impulses), True


def _box(M: Floats, q: Floats, impulses: Floats, contacts: int, friction: float) -> Problem:
    """Friction bounded on each tangent by the normal impulses found so far."""
    bound = friction * impulses[:, :contacts]
    pushing = np.zeros((len(q), q.shape[1] - 2 * contacts))
    lower, upper = np.hstack([pushing, -bound, -bound]), np.hstack([pushing + np.inf, bound, bound])
    return Problem(M, q, lower, upper)


def _pyramid(
    M: Floats, q: Floats, contacts: int, friction: float, sides: int
) -> tuple[Floats, Bools]:
    """Anitescu and Potra's problem in (pushes, an impulse along each edge, sliding speeds)."""
    pushes = q.shape[1] - 2 * contacts
    edges = slice(pushes, pushes + sides * contacts)
    speeds = slice(edges.stop, edges.stop + contacts)
    angles, each = np.arange(sides) * 2 * np.pi / sides, np.eye(contacts)
    to_rows = np.zeros((q.shape[1], speeds.stop))
    to_rows[:pushes, :pushes] = np.eye(pushes)
    to_rows[pushes:, edges] = np.kron(np.round([np.cos(angles), np.sin(angles)], 15), each)

    # Impulses are measured in units that make them as large as the distances they cause.
    unit = 1 / diagonal(M).max(axis=1, keepdims=True)
    matrix = to_rows.T @ (M * unit[:, :, None]) @ to_rows
    matrix[:, edges, speeds] = np.tile(each, (sides, 1))
    matrix[:, speeds, edges] = -np.tile(each, sides)
    matrix[:, speeds, :contacts] = friction * each
    result = solve_lcp(matrix, q @ to_rows, "lemke", tolerance=1e-8)
    return result.z @ to_rows.T * unit, result.solved
