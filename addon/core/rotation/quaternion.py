"""Quaternions as w, x, y, z, and their conversions to matrices and rotation vectors.

Arguments broadcast against each other. They are taken to be finite and, unless a function says
otherwise, of unit length: these are inner loops, so callers check their input once, up front.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats

IDENTITY: Floats = np.array([1.0, 0.0, 0.0, 0.0])
IDENTITY.flags.writeable = False

_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])
_TINY = 1e-150  # Stands in for a zero length: sin(x) / x and atan(x) / x are exactly 1 here.


def multiply(a: ArrayLike, b: ArrayLike) -> Floats:
    """The product `a b`: the rotation `b`, then the rotation `a`. Any length."""
    # As pairs of complex numbers, the product takes 8 array operations instead of 28.
    a1, a2 = _complex_pair(a)
    b1, b2 = _complex_pair(b)
    first = a1 * b1 - a2 * b2.conj()
    product = np.empty((*first.shape, 2), dtype=np.complex128)
    product[..., 0] = first
    product[..., 1] = a1 * b2 + a2 * b1.conj()
    return product.view(np.float64)


def conjugate(q: ArrayLike) -> Floats:
    """The opposite rotation: the inverse of a unit quaternion."""
    return _floats(q) * _CONJUGATE


def inverse(q: ArrayLike) -> Floats:
    """The inverse of a quaternion of any length but zero."""
    q = _floats(q)
    return conjugate(q) / _nonzero(_dot(q, q))


def normalize(q: ArrayLike) -> Floats:
    """Scale to unit length. Zero is no rotation at all, and raises a ValueError."""
    q = _floats(q)
    return q / _nonzero(_length(q))


def rotate(q: ArrayLike, v: ArrayLike) -> Floats:
    """Turn the vectors `v` by `q`."""
    return np.einsum("...ij,...j->...i", to_matrix(q), _floats(v))


def to_matrix(q: ArrayLike) -> Floats:
    """The 3x3 matrices that turn column vectors as `q` does."""
    q = _floats(q)
    products = np.einsum("...i,...j->...ij", q, q).reshape(-1, 16)
    return (products @ _PRODUCTS_TO_MATRIX).reshape(*q.shape[:-1], 3, 3)


def from_matrix(matrix: ArrayLike) -> Floats:
    """The quaternions, with w >= 0, of 3x3 rotation matrices. Remove any scale first."""
    matrix = _floats(matrix)
    if matrix.shape[-2:] != (3, 3):
        raise ValueError(f"matrix must have shape (..., 3, 3), not {matrix.shape}")
    # Every row of 4 q q^T is a multiple of q; the one with the largest diagonal is the most exact.
    products = matrix.reshape(-1, 9) @ _PRODUCTS_TO_MATRIX.T
    diagonal = products[:, ::5]
    diagonal += 1.0
    q = products.reshape(-1, 4, 4)[np.arange(len(products)), diagonal.argmax(axis=1)]
    q /= np.copysign(_length(q), q[:, :1])
    return q.reshape(*matrix.shape[:-2], 4)


def exp(v: ArrayLike) -> Floats:
    """The exponential of the pure quaternion (0, v): a turn of twice `|v|` about `v`."""
    v = _floats(v)
    half_angle = np.maximum(_length(v), _TINY)
    return np.concatenate([np.cos(half_angle), v * (np.sin(half_angle) / half_angle)], axis=-1)


def log(q: ArrayLike) -> Floats:
    """The 3-vector whose `exp` is `q`. The sign of `q` counts: w < 0 gives the long way round."""
    q = _floats(q)
    w, v = q[..., :1], q[..., 1:]
    sine = _length(v)
    full_turn = (sine < _TINY) & (w < 0.0)
    sine = np.maximum(sine, _TINY)
    if full_turn.any():  # -1 is a full turn about any axis.
        v = np.where(full_turn, (_TINY, 0.0, 0.0), v)
    return v * (np.arctan2(sine, w) / sine)


def from_rotvec(rotvec: ArrayLike) -> Floats:
    """The quaternions of rotation vectors: axis times angle."""
    return exp(0.5 * _floats(rotvec))


def to_rotvec(q: ArrayLike) -> Floats:
    """Axis times angle, the short way round: the angle is at most pi."""
    q = _floats(q)
    w, v = q[..., :1], q[..., 1:]
    sine = np.maximum(_length(v), _TINY)
    return v * np.copysign(2.0 * np.arctan2(sine, np.abs(w)) / sine, w)


def angle_between(a: ArrayLike, b: ArrayLike) -> Floats:
    """The angle, 0 to pi, of the turn from `a` to `b`. Exact for tiny angles too."""
    a, b = _floats(a), _floats(b)
    b = nearest(b, a)
    return 4.0 * np.arctan2(_length(a - b), _length(a + b))[..., 0]


def nearest(q: ArrayLike, reference: ArrayLike) -> Floats:
    """`q` or `-q`, which are one rotation: whichever is in the hemisphere of `reference`."""
    q = _floats(q)
    return q * np.where(_dot(q, _floats(reference)) < 0.0, -1.0, 1.0)


def continuous(q: ArrayLike, axis: int = 0) -> Floats:
    """Choose signs so that neighbours along `axis` share a hemisphere. The first keeps its own."""
    result = np.array(q, dtype=np.float64)
    track = result.swapaxes(0, axis)
    track[1:] *= np.cumprod(np.where(_dot(track[1:], track[:-1]) < 0.0, -1.0, 1.0), axis=0)
    return result


def between_vectors(a: ArrayLike, b: ArrayLike) -> Floats:
    """The shortest turn from the direction of `a` to that of `b`, which may have any length.

    Opposite vectors give a half turn about some perpendicular; a zero vector gives no turn.
    """
    a, b = _floats(a), _floats(b)
    a = a / np.maximum(_length(a), _TINY)
    b = b / np.maximum(_length(b), _TINY)
    # Unlike 1 + a.b, the bisector keeps its precision when the two are nearly opposite.
    bisector = a + b
    w = 0.5 * _dot(bisector, bisector)
    axis = _cross(a, bisector)
    opposite = w < 1e-28
    if opposite.any():
        least_aligned = np.eye(3)[np.abs(a).argmin(axis=-1)]
        axis = np.where(opposite, _cross(a, least_aligned), axis)
    return normalize(np.concatenate([np.maximum(w, _TINY), axis], axis=-1))


def swing_twist(q: ArrayLike, axis: ArrayLike = (0.0, 1.0, 0.0)) -> tuple[Floats, Floats]:
    """Split `q` into `swing * twist`: a twist about the unit `axis`, then a swing of that axis.

    The default axis is the one along a bone. The swing has w >= 0, and a swing of half a turn,
    where the split is not unique, has no twist.
    """
    q, axis = _floats(q), _floats(axis)
    along = _dot(q[..., 1:], axis)
    w = np.where(np.hypot(q[..., :1], along) < 1e-15, 1.0, q[..., :1])
    twist = normalize(np.concatenate([w, along * axis], axis=-1))
    return multiply(q, conjugate(twist)), twist


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _complex_pair(q: ArrayLike) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    pair = np.ascontiguousarray(q, dtype=np.float64).view(np.complex128)
    return pair[..., 0], pair[..., 1]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)[..., None]


def _length(v: Floats) -> Floats:
    return np.sqrt(_dot(v, v))


def _cross(a: Floats, b: Floats) -> Floats:
    after, before = [1, 2, 0], [2, 0, 1]
    return a[..., after] * b[..., before] - a[..., before] * b[..., after]


def _nonzero(size: Floats) -> Floats:
    if not size.all():
        raise ValueError("q must not be zero")
    return size


def _products_to_matrix() -> Floats:
    """The matrix of `q` is linear in the 16 products q_i q_j: read that map off q v q*."""
    units = np.eye(4)
    turned = multiply(multiply(units[:, None, None], units[1:]), conjugate(units)[:, None])
    table = turned[..., 1:].swapaxes(-1, -2)
    return 0.5 * (table + table.swapaxes(0, 1)).reshape(16, 9)


_PRODUCTS_TO_MATRIX = _products_to_matrix()
