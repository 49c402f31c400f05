"""Some joints as one vector of numbers, in which their limits are bounds on a step.

A *state* (B, size) holds every factor of every joint: angles, swings, balls and slides. A *step*
(B, count) moves those that are free, scaled by their stiffness. Balls step by a rotation vector
about where they are, so they have no singular pose.

Inside, the batch is the last axis. NumPy is several times faster along a long last axis than
along one of three or four components.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..rotation import euler, quaternion
from . import components, swings
from .factors import Ball, Factor, Slide, Swing, Tilt, Turn, beyond, factorise, middles
from .joints import Joint
from .swings import Swings

_TOUCHING = 1e-4


class Coordinates:
    """Factors are numbered joint by joint; states and steps list them kind by kind."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self.factorings = [factorise(joint) for joint in joints]
        self.factors: list[Factor] = []
        owners: list[int] = []
        for index, (joint, factoring) in enumerate(zip(joints, self.factorings, strict=True)):
            self.factors += [Slide()] * joint.movable + list(factoring.factors)
            owners += [index] * (len(self.factors) - len(owners))
        self.owners = np.array(owners, dtype=np.intp)
        """The joint of each factor."""
        self.last_factors = np.searchsorted(self.owners, np.arange(len(joints)), side="right") - 1

        turns = [(i, f) for i, f in enumerate(self.factors) if isinstance(f, Turn)]
        turns.sort(key=lambda entry: not entry[1].free)
        balls = [(i, f) for i, f in enumerate(self.factors) if isinstance(f, Ball)]
        balls.sort(key=lambda entry: not entry[1].free)
        swung = [(i, f) for i, f in enumerate(self.factors) if isinstance(f, Swing)]
        self.turns, self.balls, self.swung = (
            np.array([index for index, _ in kind], dtype=np.intp) for kind in (turns, balls, swung)
        )
        self.slides = np.flatnonzero([isinstance(factor, Slide) for factor in self.factors])
        self.free_turns = self.turns[: sum(turn.free for _, turn in turns)]
        self.free_balls = self.balls[: sum(ball.free for _, ball in balls)]

        ease = np.sqrt(1.0 - np.array([joint.stiffness for joint in joints]))[self.owners].T
        mobility = np.sqrt(1.0 - np.array([joint.move_stiffness for joint in joints]))
        self.turn_axes = np.array([turn.axis for _, turn in turns]).reshape(-1, 3).T[..., None]
        self.lower, self.upper = np.array([t.limit for _, t in turns]).reshape(-1, 2).T[..., None]
        self._middles = middles(self.lower, self.upper)
        scales = (self.turn_axes**2 * ease[:, self.turns, None]).sum(axis=0)
        self.turn_scales = scales[: len(self.free_turns)]
        self.ball_scales = ease[:, self.free_balls, None]
        self.slide_scales = mobility[self.owners[self.slides]].T[..., None]
        self.swings = Swings([swing for _, swing in swung], ease[::2, self.swung])

        self._state_parts = _slices(
            len(turns), 2 * len(swung), 4 * len(balls), 3 * len(self.slides)
        )
        self.size = self._state_parts[-1].stop
        moving = (
            self.free_turns,
            *map(np.tile, (self.swung, self.free_balls, self.slides), (2, 3, 3)),
        )
        self.step_parts = _slices(*map(len, moving))
        self.step_factors: Ints = np.concatenate(moving)
        """The factor that each number of a step moves."""
        self.count = len(self.step_factors)
        self.bounded = bool(swung) or bool(np.isfinite(self.lower[: len(self.free_turns)]).any())
        self._plan_conversions()

    def _plan_conversions(self) -> None:
        slots = {int(factor): slot for slot, factor in enumerate(self.turns)}
        after_balls = (self.balls + 1).tolist()
        self._kept = [(slots[f], n) for n, f in enumerate(after_balls) if self._follows(f)]
        self._constants = np.array(
            [f.rotation if isinstance(f, Tilt) else quaternion.IDENTITY for f in self.factors]
        ).T[..., None]
        self._tilts = np.flatnonzero([isinstance(factor, Tilt) for factor in self.factors])
        self._eulers: dict[str, tuple[Ints, Ints]] = {}
        for order in {factoring.order for factoring in self.factorings if factoring.order}:
            joints = np.flatnonzero([factoring.order == order for factoring in self.factorings])
            places = np.full((len(joints), 3), -1)
            for slot, factor in enumerate(self.turns):
                places[joints == self.owners[factor], self.turn_axes[:, slot].argmax()] = slot
            self._eulers[order] = joints, places
        counts = np.array([len(factoring.factors) for factoring in self.factorings])
        self._outer_factors = [
            (joints, self.last_factors[joints] - depth)
            for depth in range(1, counts.max())
            if len(joints := np.flatnonzero(counts > depth))
        ]

    def _follows(self, factor: int) -> bool:
        return factor < len(self.owners) and self.owners[factor] == self.owners[factor - 1]

    def parts(self, columns: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Views of states (size, B): angles, swings (2, ...), balls (4, ...), slides (3, ...)."""
        angles, swing, balls, slides = self._state_parts
        batch = columns.shape[1]
        return (
            columns[angles],
            columns[swing].reshape(2, -1, batch),
            columns[balls].reshape(4, -1, batch),
            columns[slides].reshape(3, -1, batch),
        )

    def encode(self, rotations: Floats, moved: Floats) -> Floats:
        """The states within the limits for rotations and slides, as `decode` gives them."""
        columns = np.empty((self.size, rotations.shape[-1]))
        angles, swing, balls, slides = self.parts(columns)
        slides[:] = moved
        if len(self._tilts):
            rotations, joints = rotations.copy(), self.owners[self._tilts[::2]]
            axes = components.transform(self._constants[:, self._tilts[::2]])
            rotations[1:, joints] = components.unrotate(axes, rotations[1:, joints])
        balls[:] = rotations.take(self.owners[self.balls], 1)
        turned = rotations.take(self.owners[self.turns], 1)
        angles[:] = 2.0 * np.arctan2((turned[1:] * self.turn_axes).sum(axis=0), turned[0])
        if len(self.swung):
            swing[:] = self.swings.constrain(swings.split(rotations[:, self.owners[self.swung]])[0])
        for slot, ball in self._kept:
            undo = components.turn(self.turn_axes[:, slot], -angles[slot])
            balls[:, ball] = components.multiply(balls[:, ball], undo)
        for order, (joints, slots) in self._eulers.items():
            found = self._euler_angles(rotations[:, joints].T, order, slots)
            angles[slots[slots >= 0]] = found[:, slots >= 0].T
        angles[:] = self._clamp(self._middles + euler.wrap(angles - self._middles))
        return columns.T

    def hold(self, states: Floats, reference: Floats) -> Floats:
        """`states`, with the factors that are not free taken from `reference`."""
        columns = states.T.copy()
        (angles, _, balls, _), (held, _, kept, _) = map(self.parts, (columns, reference.T.copy()))
        angles[len(self.free_turns) :] = held[len(self.free_turns) :]
        balls[:, len(self.free_balls) :] = kept[:, len(self.free_balls) :]
        return columns.T

    def _euler_angles(self, rotations: Floats, order: str, slots: Ints) -> Floats:
        """The smaller of the two sets of angles for each rotation, as Blender reads it.

        But where the middle angle is limited, which tells the two apart, the set nearer the limits.
        """
        lower, upper = (
            np.where(slots >= 0, ends[slots, 0], 0.0) for ends in (self.lower, self.upper)
        )
        angles = euler.from_quaternion(rotations, order)
        twins = euler.twin(angles, order)
        excess = (beyond(angles, lower, upper) - beyond(twins, lower, upper)).sum(axis=-1)
        told_apart = np.isfinite(lower[:, "XYZ".index(order[1])])
        return np.where(((excess > 1e-6) & told_apart)[..., None], twins, angles)

    def decode(self, states: Floats) -> tuple[Floats, Floats]:
        """Each joint's rotation (4, joints, B), and the slides (3, movable joints, B)."""
        columns = np.ascontiguousarray(states.T)
        factors = self.quaternions(columns)
        rotations = factors.take(self.last_factors, 1)
        for joints, outer in self._outer_factors:
            rotations[:, joints] = components.multiply(factors[:, outer], rotations[:, joints])
        return rotations, self.parts(columns)[3]

    def quaternions(self, columns: Floats) -> Floats:
        """The rotation of each factor (4, factors, B)."""
        angles, swing, balls, _ = self.parts(columns)
        if len(self.free_balls) == len(self.factors):
            return balls
        q = self._constants.repeat(columns.shape[1], axis=2)
        q[:, self.turns] = components.turn(self.turn_axes, angles)
        if len(self.swung):
            q[0, self.swung], q[1::2, self.swung] = swings.scalar_part(swing), swing
        if len(self.balls):
            q[:, self.balls] = balls
        return q

    def directions(self, columns: Floats) -> Floats | None:
        """The axes of the swings' steps at these states, if there are swings."""
        return self.swings.directions(self.parts(columns)[1]) if len(self.swung) else None

    def bounds(self, columns: Floats, directions: Floats | None) -> tuple[Floats, Floats]:
        """The least and the greatest step (B, count) that the limits allow."""
        angles, swing, _, _ = self.parts(columns)
        turns, swung = self.step_parts[:2]
        batch = columns.shape[1]
        upper = np.full((self.count, batch), np.inf)
        lower = -upper
        lower[turns] = (self.lower[turns] - angles[turns]) / self.turn_scales
        upper[turns] = (self.upper[turns] - angles[turns]) / self.turn_scales
        if directions is not None:
            below, above = self.swings.bounds(swing, directions)
            lower[swung], upper[swung] = below.reshape(-1, batch), above.reshape(-1, batch)
        return lower.T, upper.T

    def advance(
        self, states: Floats, step: Floats, directions: Floats | None, size: float
    ) -> Floats:
        """Take a step, and stay within the limits. A unit step slides by `size`."""
        columns, batch = states.T.copy(), len(states)
        angles, swing, balls, slides = self.parts(columns)
        step = np.ascontiguousarray(step.T)
        turns, swung, rolled, slid = (step[part] for part in self.step_parts)
        if len(turns):
            angles[: len(turns)] += turns * self.turn_scales
            angles[:] = self._clamp(angles)
        if directions is not None:
            outwards, sideways = swung.reshape(2, -1, batch)
            moved = swing + directions[:, 0] * outwards + directions[:, 1] * sideways
            swing[:] = self.swings.constrain(moved)
        if len(rolled):
            free = balls[:, : len(self.free_balls)]
            free[:] = components.turned(free, rolled.reshape(3, -1, batch) * self.ball_scales)
        if len(slid):
            slides += slid.reshape(3, -1, batch) * (size * self.slide_scales)
        return columns.T

    def difference(self, states: Floats, origins: Floats, size: float) -> Floats:
        """What `shift` must add to `origins` (B, count): radians, and slides over `size`."""
        (angles, swing, balls, slides), (angles0, swing0, balls0, slides0) = (
            self.parts(np.ascontiguousarray(both.T)) for both in (states, origins)
        )
        turns = angles - angles0
        turns = np.where(np.isinf(self.lower), euler.wrap(turns), turns)[: len(self.free_turns)]
        free = slice(len(self.free_balls))
        rolled = components.multiply(components.conjugate(balls0[:, free]), balls[:, free])
        parts = (
            turns,
            2.0 * (swing - swing0),
            quaternion.to_rotvec(rolled.T).T,
            (slides - slides0) / size,
        )
        return np.concatenate([part.reshape(-1, len(states)) for part in parts]).T

    def shift(self, states: Floats, differences: Floats, size: float) -> Floats:
        """Add differences, and stay within the limits."""
        columns, batch = states.T.copy(), len(states)
        angles, swing, balls, slides = self.parts(columns)
        turns, swung, rolled, slid = (differences.T[part] for part in self.step_parts)
        angles[: len(turns)] += turns
        angles[:] = self._clamp(angles)
        swing[:] = self.swings.constrain(swing + 0.5 * swung.reshape(2, -1, batch))
        free = balls[:, : len(self.free_balls)]
        free[:] = components.multiply(
            free, quaternion.from_rotvec(rolled.reshape(3, -1, batch).T).T
        )
        slides += slid.reshape(3, -1, batch) * (size * (self.slide_scales > 0.0))
        return columns.T

    def scatter(self, states: Floats, draws: Floats) -> Floats:
        """States spread over the limits by numbers (B, count) from 0 to 1. Slides stay."""
        columns, batch = states.T.copy(), len(states)
        angles, swing, balls, _ = self.parts(columns)
        turns, swung, rolled, _ = (draws.T[part] for part in self.step_parts)
        free = slice(len(turns))
        spans = np.minimum(self.upper - self.lower, math.tau)[free]
        angles[free] = self._middles[free] + (turns - 0.5) * spans
        lower, upper = self.swings.extent
        swing[:] = self.swings.constrain(lower + swung.reshape(2, -1, batch) * (upper - lower))
        rotvecs = (rolled.reshape(3, -1, batch) - 0.5) * math.pi
        balls[:, : len(self.free_balls)] = quaternion.from_rotvec(rotvecs.T).T
        return columns.T

    def at_limit(self, states: Floats) -> Bools:
        """(B, joints, 3): whether each joint stands at a limit about its X, Y and Z."""
        touching = np.zeros((len(self.factorings), 3, len(states)), dtype=bool)
        if self.bounded:
            angles, swing, _, _ = self.parts(np.ascontiguousarray(states.T))
            touching[self.owners[self.swung], ::2] = self.swings.touching(
                swing, _TOUCHING
            ).swapaxes(0, 1)
            free = slice(len(self.free_turns))
            room = np.minimum(angles - self.lower, self.upper - angles)[free]
            letters = np.abs(self.turn_axes[:, free, 0]).argmax(axis=0)
            touching[self.owners[self.free_turns], letters] = room < _TOUCHING
        return touching.transpose(2, 0, 1)

    def _clamp(self, angles: Floats) -> Floats:
        return np.minimum(np.maximum(angles, self.lower), self.upper)


def _slices(*sizes: int) -> list[slice]:
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
