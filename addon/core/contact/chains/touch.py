"""Each place where a link could touch a collider, as a plane that it must stay in front of."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...linear import dot
from ..separation import separations
from .drive import Moment
from .placement import Placement

_ESCAPE_SLOPE = 0.5
_NEAR_THE_ROOT = 0.1  # of the first link, where a push has no lever to speak of


class Touches(NamedTuple):
    """Candidate contacts (chains, candidates, ...). Their order is the same in every pose.

    The planes are found before a step and hold through it, so nothing passes through a thin wall.
    """

    links: Ints
    along: Floats
    points: Floats
    normals: Floats
    distances: Floats
    """From the link's skin to the collider; infinite for a candidate that does not count."""
    arcs: Floats
    """Along the chain from its root."""
    root_points: Floats
    root_normals: Floats
    root_distances: Floats
    """The same for the root of the chain, against each candidate's collider."""
    colliders: Ints

    @classmethod
    def find(cls, placement: Placement) -> "Touches":
        linkage, heads = placement.linkage, placement.heads
        if not placement.moment.colliders:
            indices, numbers, vectors = linkage.joints[:, :0], linkage.arcs[:, :0], heads[:, :0]
            return cls(
                *(indices, numbers, vectors, vectors, numbers, numbers),
                *(vectors, vectors, numbers, indices[0]),
            )
        found = separations(
            placement.moment.colliders, heads, heads + placement.spans, linkage.radii
        )
        links = found.capsule
        arcs = linkage.arcs[:, links] + found.along * linkage.lengths[:, links]
        counts = (found.along > 0) | linkage.has_own_head[:, links]
        counts &= (linkage.radii[:, links] >= 0) & (arcs > _NEAR_THE_ROOT * linkage.lengths[:, :1])
        roots = np.searchsorted(found.collider, found.collider)
        root_distances = found.gap[:, roots] + linkage.radii[:, :1] - linkage.radii[:, links]
        return cls(
            np.broadcast_to(links, arcs.shape),
            found.along,
            found.point,
            found.normal,
            np.where(counts, found.gap, np.inf),
            arcs,
            found.point[:, roots],
            found.normal[:, roots],
            root_distances,
            found.collider,
        )

    def moved(self, before: Moment, after: Moment) -> "Touches":
        """The planes, carried along by their colliders."""
        points, root_points = self.points.copy(), self.root_points.copy()
        for index, (old, new) in enumerate(zip(before.colliders, after.colliders, strict=True)):
            if old is new:
                continue
            own = self.colliders == index
            drift = old.drift(np.stack([points[:, own], root_points[:, own]]), new)
            points[:, own] += drift[0]
            root_points[:, own] += drift[1]
        return self._replace(points=points, root_points=root_points)

    def gaps(self, placement: Placement) -> Floats:
        """The room in front of each plane."""
        root = self.root_distances + dot(
            self.root_normals, placement.heads[:, :1] - self.root_points
        )
        # A chain whose root is buried, as a tail is in a body, need only slope out from there.
        excused = np.maximum(-root - _ESCAPE_SLOPE * self.arcs, 0.0)
        moved = placement.points(self.links, self.along) - self.points
        return self.distances + dot(self.normals, moved) + excused
