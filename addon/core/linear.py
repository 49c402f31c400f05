"""Linear algebra on stacks of small systems, where one bad system must not stop the rest."""

import numpy as np

from .arrays import Floats

_AFTER, _BEFORE = np.array([1, 2, 0]), np.array([2, 0, 1])

# LAPACK pays a fixed price for each system, and elimination across the stack one for each row.
_LARGEST_ELIMINATED = 12
_SYSTEMS_PER_ELIMINATED_ROW = 16


def dot(a: Floats, b: Floats) -> Floats:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Directions along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-150)[..., None]


def cross(a: Floats, b: Floats, axis: int = -1) -> Floats:
    """Cross products, at a fraction of the fixed cost of `np.cross`."""
    forward = a.take(_AFTER, axis) * b.take(_BEFORE, axis)
    forward -= a.take(_BEFORE, axis) * b.take(_AFTER, axis)
    return forward


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Matrices (..., m, n) times vectors (..., n)."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def apply_transposed(matrices: Floats, vectors: Floats) -> Floats:
    """The transposes of matrices (..., m, n) times vectors (..., m)."""
    return np.einsum("...ij,...i->...j", matrices, vectors)


def diagonal(matrices: Floats) -> Floats:
    """A writable view of the diagonals of square matrices."""
    return np.einsum("...ii->...i", matrices)


def solve(matrices: Floats, vectors: Floats) -> Floats:
    """Solve systems (B, n, n) for (B, n). A singular system gives NaN."""
    try:
        return np.linalg.solve(matrices, vectors[..., None])[..., 0]
    except np.linalg.LinAlgError:
        singular = ~(np.abs(np.linalg.slogdet(matrices)[0]) > 0.0)
        harmless = np.where(singular[:, None, None], np.eye(vectors.shape[1]), matrices)
        solution = np.linalg.solve(harmless, vectors[..., None])[..., 0]
        solution[singular] = np.nan
        return solution


def solve_definite(matrices: Floats, vectors: Floats) -> Floats:
    """As `solve`, for symmetric positive definite systems; faster when they are many and small."""
    count, size = vectors.shape
    if size > _LARGEST_ELIMINATED or count < _SYSTEMS_PER_ELIMINATED_ROW * size:
        return solve(matrices, vectors)
    table = np.empty((size, size + 1, count))
    table[:, :size] = matrices.transpose(1, 2, 0)
    table[:, size] = vectors.T
    with np.errstate(all="ignore"):
        for k in range(size):
            table[k, k + 1 :] /= table[k, k]
            table[k + 1 :, k + 1 :] -= table[k + 1 :, k, None] * table[k, k + 1 :]
        solution = table[:, size]
        for k in range(size - 1, 0, -1):
            solution[:k] -= table[:k, k] * solution[k]
    return np.ascontiguousarray(solution.T)


def negative_curvature(matrices: Floats) -> Floats:
    """How far the least eigenvalue of each symmetric matrix lies below zero, or 0."""
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return np.maximum(-np.linalg.eigvalsh(matrices)[..., 0], 0.0)
    return np.zeros(matrices.shape[:-2])
