"""The weighted average of many rotations."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from . import quaternion
from .checks import unit_quaternions


def average(rotations: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Average `rotations`, of shape (count, ..., 4), along their first axis.

    `weights` has shape (count,) or (count, ...). The result, which has w >= 0, is the top
    eigenvector of the weighted sum of q q^T, so neither order nor signs affect it.
    """
    q = unit_quaternions("rotations", rotations)
    if q.ndim < 2 or not len(q):
        raise ValueError("rotations must hold at least one rotation")
    weights = np.ones(len(q)) if weights is None else finite_array("weights", weights)
    if weights.shape not in (q.shape[:1], q.shape[:-1]):
        raise ValueError(f"weights must have one entry for each rotation, not {weights.shape}")
    if (weights < 0.0).any():
        raise ValueError("weights must not be negative")
    if not weights.any(axis=0).all():
        raise ValueError("weights must not all be zero")
    weighted = q * weights.reshape(weights.shape + (1,) * (q.ndim - weights.ndim))
    scatter = np.moveaxis(weighted, 0, -1) @ np.moveaxis(q, 0, -2)
    return quaternion.nearest(np.linalg.eigh(scatter)[1][..., -1], quaternion.IDENTITY)
