"""The step that minimises a damped quadratic model, within its bounds and against its gaps.

Give each gap a slack s >= 0 and the cost (gap + slope . step - s)^2 / 2. The conditions for the
best step and slacks are then one boxed LCP, in which a bound or a gap pushes only while it is
touched. Block pivoting solves it without ever forming its matrix.
"""

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints
from ..lcp import block_pivoting
from .problem import AT_BOUND, Model

_MOST_PIVOTS = 12


def damped_step(model: Model, matrix: Floats | None, damping: Floats) -> Floats:
    """The step (B, n) for the curvature `matrix`, or for J^T J if that is None.

    The matrix plus the damping (B,) must be positive definite.
    """
    count, size = model.gradient.shape
    gaps = 0 if model.gaps is None else model.gaps.shape[1]
    if matrix is None and model.residual is not None and model.residual.shape[1] + gaps <= size:
        subproblem = _in_residual_space(model, damping)
    else:
        subproblem = _in_step_space(
            model, gauss_newton(model) if matrix is None else matrix, damping
        )
    if model.lower is None and not gaps:
        return subproblem(slice(None), np.ones((count, size), bool), np.zeros((count, size)))[0]

    lower, upper = model.lower, model.upper
    if lower is None or upper is None:
        lower, upper = np.full((count, size), -np.inf), np.full((count, size), np.inf)
    at_lower = lower > -AT_BOUND
    if model.gaps is not None:
        lower = np.concatenate([lower, np.zeros((count, gaps))], axis=1)
        upper = np.concatenate([upper, np.full((count, gaps), np.inf)], axis=1)
        at_lower = np.concatenate([at_lower, model.gaps < AT_BOUND], axis=1)
    found = block_pivoting.pivot(
        subproblem, lower, upper, at_lower, upper < AT_BOUND, 1e-9 * damping, _MOST_PIVOTS
    )
    return found.z[:, :size]


def gauss_newton(model: Model) -> Floats:
    """J^T J"""
    assert model.jacobian is not None
    return np.ascontiguousarray(model.jacobian.swapaxes(1, 2)) @ model.jacobian


def decrease(model: Model, matrix: Floats | None, step: Floats) -> Floats:
    """How much the undamped model expects `step` to lower the value."""
    if matrix is None:
        assert model.jacobian is not None
        change = linear.apply(model.jacobian, step)
        bend = linear.dot(change, change)
    else:
        bend = linear.dot(step, linear.apply(matrix, step))
    expected = -linear.dot(model.gradient, step) - 0.5 * bend
    if model.gaps is not None and model.gap_jacobian is not None:
        before = np.minimum(model.gaps, 0.0)
        after = np.minimum(model.gaps + linear.apply(model.gap_jacobian, step), 0.0)
        expected += 0.5 * linear.dot(before - after, before + after)
    return expected


def _in_residual_space(model: Model, damping: Floats) -> block_pivoting.Subproblem:
    """With fewer residuals than variables, solve (J J^T + damping) y = r, and step by -J^T y."""
    assert model.residual is not None and model.jacobian is not None
    residual, jacobian = model.residual, model.jacobian
    two_sided, size = jacobian.shape[1:]
    if model.gaps is not None and model.gap_jacobian is not None:
        residual = np.concatenate([residual, model.gaps], axis=1)
        jacobian = np.concatenate([jacobian, model.gap_jacobian], axis=1)

    def subproblem(rows: Ints | slice, free: Bools, z: Floats) -> tuple[Floats, Floats]:
        slopes, error, weight = jacobian[rows], residual[rows], damping[rows, None]
        moving, step = free[:, :size], z[:, :size]
        usable = slopes
        if not moving.all():
            usable = slopes * moving[:, None].astype(np.float64)
            error = error + linear.apply(slopes, step)
        system = usable @ usable.swapaxes(1, 2)
        if model.gaps is not None:
            counted = np.ones(error.shape)
            counted[:, two_sided:] = ~free[:, size:]
            system *= counted[:, None] * counted[:, :, None]
            error = error * counted
        linear.diagonal(system)[...] += weight
        pull = linear.apply_transposed(slopes, linear.solve_definite(system, error))
        step = np.where(moving, -pull, step)
        w = weight * (pull + step)
        if model.gaps is None:
            return step, w
        gaps = model.gaps[rows] + linear.apply(slopes[:, two_sided:], step)
        return _with_slacks(step, w, gaps, free[:, size:])

    return subproblem


def _in_step_space(model: Model, matrix: Floats, damping: Floats) -> block_pivoting.Subproblem:
    size = matrix.shape[1]
    damped = matrix.copy()
    linear.diagonal(damped)[...] += damping[:, None]

    def subproblem(rows: Ints | slice, free: Bools, z: Floats) -> tuple[Floats, Floats]:
        system, gradient = damped[rows], model.gradient[rows]
        moving, step = free[:, :size], z[:, :size]
        if model.gaps is not None and model.gap_jacobian is not None:
            gaps, slopes = model.gaps[rows], model.gap_jacobian[rows]
            touching = slopes * ~free[:, size:, None]
            system = system + touching.swapaxes(1, 2) @ slopes
            gradient = gradient + linear.apply_transposed(touching, gaps)
        reduced = system * (moving[:, None] & moving[:, :, None])
        linear.diagonal(reduced)[...] += ~moving
        pull = np.where(moving, gradient + linear.apply(system, step), 0.0)
        step = step - linear.solve_definite(reduced, pull)
        w = gradient + linear.apply(system, step)
        if model.gaps is None:
            return step, w
        return _with_slacks(step, w, gaps + linear.apply(slopes, step), free[:, size:])

    return subproblem


def _with_slacks(step: Floats, w: Floats, gaps: Floats, clear: Bools) -> tuple[Floats, Floats]:
    slacks = np.where(clear, gaps, 0.0)
    return np.concatenate([step, slacks], axis=1), np.concatenate([w, slacks - gaps], axis=1)
