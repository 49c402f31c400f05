"""Affine 4x4 matrices, and Blender's rules for how a bone follows its parent."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .rotation import quaternion


def compose(location: Floats, rotation: Floats, scale: Floats) -> Floats:
    """The matrices that scale, then turn by unit quaternions, then move."""
    matrices = np.zeros((*rotation.shape[:-1], 4, 4))
    matrices[..., :3, :3] = quaternion.to_matrix(rotation) * scale[..., None, :]
    matrices[..., :3, 3] = location
    matrices[..., 3, 3] = 1.0
    return matrices


def apply(matrices: Floats, points: Floats) -> Floats:
    return turn(matrices[..., :3, :3], points) + matrices[..., :3, 3]


def turn(linear: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", linear, vectors)


def sizes(linear: Floats) -> Floats:
    """The length of each axis of 3x3 matrices."""
    return np.sqrt(np.einsum("...ij,...ij->...j", linear, linear))


def determinant(linear: Floats) -> Floats:
    x, y, z = np.moveaxis(linear, (-1, -2), (0, 1))
    return (
        x[0] * (y[1] * z[2] - y[2] * z[1])
        + x[1] * (y[2] * z[0] - y[0] * z[2])
        + x[2] * (y[0] * z[1] - y[1] * z[0])
    )


def rotation_part(linear: Floats) -> Floats:
    """The rotation matrices in 3x3 matrices that may be scaled, sheared or mirrored.

    Y stays along the bone. A mirror is taken as a scale of -1 on every axis, which commutes with
    rotations, so a mirrored joint keeps the meaning of its channels and limits.
    """
    axes = _unit(linear)
    x, y, z = np.moveaxis(axes, -1, 0)
    if any((np.abs(_dot(a, b)) > 1e-5).any() for a, b in ((x, y), (y, z), (z, x))):
        axes = _unit(_without_shear(linear))
    return axes * np.where(determinant(axes) < 0, -1.0, 1.0)[..., None, None]


@dataclass(frozen=True)
class Inheritance:
    """The options of Blender's Relations panel, under Blender's names."""

    inherit_scale: str = "FULL"
    use_inherit_rotation: bool = True
    use_local_location: bool = True


def child_matrices(
    parent: Floats, parent_rest: Floats, offset: Floats, basis: Floats, options: Inheritance
) -> Floats:
    """A bone's pose matrices from its parent's, its rest `offset` from it and its own `basis`."""
    matrices = parent @ (offset @ basis)
    if options == Inheritance():
        return matrices
    if not options.use_local_location:
        matrices[..., :3, 3] = apply(parent, offset[:3, 3] + basis[..., :3, 3])
    inherited, stretch = _inherited(parent[..., :3, :3], parent_rest[:3, :3], options)
    unturned = inherited @ offset[:3, :3]
    if options.inherit_scale == "FIX_SHEAR":
        unturned = _without_shear(unturned)
    matrices[..., :3, :3] = unturned @ basis[..., :3, :3] * stretch[..., None, :]
    return matrices


def _inherited(parent: Floats, rest: Floats, options: Inheritance) -> tuple[Floats, Floats]:
    """What a bone takes from its parent: a matrix before its own rotation, and a scale after."""
    mode, no_stretch = options.inherit_scale, np.ones(3)
    volume = np.abs(determinant(parent))
    average = np.cbrt(volume)[..., None, None] if mode == "AVERAGE" else 1.0
    if options.use_inherit_rotation:
        if mode in {"FULL", "FIX_SHEAR"}:
            return parent, no_stretch
        if mode == "NONE_LEGACY":
            return _unit(parent), no_stretch
        square = _without_shear(parent)
        return _unit(square) * average, sizes(square) if mode == "ALIGNED" else no_stretch
    size = sizes(parent)
    if mode in {"FIX_SHEAR", "ALIGNED"}:
        size = size * np.cbrt(volume / _nonzero(size.prod(axis=-1)))[..., None]
    if mode in {"FULL", "FIX_SHEAR"}:
        return rest * size[..., None, :], no_stretch
    return rest * average, size if mode == "ALIGNED" else no_stretch


def _without_shear(linear: Floats) -> Floats:
    """Keep Y and the volume, and open X and Z evenly to right angles."""
    x, y, z = np.moveaxis(linear, -1, 0)
    x, z = (v - y * _dot(v, y) / _nonzero(_dot(y, y)) for v in (x, z))
    x_size, z_size = np.sqrt(_dot(x, x)), np.sqrt(_dot(z, z))
    x, z = x / _nonzero(x_size), z / _nonzero(z_size)
    between, across = (v / _nonzero(np.sqrt(2 * _dot(v, v))) for v in (x + z, x - z))
    shrink = np.maximum(1 - _dot(x, z) ** 2, 0.0) ** 0.25
    x, z = (between + across) * x_size * shrink, (between - across) * z_size * shrink
    return np.stack([x, y, z], axis=-1)


def _unit(linear: Floats) -> Floats:
    return linear / _nonzero(sizes(linear))[..., None, :]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)[..., None]


def _nonzero(values: Floats) -> Floats:
    return np.where(values == 0, 1.0, values)
