"""Goals as residuals on a mechanism, with their first and second derivatives.

All the position goals of a mechanism are one term, and so are all its orientation goals. Arrays
have the batch last, and of length 1 where it makes no difference; Jacobians have it first.
"""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..arrays import Floats, Ints
from ..rotation import quaternion
from . import components
from .goals import CustomGoal, differentiate
from .mechanism import Loads, Mechanism, Placed, locate

_UNITS = np.eye(3)[:, :, None, None]
_SKEW = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(2, 1, 0).reshape(9, 3)


@dataclass(eq=False)
class Term(ABC):
    carriers: Ints
    goals: Ints
    """The goal of each row of the residual, counted within the mechanism."""

    BATCHED: ClassVar[tuple[str, ...]]

    def take(self, rows: Ints) -> Self:
        taken: dict[str, Any] = {
            name: components.take(getattr(self, name), rows) for name in self.BATCHED
        }
        return dataclasses.replace(self, **taken)

    @abstractmethod
    def residual(self, placed: Placed) -> Floats:
        """(rows, B)"""

    @abstractmethod
    def eased(self, placed: Placed, shares: Floats) -> Self:
        """The term with its targets moved towards the pose, by `shares` (rows, B) of the way."""

    @abstractmethod
    def jacobian(self, mechanism: Mechanism, placed: Placed, screws: Floats) -> Floats:
        """(B, rows, steps), from the screws (B, 6, steps)."""

    @abstractmethod
    def loads(self, placed: Placed, pulls: Floats) -> Loads:
        """The gradient of `pulls` (rows, B) times the residual, as loads on the bones."""

    def curvature(
        self, mechanism: Mechanism, placed: Placed, screws: Floats, pulls: Floats
    ) -> Floats | float:
        """The part of that product's second derivative which constant loads do not have."""
        return 0.0


@dataclass(eq=False)
class Positions(Term):
    points: Floats
    """(3, goals, B), in the carriers' spaces."""
    targets: Floats

    BATCHED: ClassVar = ("points", "targets")

    def residual(self, placed: Placed) -> Floats:
        offsets = locate(placed, self.carriers, self.points) - self.targets
        return offsets.reshape(len(self.goals), -1)

    def eased(self, placed: Placed, shares: Floats) -> Self:
        shifts = (shares * self.residual(placed)).reshape(3, len(self.carriers), -1)
        return dataclasses.replace(self, targets=self.targets + shifts)

    def jacobian(self, mechanism: Mechanism, placed: Placed, screws: Floats) -> Floats:
        return velocities(
            mechanism, self.carriers, locate(placed, self.carriers, self.points), screws
        )

    def loads(self, placed: Placed, pulls: Floats) -> Loads:
        points = locate(placed, self.carriers, self.points)
        forces = pulls.reshape(points.shape)
        return Loads(self.carriers[:, None], points, forces, np.zeros(points.shape))


@dataclass(eq=False)
class Orientations(Term):
    """The residual is the rotation vector from the target to the bone.

    Its Jacobian is taken to be the angular velocity. That gives the exact gradient, and a step
    along the shortest arc; `curvature` makes up the difference in the Hessian.
    """

    inverses: Floats
    """(3, 3, goals, B): the inverse of the rotation that each carrier should have."""

    BATCHED: ClassVar = ("inverses",)

    def residual(self, placed: Placed) -> Floats:
        errors = np.einsum("ij...,jk...->ik...", self._rotations(placed), self.inverses)
        return components.to_rotvec(errors).reshape(len(self.goals), -1)

    def eased(self, placed: Placed, shares: Floats) -> Self:
        rotvecs = (shares * self.residual(placed)).reshape(3, len(self.carriers), -1)
        undo = quaternion.to_matrix(quaternion.from_rotvec(rotvecs.T)).T
        return dataclasses.replace(
            self, inverses=np.einsum("ij...,jk...->ik...", self.inverses, undo)
        )

    def jacobian(self, mechanism: Mechanism, placed: Placed, screws: Floats) -> Floats:
        spins = screws[:, :3, None] * mechanism.moves[self.carriers]
        return spins.reshape(len(screws), len(self.goals), -1)

    def loads(self, placed: Placed, pulls: Floats) -> Loads:
        torques = pulls.reshape(3, len(self.carriers), -1)
        nothing = np.zeros(torques.shape)
        return Loads(self.carriers[:, None], nothing, nothing, torques)

    def curvature(
        self, mechanism: Mechanism, placed: Placed, screws: Floats, pulls: Floats
    ) -> Floats:
        rotvecs = self.residual(placed).reshape(3, len(self.carriers), -1)
        angles = np.maximum(components.length(rotvecs), 1e-100)
        weights = components.length(pulls.reshape(rotvecs.shape)) / angles
        losses = weights * (0.5 * angles / np.tan(0.5 * angles) - 1.0)
        spins = self.jacobian(mechanism, placed, screws).reshape(
            len(screws), 3, len(self.carriers), -1
        )
        axes = (rotvecs / angles).transpose(2, 0, 1)[..., None]
        across = spins - axes * (axes * spins).sum(axis=1, keepdims=True)
        flat = len(screws), len(self.goals), -1
        return (across * losses.T[:, None, :, None]).reshape(flat).swapaxes(1, 2) @ across.reshape(
            flat
        )

    def _rotations(self, placed: Placed) -> Floats:
        rotations = placed.world[:, :3].take(self.carriers, 2)
        if self.carriers.min() >= 0:
            return rotations
        return np.where(self.carriers[:, None] < 0, _UNITS, rotations)


