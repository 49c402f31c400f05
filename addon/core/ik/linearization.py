"""A skeleton near one pose, for dynamics and for solvers of your own."""

import functools
import math

import numpy as np

from ..arrays import Floats, finite_array
from . import components
from .kinematics import Frames, forward
from .mechanism import Mechanism, movers
from .skeleton import Pose, Skeleton


class Linearization:
    """The n ways in which a pose can change, and the limits as a box on a step along them.

    The axes of a limited swing face its ellipse, so they hold for this pose only. Swing and twist
    limits on a joint that also has Euler limits are not in the box; `project` applies them.
    """

    def __init__(self, skeleton: Skeleton, pose: Pose) -> None:
        self._batch, self._pose = skeleton.batch_shape(pose), pose
        self._mechanism = mechanism = skeleton.remember("whole", lambda: _whole(skeleton))
        coordinates = mechanism.coordinates
        self.frames: Frames = forward(skeleton, pose)
        self.joints = mechanism.joints[coordinates.owners[coordinates.step_factors]]
        """(n,): the joint that each number of a step belongs to."""
        self.slides = np.arange(coordinates.count) >= coordinates.step_parts[3].start
        """(n,): whether it moves the head along its axis, and does not turn about it."""
        self.moves = mechanism.moves[mechanism.carriers] > 0.0
        """(joints, n): whether it moves that bone."""

        count = math.prod(self._batch)
        self._states = np.broadcast_to(
            mechanism.encode(pose, self._batch), (count, coordinates.size)
        )
        # Axes in a bone's own space do not depend on the links, so any will do.
        placed = mechanism.place(np.eye(3, 4)[:, :, None, None], self._states)
        self._directions = coordinates.directions(placed.columns)
        screws = mechanism.screws(placed, self._directions, 1.0)
        axes = np.where(self.slides[:, None], screws[3:], screws[:3])
        turned = placed.world.take(
            coordinates.last_factors[coordinates.owners[coordinates.step_factors]], 2
        )
        self.local_axes = self._shaped(components.unrotate(turned, axes).T)
        """(..., n, 3): the turn or the move of a unit step, in the bone's space."""
        lower, upper = coordinates.bounds(placed.columns, self._directions)
        self.lower, self.upper = self._shaped(lower), self._shaped(upper)
        """(..., n)"""

    @functools.cached_property
    def axes(self) -> Floats:
        """(..., n, 3): as `local_axes`, in the world."""
        rotations = self.frames.matrices[..., self.joints, :3, :3]
        return np.einsum("...ij,...j->...i", rotations, self.local_axes)

    @property
    def pivots(self) -> Floats:
        """(..., n, 3): a point of each axis, in the world."""
        return self.frames.heads[..., self.joints, :]

    def advance(self, step: Floats) -> Pose:
        """The pose after a step (..., n), within the limits."""
        mechanism, coordinates = self._mechanism, self._mechanism.coordinates
        step = finite_array("step", step, (coordinates.count,))
        steps = np.broadcast_to(step, self.lower.shape).reshape(len(self._states), -1)
        turned, slides = coordinates.decode(
            coordinates.advance(self._states, steps, self._directions, 1.0)
        )
        rotations, translations = (
            np.broadcast_to(array, self._batch + array.shape[-2:]).copy()
            for array in (self._pose.rotations, self._pose.translations)
        )
        rotations[..., mechanism.joints, :] = self._shaped(turned.T)
        translations[..., mechanism.movable, :] = self._shaped(slides.T)
        return Pose(rotations, translations)

    def _shaped(self, array: Floats) -> Floats:
        return array.reshape(self._batch + array.shape[1:])


def linearize(skeleton: Skeleton, pose: Pose) -> Linearization:
    """The skeleton near `pose`, which should be within its limits."""
    return Linearization(skeleton, pose)


def _whole(skeleton: Skeleton) -> Mechanism:
    free = tuple(joint for joint in range(len(skeleton)) if joint in movers(skeleton, joint))
    return Mechanism.of(skeleton, free or (0,))
