"""Poses as location, rotation and scale: blending and mixing them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..rotation.average import average
from ..rotation.slerp import slerp


class Pose(NamedTuple):
    location: Floats
    rotation: Floats
    scale: Floats


def lerp(a: Floats, b: Floats, t: ArrayLike) -> Floats:
    """Blend vectors in a straight line. `t` broadcasts against their batch axes."""
    return a + np.asarray(t)[..., None] * (b - a)


def mix(base: Pose, poses: Pose, weights: Floats) -> Pose:
    """Move `base`, (bones, ...), towards the weighted average of `poses`, (poses, bones, ...).

    `weights` is (poses, bones, 3): one for each part of a transform, so that a pose may leave some
    out. Weights that add up to less than 1 leave the rest to `base`.
    """
    total = weights.sum(axis=0)
    shares = np.where(total > 0.0, weights, 1.0)
    shares /= shares.sum(axis=0)
    reach = np.minimum(total, 1.0)
    return Pose(
        lerp(base.location, (shares[..., :1] * poses.location).sum(axis=0), reach[:, 0]),
        slerp(base.rotation, average(poses.rotation, shares[..., 1]), reach[:, 1]),
        lerp(base.scale, (shares[..., 2:] * poses.scale).sum(axis=0), reach[:, 2]),
    )
