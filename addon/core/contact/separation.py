"""Capsules on bones against colliders: every place where they could touch."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints, finite_array
from .colliders import Collider, Rows

_ROUNDING = 1e-12


class Separations(NamedTuple):
    """Candidate contacts. Their number and order do not depend on the pose.

    Moving `point` by `d` changes `gap` by `normal . d`, to first order.
    """

    gap: Floats
    """(..., contacts) between the surfaces: negative inside, infinite where a contact would
    only repeat another."""
    normal: Floats
    """(..., contacts, 3), out of the collider."""
    point: Floats
    """(..., contacts, 3) on the capsule's axis. Its skin is at `point - radius * normal`."""
    along: Floats
    """(..., contacts) the same place, from 0 at the capsule's start to 1 at its end."""
    capsule: Ints
    """(contacts,) which capsule."""
    collider: Ints
    """(contacts,) which collider."""


def separations(
    colliders: Sequence[Collider], starts: Floats, ends: Floats, radii: Floats
) -> Separations:
    """Capsules from `starts` to `ends` (..., capsules, 3) against one or more colliders.

    Both ends of a capsule are candidates, so that it can lie flat, and so is the nearest place
    between them on any collider but ground.
    """
    count = starts.shape[-2]
    tips = np.concatenate([starts, ends], axis=-2)
    tip_places = np.repeat([0.0, 1.0], count)
    distances, normals, places, owners = [], [], [], []
    for index, collider in enumerate(colliders):
        to_tips, tip_normals = collider.to_points(tips)
        distances.append(to_tips)
        normals.append(tip_normals)
        places.append(np.broadcast_to(tip_places, to_tips.shape))
        owners += [index, index]
        if (nearest := collider.to_segments(starts, ends)) is None:
            continue
        distance, normal, along = nearest
        to_nearer_tip = np.minimum(to_tips[..., :count], to_tips[..., count:])
        slack = _ROUNDING * (np.abs(distance) + np.abs(ends - starts).sum(axis=-1))
        distances.append(np.where(distance < to_nearer_tip - slack, distance, np.inf))
        normals.append(normal)
        places.append(along)
        owners.append(index)
    capsule = np.tile(np.arange(count), len(owners))
    along = np.concatenate(places, axis=-1)
    return Separations(
        np.concatenate(distances, axis=-1) - radii[..., capsule],
        np.concatenate(normals, axis=-2),
        starts[..., capsule, :] + along[..., None] * (ends - starts)[..., capsule, :],
        along,
        capsule,
        np.repeat(owners, count),
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Contacts:
    """Capsules that ride on joints, and the colliders that they must stay out of.

    A capsule whose start is its end is a ball, and with no radius a point.
    """

    joints: Ints
    """(capsules,) the joint that carries each."""
    starts: Floats
    """(capsules, 3) in the space of that joint."""
    ends: Floats
    radii: Floats
    """(capsules,) in the colliders' units."""
    colliders: tuple[Collider, ...]

    def __post_init__(self) -> None:
        joints = np.asarray(self.joints, dtype=np.intp)
        radii = np.broadcast_to(finite_array("radii", self.radii), joints.shape)
        if (radii < 0).any():
            raise ValueError("radii must not be negative")
        if not self.colliders:
            raise ValueError("colliders must not be empty")
        for name in ("starts", "ends"):
            values = finite_array(name, getattr(self, name), (len(joints), 3))
            object.__setattr__(self, name, values)
        object.__setattr__(self, "joints", joints)
        object.__setattr__(self, "radii", radii)
        object.__setattr__(self, "colliders", tuple(self.colliders))

    def take(self, rows: Rows) -> Self:
        """The contacts on some of the frames."""
        taken = object.__new__(type(self))
        vars(taken).update(vars(self), colliders=tuple(c.take(rows) for c in self.colliders))
        return taken

    def separations(self, joint_to_world: Floats) -> Separations:
        """The candidates in a pose, given as matrices (..., joints, 3 or 4, 4)."""
        carriers = joint_to_world[..., self.joints, :3, :]
        starts, ends = (
            np.einsum("...cij,cj->...ci", carriers[..., :3], local) + carriers[..., 3]
            for local in (self.starts, self.ends)
        )
        return separations(self.colliders, starts, ends, self.radii)
