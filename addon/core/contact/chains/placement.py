"""Where the links are in one pose, and how each freedom of the joints would move them."""

from functools import cached_property

import numpy as np

from ... import ik
from ...arrays import Floats, Ints
from ...linear import apply, cross, diagonal
from ...rotation import quaternion
from .drive import Moment
from .linkage import Linkage


class Placement:
    """The chains at one moment of the drive, with joint `rotations` that keep their limits."""

    def __init__(
        self, linkage: Linkage, moment: Moment, rotations: Floats, will_step: bool = False
    ) -> None:
        self.linkage, self.moment, self.rotations = linkage, moment, rotations
        self._pose = ik.Pose(rotations)
        frames = self._linear.frames if will_step else ik.forward(moment.skeleton, self._pose)
        matrices = frames.matrices[linkage.joints]
        self.orientations, self.heads = matrices[..., :3, :3], matrices[..., :3, 3]
        self.spans = apply(self.orientations, moment.ends[linkage.joints])
        self._stretch = None if moment.stretches is None else moment.stretches[linkage.roots]
        if self._stretch is not None:
            roots, transposed = self.heads[:, :1], self._stretch.swapaxes(1, 2)
            self.heads = roots + (self.heads - roots) @ transposed
            self.spans = self.spans @ transposed
        self.centers = self.heads + self.spans / 2

    @classmethod
    def departing(cls, linkage: Linkage, moment: Moment, departure: Floats) -> "Placement":
        """The keyed pose turned by `departure`, as far as the limits allow."""
        pose = ik.Pose(quaternion.multiply(moment.keyed, departure))
        rotations = ik.project(moment.skeleton, pose, ik.Pose(moment.keyed)).rotations
        return cls(linkage, moment, rotations, will_step=True)

    @cached_property
    def departure(self) -> Floats:
        """Each joint's turn away from its keyed pose, in its own space (joints, 4)."""
        return quaternion.multiply(quaternion.conjugate(self.moment.keyed), self.rotations)

    def carried_to(self, moment: Moment) -> "Placement":
        """Where the drive alone would put the chains."""
        return self.departing(self.linkage, moment, self.departure)

    def advanced(self, step: Floats) -> "Placement":
        """The chains after a `step` (chains, freedoms) of their joints."""
        linkage = self.linkage
        flat = np.zeros(linkage.freedom_count)
        flat[linkage.freedoms[linkage.is_freedom]] = step[linkage.is_freedom]
        return Placement(linkage, self.moment, self._linear.advance(flat).rotations)

    def points(self, links: Ints, along: Floats) -> Floats:
        """Points (chains, n, 3) from 0 at the head of their links (chains, n) to 1 at the end."""
        chains = np.arange(len(links))[:, None]
        return self.heads[chains, links] + along[..., None] * self.spans[chains, links]

    def turn_since(self, earlier: "Placement") -> Floats:
        """Each link's rotation vector in the world."""
        turns = self.orientations @ earlier.orientations.swapaxes(-1, -2)
        return quaternion.to_rotvec(quaternion.from_matrix(turns))

    @cached_property
    def _linear(self) -> ik.Linearization:
        return ik.linearize(self.moment.skeleton, self._pose)

    @cached_property
    def room(self) -> Floats:
        """How far the limits let each freedom step down, then up (chains, 2 * freedoms)."""
        rooms = (-self._linear.lower, self._linear.upper)
        freedoms, is_freedom = self.linkage.freedoms, self.linkage.is_freedom
        return np.hstack([np.where(is_freedom, room[freedoms], np.inf) for room in rooms])

    @cached_property
    def local_axes(self) -> Floats:
        """The turn of its own joint for a unit step of each freedom (chains, freedoms, 3)."""
        return self._linear.local_axes[self.linkage.freedoms] * self.linkage.is_freedom[..., None]

    @cached_property
    def _screws(self) -> Floats:
        """Angular velocity, and that at the root, before any stretch (chains, 6, freedoms)."""
        axes = self._linear.axes[self.linkage.freedoms]
        pivots = self._linear.pivots[self.linkage.freedoms] - self.heads[:, :1]
        return np.dstack([axes, cross(pivots, axes)]).swapaxes(1, 2)

    def _levers(self, points: Floats) -> Floats:
        levers = points - self.heads[:, :1]
        if self._stretch is None:
            return levers
        return levers @ np.linalg.inv(self._stretch).swapaxes(1, 2)

    def rates(self, links: Ints, points: Floats, directions: Floats) -> Floats:
        """How fast each freedom moves points of links along directions (chains, n, freedoms)."""
        if self._stretch is not None:
            directions = directions @ self._stretch
        wrenches = np.dstack([cross(self._levers(points), directions), directions])
        return (wrenches @ self._screws) * self.linkage.moves[np.arange(len(links))[:, None], links]

    @cached_property
    def jacobian(self) -> Floats:
        """The turn of each link, then the motion of its centre (chains, links, 6, freedoms)."""
        angular, at_root = self._screws[:, None, :3], self._screws[:, None, 3:]
        linear = at_root + cross(angular, self._levers(self.centers)[..., None], axis=2)
        if self._stretch is not None:
            linear = self._stretch[:, None] @ linear
        both = np.concatenate([np.broadcast_to(angular, linear.shape), linear], axis=2)
        return both * self.linkage.moves[:, :, None, :]

    def motion(self, step: Floats) -> Floats:
        """What `step` does to each link, to first order (chains, links, 6)."""
        return (self.jacobian @ step[:, None, :, None])[..., 0]

    def mass_matrix(self, weights: Floats) -> Floats:
        """For inertias and masses (chains, links, 6). It is positive definite."""
        chains, links, _, freedoms = self.jacobian.shape
        rows = self.jacobian.reshape(chains, 6 * links, freedoms)
        matrix = (rows.swapaxes(1, 2) * weights.reshape(chains, 1, -1)) @ rows
        # Padding, and Euler angles at gimbal lock, are freedoms that move no mass.
        diagonal(matrix)[:] += 1e-12 * self.linkage.reach**2
        return matrix
