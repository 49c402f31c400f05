"""One-sided conditions on a mechanism, which are met while they are not negative."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints
from ..contact.colliders import Collider
from ..contact.separation import separations
from ..rotation import euler, quaternion
from . import components, swings
from .coordinates import Coordinates
from .factors import middles
from .mechanism import Loads, Mechanism, Placed, locate
from .swings import Swings

_MOST_CONTACTS = 32
_FAR = 1e3


class Touches(NamedTuple):
    """The nearest contacts, (B, contacts) and (B, contacts, 3)."""

    gaps: Floats
    points: Floats
    normals: Floats
    carriers: Ints

    def jacobian(self, mechanism: Mechanism, screws: Floats) -> Floats:
        wrenches = np.concatenate([linear.cross(self.points, self.normals), self.normals], axis=2)
        return (wrenches @ screws) * mechanism.moves[self.carriers]

    def loads(self, pulls: Floats) -> Loads:
        forces = (self.normals * pulls[..., None]).T
        return Loads(self.carriers.T, self.points.T, forces, np.zeros(forces.shape))


@dataclass(eq=False)
class Capsules:
    """Capsules on the bones of a mechanism, and what they must stay out of."""

    carriers: Ints
    """For all the starts, then all the ends."""
    ends: Floats
    """(3, 2 * capsules, B or 1), in the carriers' spaces."""
    radii: Floats
    colliders: tuple[Collider, ...]

    def take(self, rows: Ints) -> Self:
        colliders = tuple(collider.take(rows) for collider in self.colliders)
        return dataclasses.replace(self, ends=components.take(self.ends, rows), colliders=colliders)

    def touches(self, mechanism: Mechanism, placed: Placed, size: float) -> Touches:
        ends, count = locate(placed, self.carriers, self.ends).T, len(self.radii)
        found = separations(self.colliders, ends[:, :count], ends[:, count:], self.radii)
        gaps, points, normals = np.minimum(found.gap, _FAR * size), found.point, found.normal
        if 0 not in mechanism.coordinates.slides:
            # Nothing can free a contact at the first pivot, so it must not outrank the goals.
            from_pivot = linear.length(points - placed.world[:, 3, 0].T[:, None])
            gaps = np.where(from_pivot < 1e-6 * size, _FAR * size, gaps)
        carriers = self.carriers[found.capsule]
        if gaps.shape[1] <= _MOST_CONTACTS:
            return Touches(gaps, points, normals, carriers[None])
        nearest = np.argpartition(gaps, _MOST_CONTACTS, axis=1)[:, :_MOST_CONTACTS]
        chosen = np.arange(len(gaps))[:, None], nearest
        return Touches(gaps[chosen], points[chosen], normals[chosen], carriers[nearest])


class SecondLimits:
    """Limits on swing and twist, for joints whose coordinates are bounded Euler angles."""

    def __init__(self, coordinates: Coordinates) -> None:
        self.coordinates = coordinates
        limited = [(joint, f.also) for joint, f in enumerate(coordinates.factorings) if f.also]
        self.joints = np.array([joint for joint, _ in limited], dtype=np.intp)
        self._swings = Swings([swing for _, (swing, _) in limited], np.ones((2, len(limited))))
        self._twists = np.array([twist for _, (_, twist) in limited]).reshape(-1, 2).T[..., None]
        tilts = [coordinates.factorings[joint].axes for joint in self.joints]
        axes = np.array([quaternion.IDENTITY if tilt is None else tilt for tilt in tilts])
        self._axes = components.transform(axes.reshape(-1, 4).T[..., None])
        owners = coordinates.owners[coordinates.free_turns]
        self._owned = (self.joints[:, None] == owners).astype(np.float64)
        self._letters = coordinates.turn_axes[:, : len(owners), 0]

    def gaps(self, columns: Floats) -> Floats:
        """(7, joints, B): roughly the angle left to each limit."""
        swing, twist = self._split(columns)
        lower, upper = self._twists
        middle = middles(lower, upper)
        twist = middle + euler.wrap(twist - middle)
        to_ends = np.minimum([twist - lower, upper - twist], _FAR)
        return np.concatenate([self._swings.gaps(swing), to_ends])

    def touching(self, columns: Floats, tolerance: float) -> Bools:
        """(B, joints, 3)"""
        about_x, about_z = self._swings.touching(self._split(columns)[0], tolerance)
        return np.stack([about_x, self.gaps(columns)[5:].min(axis=0) < tolerance, about_z]).T

    def jacobian(self, columns: Floats) -> Floats:
        """(B, 7 * joints, steps). Joints do not affect one another, so six samples give it all."""
        turns, batch = self._letters.shape[1], columns.shape[1]
        shifted = np.repeat(columns[:, None], 6, axis=1)
        shifted[:turns] += 1e-6 * np.concatenate([self._letters, -self._letters]).T[..., None]
        samples = self.gaps(shifted.reshape(len(columns), -1)).reshape(7, -1, 2, 3, batch)
        slopes = (samples[:, :, 0] - samples[:, :, 1]) / 2e-6
        by_turn = np.einsum("gjlb,lt->bgjt", slopes, self._letters * self.coordinates.turn_scales.T)
        jacobian = np.zeros((batch, 7 * len(self.joints), self.coordinates.count))
        jacobian[:, :, :turns] = (by_turn * self._owned).reshape(batch, -1, turns)
        return jacobian

    def _split(self, columns: Floats) -> tuple[Floats, Floats]:
        rotations = self.coordinates.decode(columns.T)[0][:, self.joints]
        rotations[1:] = components.unrotate(self._axes, rotations[1:])
        return swings.split(rotations)