@dataclass(eq=False)
class Custom(Term):
    goal: CustomGoal
    points: Floats
    """(3, points, B), in the carriers' spaces."""
    parameters: Floats
    offsets: Floats
    """(rows, B): the error that counts as none."""

    BATCHED: ClassVar = ("points", "parameters", "offsets")

    def arguments(self, placed: Placed) -> tuple[Floats, Floats]:
        points = locate(placed, self.carriers, self.points).T
        return points, np.broadcast_to(self.parameters.T, (len(points), len(self.parameters)))

    def residual(self, placed: Placed) -> Floats:
        return self.goal.error(*self.arguments(placed)).T - self.offsets

    def eased(self, placed: Placed, shares: Floats) -> Self:
        return dataclasses.replace(self, offsets=self.offsets + shares * self.residual(placed))

    def jacobian(self, mechanism: Mechanism, placed: Placed, screws: Floats) -> Floats:
        points, parameters = self.arguments(placed)
        slopes = (
            self._slopes(points, parameters)
            .swapaxes(2, 3)
            .reshape(len(points), len(self.goals), -1)
        )
        return slopes @ velocities(mechanism, self.carriers, points.T, screws)

    def loads(self, placed: Placed, pulls: Floats) -> Loads:
        points, parameters = self.arguments(placed)
        forces = np.einsum("mb,bmpi->ipb", pulls, self._slopes(points, parameters))
        return Loads(self.carriers[:, None], points.T, forces, np.zeros(forces.shape))

    def curvature(
        self, mechanism: Mechanism, placed: Placed, screws: Floats, pulls: Floats
    ) -> Floats | float:
        if self.goal.is_linear or np.abs(pulls).max() < 1e-12:
            return 0.0
        points, parameters = self.arguments(placed)
        rows = len(self.goals)

        def forces(at: Floats, both: Floats) -> Floats:
            slopes = self._slopes(at, both[:, rows:])
            return np.einsum("bm,bmpi->bip", both[:, :rows], slopes).reshape(len(at), -1)

        bends = differentiate(forces, points, np.concatenate([pulls.T, parameters], axis=1), 1e-5)
        bends = bends.swapaxes(2, 3).reshape(*bends.shape[:2], -1)
        speeds = velocities(mechanism, self.carriers, points.T, screws)
        return speeds.swapaxes(1, 2) @ (0.5 * (bends + bends.swapaxes(1, 2))) @ speeds

    def _slopes(self, points: Floats, parameters: Floats) -> Floats:
        slopes = np.asarray(self.goal.jacobian(points, parameters))
        shape = len(points), len(self.goals), *points.shape[1:]
        if slopes.shape != shape:
            name = type(self.goal).__name__
            raise ValueError(f"{name}.jacobian must return shape {shape}, not {slopes.shape}")
        return slopes


def velocities(mechanism: Mechanism, carriers: Ints, points: Floats, screws: Floats) -> Floats:
    """(B, 3 * points, steps): the Jacobian of world points (3, points, B), all the X first."""
    count, batch = points.shape[1:]
    wrenches = np.empty((3, 6, count, batch))
    wrenches[:, :3] = (_SKEW @ points.reshape(3, -1)).reshape(3, 3, count, batch).swapaxes(0, 1)
    wrenches[:, 3:] = _UNITS
    rows = wrenches.transpose(3, 0, 2, 1).reshape(batch, -1, 6)
    speeds = (np.ascontiguousarray(rows) @ screws).reshape(batch, 3, count, -1)
    speeds *= mechanism.moves[carriers]
    return speeds.reshape(batch, 3 * count, -1)
