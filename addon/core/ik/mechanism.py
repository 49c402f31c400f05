"""The joints that one solve may move, as a tree of factors, with its derivatives."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..rotation import quaternion
from . import components, kinematics
from .coordinates import Coordinates
from .kinematics import Tree
from .skeleton import Pose, Skeleton

WORLD = -1
"""In place of a factor, for what nothing moves."""

_IDENTITY = np.eye(3, 4)[:, :, None, None]


class Mounts:
    """Every joint relative to the nearest one that can move, the fixed ones being posed.

    Transforms are (3, 4, joints, B or 1).
    """

    def __init__(self, skeleton: Skeleton, pose: Pose, batch: tuple[int, ...]) -> None:
        free, movable, tree = skeleton.remember("mounts", lambda: _plan_mounts(skeleton))
        self.links = kinematics.links(skeleton, batch)
        """For a joint that can move: from its unturned frame to its carrier's space."""
        if not free.all() or pose.translations[..., ~movable, :].any():
            fixed_part = Pose(
                np.where(free[:, None], quaternion.IDENTITY, pose.rotations),
                np.where(movable[:, None], 0.0, pose.translations),
            )
            motions = kinematics.motions(fixed_part, batch)
            self.links = tree.accumulate(components.compose(self.links, motions))
        self._free = free
        self._lengths = components.batch_last(skeleton.lengths, batch, 1)

    def bones(self, joints: Ints) -> Floats:
        """From the space of these bones to that of their carriers."""
        free = self._free[joints]
        if free.all():
            return _IDENTITY.repeat(len(joints), axis=2)
        return np.where(free[:, None], _IDENTITY, self.links.take(joints, 2))

    def points(self, joints: Ints, along: Floats, offsets: Floats) -> Floats:
        """Points of these bones (3, points, B or 1), in their carriers' spaces."""
        local = offsets + _IDENTITY[:, 1] * (self._lengths[joints] * along[:, None])
        return local if self._free[joints].all() else components.place(self.bones(joints), local)


def _plan_mounts(skeleton: Skeleton) -> tuple[Bools, Bools, Tree]:
    movable = np.array([joint.movable for joint in skeleton.joints], dtype=bool)
    free = movable | [joint.turns for joint in skeleton.joints]
    return free, movable, Tree([-1 if free[parent] else parent for parent in skeleton.parents])


def movers(skeleton: Skeleton, joint: int) -> tuple[int, ...]:
    """The joints that can move this bone, from the top down. The last is its *carrier*."""
    joints = skeleton.joints
    return skeleton.remember(
        ("movers", joint),
        lambda: tuple(j for j in skeleton.chain(joint) if joints[j].turns or joints[j].movable),
    )


class Placed(NamedTuple):
    """A mechanism in some states."""

    columns: Floats
    """The states (size, B)."""
    world: Floats
    """Each factor's turned frame (3, 4, factors, B)."""


class Loads(NamedTuple):
    """Forces at points and torques (3, loads, B), on the factors `carriers` (loads, B or 1)."""

    carriers: Ints
    points: Floats
    forces: Floats
    torques: Floats


