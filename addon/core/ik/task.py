"""From a caller's skeleton, goals and pose to objectives, and from their states to a solution."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, finite_array
from ..contact.separation import Contacts
from . import components, kinematics
from .gaps import Capsules
from .goals import CustomGoal, Goal
from .mechanism import Mounts, locate
from .objective import Objective
from .parsing import Parsed, parse
from .plan import Group, plan
from .skeleton import Pose, Skeleton
from .solution import Solution
from .terms import Custom, Orientations, Positions, Term

ANGLE_PER_DISTANCE = 10.0
"""The tolerance in radians, over the one that is a share of a chain's length."""

# The optimiser aims well inside the tolerance, so that single precision does not undo its work.
_MARGIN = 0.1
_UNCHANGED = 2e-7


class Part(NamedTuple):
    """One group of goals, ready to solve."""

    group: Group
    objective: Objective
    start: Floats
    influences: Floats
    """(goals, B or 1)"""
    softness: Floats
    """(position goals, B or 1)"""


class Answer(NamedTuple):
    """What became of a part. The objective has the targets that misses are measured from."""

    objective: Objective
    states: Floats
    iterations: Ints
    history: Floats | None = None


class Task:
    """Checks the arguments of a solve, and flattens their batch axes into one."""

    def __init__(
        self,
        skeleton: Skeleton,
        goals: Sequence[Goal],
        start: Pose | None,
        contacts: Contacts | None,
        tolerance: float,
    ) -> None:
        if not 0.0 < tolerance < math.inf:
            raise ValueError("tolerance must be a positive number")
        if start is not None and not isinstance(start, Pose):
            raise ValueError("start must be a Pose")
        self.skeleton, self.goals, self.tolerance = skeleton, list(goals), tolerance
        self.start = skeleton.rest_pose() if start is None else start
        self._parsed = [parse(skeleton, goal, number) for number, goal in enumerate(self.goals)]
        shapes = {
            f"goals[{number}].{name}": shape
            for number, goal in enumerate(self._parsed)
            for name, shape in (
                ("target", goal.target.shape[:-1]),
                ("influence", goal.influence.shape),
                ("softness", goal.softness.shape),
                *((f"points[{n}]", offset.shape[:-1]) for n, offset in enumerate(goal.offsets)),
            )
            if shape
        }
        frames = _frames_of(contacts)
        self.batch = skeleton.batch_shape(self.start, contacts=(frames,) * (frames > 1), **shapes)
        self.count = math.prod(self.batch)
        self.contacts = contacts and contacts.take(
            np.arange(self.count) % frames if frames > 1 else 0
        )
        capsules = () if contacts is None else tuple(map(skeleton.index, contacts.joints))
        groups = plan(skeleton, tuple(goal.outline for goal in self._parsed), capsules)
        self.parts: list[Part] = []
        if self.count:
            self._mounts = Mounts(skeleton, self.start, self.batch)
            self.parts = [self._part(group) for group in groups]

    def _part(self, group: Group) -> Part:
        mechanism, parsed = group.mechanism, [self._parsed[goal] for goal in group.goals]
        links, start = mechanism.links(self._mounts), mechanism.encode(self.start, self.batch)
        if len(start) < self.count:
            start = np.repeat(start.T, self.count, axis=1).T
        terms: list[Term] = []
        reach = [np.zeros(1)]
        custom = group.positions + group.orientations
        if group.positions:
            carriers, points = self._points(group, parsed[: group.positions])
            targets = self._stack([goal.target for goal in parsed[: group.positions]], 1)
            terms.append(Positions(carriers, np.tile(np.arange(len(carriers)), 3), points, targets))
            reach.append(mechanism.extent(links, carriers, points))
        if group.orientations:
            terms.append(self._orientations(group, parsed[group.positions : custom]))
        for number in range(custom, len(parsed)):
            terms.append(term := self._custom(group, parsed[number], number, links, start))
            if not parsed[number].outline.angular:
                reach.append(mechanism.extent(links, term.carriers, term.points))
        capsules = self._capsules(group)
        if capsules is not None:
            reach += [mechanism.extent(links, capsules.carriers, capsules.ends), capsules.radii]
        size = (
            max(float(lengths.max()) for lengths in reach)
            or float(self.skeleton.lengths.max())
            or 1.0
        )

        influences = self._stack([goal.influence for goal in parsed], 0)
        units, aim = np.where(group.angular, 1.0, size), _MARGIN * self.tolerance
        weights = group.weights / units * (influences > 0.0)
        tolerances = aim * np.where(group.angular, ANGLE_PER_DISTANCE, size)
        objective = Objective(
            mechanism, links, size, terms, weights, tolerances, aim, capsules, group.limits
        )
        softness = self._stack([goal.softness for goal in parsed[: group.positions]], 0)
        return Part(group, objective, start, influences, softness)

    def _stack(self, arrays: list[Floats], trailing: int) -> Floats:
        """One array (..., arrays, B or 1) from several with batch axes first."""
        if all(array.ndim == trailing for array in arrays):
            return np.array(arrays).T[..., None]
        columns = [components.batch_last(array, self.batch, trailing) for array in arrays]
        return np.stack(np.broadcast_arrays(*columns), axis=-2)

    def _points(self, group: Group, goals: list[Parsed]) -> tuple[Ints, Floats]:
        joints = np.array([joint for goal in goals for joint in goal.outline.joints])
        along = np.array([share for goal in goals for share in goal.along])
        offsets = self._stack([offset for goal in goals for offset in goal.offsets], 1)
        return group.mechanism.carriers[joints], self._mounts.points(joints, along, offsets)

    def _orientations(self, group: Group, goals: list[Parsed]) -> Orientations:
        joints = np.array([goal.outline.joints[0] for goal in goals])
        targets = components.transform(self._stack([goal.target for goal in goals], 1))
        inverses = np.einsum(
            "ij...,kj...->ik...", self._mounts.bones(joints)[:, :3], targets[:, :3]
        )
        rows = np.tile(group.positions + np.arange(len(goals)), 3)
        return Orientations(group.mechanism.carriers[joints], rows, inverses)

    def _custom(
        self, group: Group, parsed: Parsed, number: int, links: Floats, start: Floats
    ) -> Custom:
        goal = self.goals[group.goals[number]]
        assert isinstance(goal, CustomGoal)
        carriers, points = self._points(group, [parsed])
        parameters = components.batch_last(parsed.target, self.batch, 1)
        first = locate(group.mechanism.place(links[..., :1], start[:1]), carriers, points[..., :1])
        name = f"{type(goal).__name__}.error"
        error = finite_array(name, goal.error(first.T, parameters.T[:1]))
        if error.ndim != 2 or len(error) != 1:
            raise ValueError(f"{name} must return shape (B, m), not {error.shape}")
        rows = np.full(error.shape[1], number)
        return Custom(carriers, rows, goal, points, parameters, np.zeros((len(rows), 1)))

    def _capsules(self, group: Group) -> Capsules | None:
        if self.contacts is None or not len(chosen := group.capsules):
            return None
        joints = np.tile(self.contacts.joints[chosen], 2)
        offsets = np.concatenate([self.contacts.starts[chosen], self.contacts.ends[chosen]])
        ends = self._mounts.points(joints, np.zeros(len(joints)), offsets.T[..., None])
        carriers = group.mechanism.carriers[joints]
        return Capsules(carriers, ends, self.contacts.radii[chosen], self.contacts.colliders)

    def solution(self, answers: Sequence[Answer], history: bool = False) -> Solution:
        pose = self._pose(answers)
        misses, met = self._misses(answers)
        angular = np.array([goal.outline.angular for goal in self._parsed], dtype=bool)
        iterations = np.zeros(self.count, np.intp)
        for answer in answers:
            np.maximum(iterations, answer.iterations, out=iterations)
        histories = [answer.history for answer in answers if answer.history is not None]
        return Solution(
            pose,
            self._shaped(misses * ~angular),
            self._shaped(misses * angular),
            self._shaped(met),
            self._shaped(self._at_limit(answers)),
            self._shaped(self._depth(pose)),
            self._shaped(iterations),
            self._shaped(_joined(histories, self.count)) if history else None,
        )

    def _shaped(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.reshape(self.batch + array.shape[1:])

    def _pose(self, answers: Sequence[Answer]) -> Pose:
        rotations, translations = (np.empty((self.count, len(self.skeleton), n)) for n in (4, 3))
        self._shaped(rotations)[...] = self.start.rotations
        self._shaped(translations)[...] = self.start.translations
        for part, answer in zip(self.parts, answers, strict=True):
            mechanism = part.group.mechanism
            turned, slides = mechanism.coordinates.decode(answer.states)
            before = components.batch_last(
                self.start.rotations.take(mechanism.joints, -2), self.batch, 2
            )
            turned *= np.copysign(1.0, components.dot(turned, before))
            np.copyto(turned, before, where=components.length(turned - before) < _UNCHANGED)
            rotations[:, mechanism.joints] = turned.T
            translations[:, mechanism.movable] = slides.T
        return Pose(self._shaped(rotations), self._shaped(translations))

    def _misses(self, answers: Sequence[Answer]) -> tuple[Floats, Bools]:
        shape = self.count, len(self.goals)
        misses, met = np.zeros(shape), np.ones(shape, bool)
        for part, answer in zip(self.parts, answers, strict=True):
            if len(goals := part.group.goals):
                errors = answer.objective.errors(answer.states)
                misses[:, goals] = errors.T
                met[:, goals] = (errors <= part.objective.tolerances / _MARGIN).T
        return misses, met

    def _at_limit(self, answers: Sequence[Answer]) -> Bools:
        at_limit = np.zeros((self.count, len(self.skeleton), 3), bool)
        for part, answer in zip(self.parts, answers, strict=True):
            mechanism, limits = part.group.mechanism, part.group.limits
            at_limit[:, mechanism.joints] = mechanism.coordinates.at_limit(answer.states)
            if limits is not None:
                touching = limits.touching(answer.states.T, 2.0 * self.tolerance)
                at_limit[:, mechanism.joints[limits.joints]] |= touching
        return at_limit

    def _depth(self, pose: Pose) -> Floats:
        if self.contacts is None or not self.count:
            return np.zeros(self.count)
        matrices = kinematics.forward(self.skeleton, pose).matrices
        gaps = self.contacts.separations(matrices.reshape(self.count, -1, 4, 4)).gap
        return np.maximum(-gaps.min(axis=1, initial=0.0), 0.0)


def _frames_of(contacts: Contacts | None) -> int:
    """How many frames the colliders have; 1 if they are still."""
    colliders = () if contacts is None else contacts.colliders
    counts = {len(collider.to_points(np.zeros((1, 1, 3)))[0]) for collider in colliders} - {1}
    if len(counts) > 1:
        raise ValueError("contacts has colliders with different numbers of frames")
    return max(counts, default=1)


def _joined(histories: list[Floats], count: int) -> Floats:
    """The size of the whole error, from the values of the groups."""
    total = np.zeros((count, max((history.shape[1] for history in histories), default=1)))
    for history in histories:
        total += np.pad(history, ((0, 0), (0, total.shape[1] - history.shape[1])), mode="edge")
    return np.sqrt(2.0 * total)
