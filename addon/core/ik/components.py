"""Rotations and rigid transforms whose components are on the first axes, and the batch last.

A quaternion is (4, ...), a vector (3, ...), and a transform the top rows (3, 4, ...) of its
matrix. This is the layout of the solver's inner loop, where it is several times faster.
"""

import math

import numpy as np

from ..arrays import Floats, Ints
from ..rotation import quaternion

_UNITS = np.eye(4)
_PRODUCT = quaternion.multiply(_UNITS[:, None], _UNITS).reshape(16, 4).T.copy()
_SKEWS = np.cross(np.eye(3), np.eye(3)[:, None])
_SINE_AND_COSINE = 0.5 * np.concatenate([_SKEWS.transpose(2, 0, 1), np.eye(3)[None]]).reshape(4, 9)
_CONJUGATE = quaternion.conjugate(np.ones(4))


def _matrix_table() -> Floats:
    """(4, 4, 10): each entry of the matrix of a unit `q`, as a sum of its `_products`.

    Sums and differences of unit quaternions reveal that quadratic form.
    """
    sums, differences = _UNITS[:, None] + _UNITS, _UNITS[:, None] - _UNITS
    table = np.zeros((4, 4, 4, 4))
    table[..., :3, :3] = (quaternion.to_matrix(sums) - quaternion.to_matrix(differences)) / 4.0
    table[..., 3, 3] = _UNITS
    table *= (2.0 - _UNITS)[..., None, None]
    return table[np.triu_indices(4)].transpose(1, 2, 0).copy()


_MATRIX = _matrix_table()


def _products(q: Floats) -> Floats:
    """(10, ...): ww, wx, wy, wz, xx, xy and so on."""
    products = np.empty((10, *q.shape[1:]))
    for first, row in enumerate((0, 4, 7, 9)):
        np.multiply(q[first], q[first:], out=products[row : row + 4 - first])
    return products


def batch_last(array: Floats, batch: tuple[int, ...], trailing: int) -> Floats:
    """Reverse the axes of (..., *trailing), with one for the batch: of length 1 if it has none."""
    shape = array.shape[array.ndim - trailing :]
    if array.ndim == trailing:
        return array.T[..., None]
    if array.shape[: array.ndim - trailing] != batch:
        array = np.broadcast_to(array, batch + shape)
    return array.reshape(math.prod(batch), *shape).T


def take(array: Floats, rows: Ints) -> Floats:
    """Some of the batch. An array that is the same for all of it stays as it is."""
    return array if array.shape[-1] == 1 else array.take(rows, axis=-1)


def multiply(a: Floats, b: Floats) -> Floats:
    products = a[:, None] * b
    return (_PRODUCT @ products.reshape(16, -1)).reshape(products.shape[1:])


def conjugate(q: Floats) -> Floats:
    return (q.T * _CONJUGATE).T


def turn(axis: Floats, angle: Floats) -> Floats:
    half = 0.5 * angle
    return np.concatenate([np.cos(half)[None], axis * np.sin(half)])


def turned(q: Floats, rotvec: Floats) -> Floats:
    """`q` turned further in its own frame: by `rotvec` to second order, with no trigonometry."""
    step = np.empty(q.shape)
    half = np.multiply(rotvec, 0.5, out=step[1:])
    step[0] = 1.0 - 0.25 * dot(half, half)
    product = multiply(q, step)
    product *= 1.0 / length(product)
    return product


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("i...,i...->...", a, b)


def transform(q: Floats, translation: Floats | None = None) -> Floats:
    """The transforms that turn by `q` and then translate."""
    if translation is not None and translation.shape[1:] != q.shape[1:]:
        q = np.broadcast_to(q, (4, *np.broadcast_shapes(q.shape[1:], translation.shape[1:])))
    products = _products(q).reshape(10, q[0].size)
    matrices = (_MATRIX[:3].reshape(12, 10) @ products).reshape(3, 4, *q.shape[1:])
    if translation is not None:
        matrices[:, 3] = translation
    return matrices


def compose(outer: Floats, inner: Floats) -> Floats:
    product = np.einsum("ij...,jk...->ik...", outer[:, :3], inner)
    product[:, 3] += outer[:, 3]
    return product


def compose_turn(outer: Floats, q: Floats) -> Floats:
    """`compose(outer, transform(q))`, for (3, 4, n, B or 1) and (4, n, B)."""
    if outer.shape[-1] > 1:
        return compose(outer, transform(q))
    # What the whole batch shares goes into the table, which halves the work.
    tables = (outer[..., 0].transpose(2, 0, 1) @ _MATRIX.reshape(4, 40)).reshape(-1, 12, 10)
    composed = np.empty((12, *q.shape[1:]))
    np.matmul(tables, _products(q).swapaxes(0, 1), out=composed.swapaxes(0, 1))
    return composed.reshape(3, 4, *q.shape[1:])


def rotate(transforms: Floats, vectors: Floats) -> Floats:
    return np.einsum("ij...,j...->i...", transforms[:, :3], vectors)


def unrotate(transforms: Floats, vectors: Floats) -> Floats:
    return np.einsum("ji...,j...->i...", transforms[:, :3], vectors)


def place(transforms: Floats, points: Floats) -> Floats:
    return rotate(transforms, points) + transforms[:, 3]


def cross(a: Floats, b: Floats, out: Floats | None = None) -> Floats:
    """Cross products of two arrays of vectors, the first of which has the full shape."""
    product = np.empty(a.shape) if out is None else out
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        row = np.multiply(a[j], b[k], out=product[i])
        row -= a[k] * b[j]
    return product


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def to_rotvec(matrices: Floats) -> Floats:
    """The rotation vectors of rotation matrices (3, 3, ...)."""
    flat = matrices.reshape(9, -1)
    sums = _SINE_AND_COSINE @ flat
    sine, cosine = np.maximum(length(sums[:3]), 1e-150), sums[3] - 0.5
    rotvecs = sums[:3] * (np.arctan2(sine, cosine) / sine)
    # Near half a turn the skew part vanishes, and no longer shows the axis.
    if cosine.min() < -0.999:
        far = cosine < -0.999
        rotvecs[:, far] = quaternion.to_rotvec(
            quaternion.from_matrix(flat.T[far].reshape(-1, 3, 3))
        ).T
    return rotvecs.reshape(matrices.shape[1:])