class Mechanism:
    """Holds nothing that depends on the links or the pose, so it is built once."""

    def __init__(self, skeleton: Skeleton, joints: Sequence[int]) -> None:
        self.joints = np.array(joints, dtype=np.intp)
        self.coordinates = coordinates = Coordinates([skeleton.joints[j] for j in joints])
        self.movable = self.joints[coordinates.owners[coordinates.slides]]
        last = {
            joint: factor
            for joint, factor in zip(joints, coordinates.last_factors.tolist(), strict=True)
            if joint in movers(skeleton, joint)
        }
        carriers: list[int] = []
        for joint, parent in enumerate(skeleton.parents):
            carriers.append(last.get(joint, WORLD if parent < 0 else carriers[parent]))
        self.carriers = np.array(carriers, dtype=np.intp)
        """For each joint of the skeleton, the last factor that moves it."""

        count = len(coordinates.factors)
        self.first_factors = np.searchsorted(coordinates.owners, np.arange(len(joints)))
        self.parents = np.arange(count) - 1
        above = np.array(skeleton.parents)[self.joints]
        self.parents[self.first_factors] = np.where(above < 0, WORLD, self.carriers[above])
        self.tree = Tree(self.parents.tolist())
        self.ancestry = np.eye(count + 1, count)
        """(factors and the world, factors): 1 where the second is the first or above it."""
        for factor, parent in enumerate(self.parents.tolist()):
            self.ancestry[factor] += self.ancestry[parent]
        self.moves = self.ancestry[:, coordinates.step_factors]
        """(factors and the world, steps): 1 where that number of a step moves the factor."""

    @classmethod
    def of(cls, skeleton: Skeleton, joints: tuple[int, ...]) -> "Mechanism":
        return skeleton.remember(("mechanism", joints), lambda: cls(skeleton, joints))

    def links(self, mounts: Mounts) -> Floats:
        """From each factor's unturned frame to the turned one above it (3, 4, factors, B or 1)."""
        links = np.empty((3, 4, len(self.parents), mounts.links.shape[-1]))
        links[:] = _IDENTITY
        links[:, :, self.first_factors] = mounts.links.take(self.joints, 2)
        return links

    def encode(self, pose: Pose, batch: tuple[int, ...]) -> Floats:
        """The states (B or 1, size) that are nearest the pose and within the limits."""
        rotations = components.batch_last(pose.rotations.take(self.joints, -2), batch, 2)
        slides = components.batch_last(pose.translations.take(self.movable, -2), batch, 2)
        return self.coordinates.encode(np.ascontiguousarray(rotations), slides)

    def place(self, links: Floats, states: Floats) -> Placed:
        coordinates, columns = self.coordinates, states.T.copy()
        local = components.compose_turn(links, coordinates.quaternions(columns))
        if len(slides := coordinates.slides):
            local[:, 3, slides] = components.place(
                local.take(slides, 2), coordinates.parts(columns)[3]
            )
        return Placed(columns, self.tree.accumulate(local))

    def screws(self, placed: Placed, directions: Floats | None, size: float) -> Floats:
        """(6, steps, B): each step's angular velocity, and the velocity it gives the origin."""
        coordinates, (columns, world) = self.coordinates, placed
        turns, swung, rolled, slid = coordinates.step_parts
        batch = columns.shape[1]
        screws = np.empty((6, coordinates.count, batch))
        screws[:3, slid] = 0.0
        if len(coordinates.free_turns):
            axes = coordinates.turn_axes[:, turns] * coordinates.turn_scales
            screws[:3, turns] = components.rotate(world.take(coordinates.free_turns, 2), axes)
        if directions is not None:
            axes = coordinates.swings.axes(coordinates.parts(columns)[1], directions)
            frames = world.take(coordinates.swung, 2)[:, :, None]
            screws[:3, swung] = components.rotate(frames, axes).reshape(3, -1, batch)
        if len(coordinates.free_balls):
            axes = screws[:3, rolled].reshape(3, 3, -1, batch)
            frames = world.take(coordinates.free_balls, 2)
            np.multiply(frames[:, :3], coordinates.ball_scales, out=axes)
        components.cross(world[:, 3].take(coordinates.step_factors, 1), screws[:3], out=screws[3:])
        if len(coordinates.slides):
            axes = world[:, :3].take(coordinates.slides, 2) * (size * coordinates.slide_scales)
            screws[3:, slid] = axes.reshape(3, -1, batch)
        return screws

    def curvature(self, screws: Floats, loads: Loads) -> Floats:
        """(B, steps, steps): the second derivative of the work that constant loads do.

        Step i turns everything below it, so for a step j below, it turns the velocity v that j
        gives a point: the second derivative is a_i x v. Two axes of one ball each take half.
        """
        points, forces = loads.points, loads.forces
        outer = (points[:, None] * forces).reshape(9, *points.shape[1:])
        table = np.concatenate([outer, forces, loads.torques]).transpose(2, 0, 1)
        totals = (table @ self.moves[loads.carriers.T]).transpose(1, 2, 0)
        axes, outer = screws[:3], totals[:9].reshape(3, 3, *totals.shape[1:])
        bends = components.rotate(outer, axes) - (totals[0] + totals[4] + totals[8]) * axes
        bends += components.cross(screws[3:], totals[9:12]) + 0.5 * components.cross(
            axes, totals[12:]
        )
        half = (axes.T.copy() @ bends.transpose(2, 0, 1).copy()) * self._order
        return half + half.swapaxes(1, 2)

    @functools.cached_property
    def _order(self) -> Floats:
        """1 where the first step is above the second, and a half where they share a factor."""
        factors = self.coordinates.step_factors
        return self.moves[factors].T - 0.5 * (factors[:, None] == factors)

    def extent(self, links: Floats, carriers: Ints, points: Floats) -> Floats:
        """(points, B or 1): the length of the chain from its first joint to each of some points."""
        spans = components.length(links[:, 3]) * (self.parents != WORLD)[:, None]
        return (
            self.ancestry[carriers] @ spans
            + components.length(points) * (carriers != WORLD)[:, None]
        )


def locate(placed: Placed, carriers: Ints, points: Floats) -> Floats:
    """World positions (3, points, B) of points given in their carriers' spaces."""
    located = components.place(placed.world.take(carriers, 2), points)
    return located if carriers.min() >= 0 else np.where(carriers[:, None] < 0, points, located)
