"""A first guess for each limb, in closed form.

A straight limb has no gradient that would bend it, and nothing tells an optimiser which way a
knee should go. So limbs are bent here: as they are already bent, or as their preferred bend, their
limits or their pole suggest. A limb of two bones is also swung onto its target and swivelled to
its pole, which usually leaves the optimiser nothing to do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from .. import linear
from ..arrays import Bools, Floats, Ints
from ..rotation import quaternion
from . import components
from .factors import UNLIMITED, Ball, Swing, Tilt, Turn
from .joints import Range, Vector
from .mechanism import Mechanism, Placed, locate
from .objective import Objective
from .pole import swivel
from .skeleton import Skeleton
from .terms import Custom, Orientations, Positions

T = TypeVar("T")

_NEARLY_STRAIGHT = math.sin(math.radians(10.0))
_STRAIGHT = 1e-3
_NUDGE = 0.3
_X, _, _Z = np.eye(3)


@dataclass(frozen=True)
class Limb:
    """The joints that move one position goal and no other, as places in the mechanism."""

    joints: tuple[int, ...]
    position: int
    """Its place in the term of positions."""
    alone: bool
    """Whether nothing moves its root."""
    pole: int | None = None
    """The place of its pole among the terms."""
    faces_axis: bool = False
    """Whether an axis of the root faces the pole, and not the knee."""
    wrist: tuple[int, int] | None = None
    """A further joint, which meets an orientation goal; and the place of that goal in its term."""

    @property
    def exact(self) -> bool:
        return self.alone and len(self.joints) == 2


class Limbs:
    def __init__(self, skeleton: Skeleton, mechanism: Mechanism, limbs: Sequence[Limb]) -> None:
        self.mechanism = mechanism
        self.limbs = [limb for limb in limbs if len(limb.joints) > 1]
        joints = [skeleton.joints[joint] for joint in mechanism.joints]
        self.swung = [
            limb
            for limb in self.limbs
            if freedom(mechanism, limb.joints[0]) >= (2 if limb.pole is None else 3)
            and (
                limb.pole is not None
                or (limb.exact and len(set(joints[limb.joints[0]].stiffness)) == 1)
            )
        ]
        self.has_long_poles = any(limb.alone and not limb.exact for limb in self.swung)

        knees = [(n, limb, j) for n, limb in enumerate(self.limbs) for j in limb.joints[1:]]
        self._limb_of = np.array([n for n, _, _ in knees], dtype=np.intp)
        self._first_knees = np.searchsorted(self._limb_of, np.arange(len(self.limbs)))
        self._knees = np.array([joint for _, _, joint in knees], dtype=np.intp)
        self._exact = np.array([limb.exact for _, limb, _ in knees], dtype=bool)[:, None]
        self._alone = np.array([limb.alone for _, limb, _ in knees], dtype=bool)[:, None]
        self._shares = np.array([1.0 / (len(limb.joints) - 1) for _, limb, _ in knees])[:, None]
        bends = [_bend(mechanism, joint, joints[joint].preferred) for _, _, joint in knees]
        self._frames = np.array([bend.factor for bend in bends], dtype=np.intp)
        self._axes = np.array([bend.axis for bend in bends]).reshape(-1, 3).T[..., None]
        self._hinged = np.array([bend.hinged for bend in bends], dtype=bool)[:, None]
        self._hinted = np.array([bend.hinted for bend in bends], dtype=bool)[:, None]
        # With a pole angle the start's own bend decides, however slight, as it does in Blender.
        self._overruling = self._hinted & ~np.array(
            [[limb.faces_axis] for _, limb, _ in knees], bool
        ).reshape(-1, 1)
        roots = [_bend(mechanism, limb.joints[0], None) for _, limb, _ in knees]
        self._root_frames = np.array([root.factor for root in roots], dtype=np.intp)
        self._root_hinges = np.array([r.axis * r.hinged for r in roots]).reshape(-1, 3).T[..., None]
        last = mechanism.coordinates.last_factors
        self._root_factors = last[[limb.joints[0] for _, limb, _ in knees]]
        self._positions = np.array([limb.position for _, limb, _ in knees], dtype=np.intp)

    def guess(self, objective: Objective, states: Floats) -> Floats:
        """States from which the optimiser will find the pose that an animator expects."""
        if not self.limbs:
            return states
        placed = objective.place(states)
        tips, targets = self._tips(objective, placed)
        turns, axes = self._fold(objective, placed, tips, targets)
        if turns is not None and turns.any():
            states = self._turn(placed, self._knees, quaternion.from_rotvec((axes * turns).T))
        return self.swing(objective, states, axes)

    def swing(self, objective: Objective, states: Floats, axes: Floats | None = None) -> Floats:
        """Turn limbs rigidly about their roots, to their targets and poles, and then the wrists."""
        for limb in self.swung:
            placed = objective.place(states)
            knee = self._first_knees[self.limbs.index(limb)]
            root = placed.world[:, 3, self._root_factors[knee]].T
            tip, target = (p[:, limb.position].T - root for p in self._tips(objective, placed))
            line = target if limb.alone else tip
            turn = quaternion.between_vectors(tip, line)
            if limb.pole is not None:
                side = (
                    None if axes is None or not limb.exact else linear.cross(tip, axes[:, knee].T)
                )
                angle = _swivel(objective, placed, limb, turn, side)
                turn = quaternion.multiply(quaternion.from_rotvec(linear.unit(line) * angle), turn)
            states = self._turn(placed, np.array(limb.joints[:1]), turn[:, None])
            if limb.wrist is not None:
                placed, (joint, place) = objective.place(states), limb.wrist
                term = _term(objective, Orientations)
                errors = term.residual(placed).reshape(3, -1, len(states))[:, place]
                errors *= objective.weights[term.goals[place]] > 0.0
                states = self._turn(
                    placed, np.array([joint]), quaternion.from_rotvec(-errors.T)[:, None]
                )
        return states

    def _tips(self, objective: Objective, placed: Placed) -> tuple[Floats, Floats]:
        """The end of each limb and where it should be (3, positions, B)."""
        term = _term(objective, Positions)
        tips = locate(placed, term.carriers, term.points)
        on = objective.weights[term.goals[: len(term.carriers)]] > 0.0
        targets = np.where(on, term.targets, tips)
        for limb in self.limbs:
            if limb.wrist is not None:
                turns, place, n = _term(objective, Orientations), limb.wrist[1], limb.position
                wrist = placed.world[:, 3, term.carriers[n]]
                hand = components.unrotate(turns.inverses[:, :, place], term.points[:, n])
                turned = on[n] & (objective.weights[turns.goals[place]] > 0.0)
                targets[:, n] -= np.where(turned, hand, tips[:, n] - wrist)
                tips[:, n] = wrist
        return tips, targets

    def _fold(
        self, objective: Objective, placed: Placed, tips: Floats, targets: Floats
    ) -> tuple[Floats | None, Floats]:
        """How far to turn each knee (knees, B), if at all, and the axis that it bends about."""
        heads = placed.world[:, 3]
        roots, knees = heads.take(self._root_factors, 1), heads.take(self._frames, 1)
        upper, lower = knees - roots, tips.take(self._positions, 1) - knees
        lengths = components.length(upper), components.length(lower)
        product = np.maximum(lengths[0] * lengths[1], 1e-12 * objective.size**2)
        bend = components.cross(upper, lower) / product
        sine = np.where(components.dot(upper, lower) < 0.0, 1.0, components.length(bend))
        straightness = (
            1.0 - np.maximum.reduceat(sine, self._first_knees)[self._limb_of] / _NEARLY_STRAIGHT
        )
        if not self._exact.any() and straightness.max() <= 0.0:
            return None, bend

        wanted = components.length(targets.take(self._positions, 1) - roots)
        span = components.length(upper + lower)
        # Another goal may yet push this limb's root towards its tip.
        pushed = span - 0.1 * components.length(targets - tips).max(axis=0)
        wanted = np.where(self._hinted & ~self._alone, np.minimum(wanted, pushed), wanted)
        shorter = wanted < span - objective.gap_tolerance * objective.size
        axes = self._bend_axes(objective, placed, upper + lower, bend, sine, shorter)

        # The law of cosines, in the plane across the axis.
        along = components.dot(upper, axes) * components.dot(lower, axes)
        flat_cosine = components.dot(upper, lower) - along
        flat_sine = components.dot(bend, axes) * product
        radius = np.hypot(flat_sine, flat_cosine)
        cosine = (0.5 * (wanted**2 - lengths[0] ** 2 - lengths[1] ** 2) - along) / np.maximum(
            radius, 1e-6 * product
        )
        turns = np.arccos(np.clip(cosine, -1.0, 1.0)) - np.arctan2(flat_sine, flat_cosine)
        nudges = np.minimum(turns, np.where(self._alone, np.inf, _NUDGE)) * self._shares
        nudges *= np.maximum(straightness, 0.0) * shorter
        changed = np.abs(wanted - span) > objective.gap_tolerance * objective.size
        return np.where(self._exact, turns * changed, nudges) * (radius > 1e-3 * product), axes

    def _bend_axes(
        self,
        objective: Objective,
        placed: Placed,
        line: Floats,
        bend: Floats,
        sine: Floats,
        shorter: Bools,
    ) -> Floats:
        """Unit axes (3, knees, B), about which a positive turn bends each knee further."""
        own = components.rotate(placed.world.take(self._frames, 2), self._axes)
        hints = own.copy()
        for number, limb in enumerate(self.limbs):
            if limb.pole is not None:
                points, pole = _pole(objective, limb).arguments(placed)
                side = ((points[:, 2] if limb.faces_axis else pole) - points[:, 0]).T[:, None]
                chosen = (self._limb_of == number) & ~self._hinted[:, 0]
                facing = -components.cross(line[:, chosen], side)
                size = components.length(facing)
                hints[:, chosen] = facing / np.maximum(size, 1e-100) + 1e-6 * own[:, chosen]
        if self._root_hinges.any():
            # A root that is a hinge can follow only a bend in its own plane.
            plane = components.rotate(placed.world.take(self._root_frames, 2), self._root_hinges)
            plane *= np.where(components.dot(plane, hints) < -1e-3, -1.0, 1.0)
            hints = np.where(
                self._root_hinges.any(axis=0) & ~self._hinted & ~self._hinged, plane, hints
            )
        # A hint overrules a slight bend the wrong way; with none, any bend at all decides.
        overruled = np.where(self._overruling & shorter, _NEARLY_STRAIGHT, _STRAIGHT)
        axes = bend + hints * np.maximum(overruled - sine, 1e-12)
        axes = np.where(self._hinged, own * np.copysign(1.0, components.dot(axes, own)), axes)
        return axes / np.maximum(components.length(axes), 1e-100)

    def _turn(self, placed: Placed, joints: Ints, turns: Floats) -> Floats:
        """The states after turning some joints by world rotations (B, joints, 4)."""
        coordinates, states = self.mechanism.coordinates, placed.columns.T
        rotations, slides = coordinates.decode(states)
        local = turns.T.copy()
        local[1:] = components.unrotate(
            placed.world.take(coordinates.last_factors[joints], 2), local[1:]
        )
        rotations[:, joints] = components.multiply(rotations[:, joints], local)
        return coordinates.hold(coordinates.encode(rotations, slides), states)


def freedom(mechanism: Mechanism, joint: int) -> int:
    """About how many axes a joint turns."""
    coordinates = mechanism.coordinates
    turning = coordinates.step_factors[: coordinates.step_parts[3].start]
    return int((coordinates.owners[turning] == joint).sum())


class _Bend(NamedTuple):
    factor: int
    axis: Floats
    """In that factor's frame."""
    hinged: bool
    """Whether the joint bends about no other axis."""
    hinted: bool
    """Whether it is known to bend this way round, and not the other."""


def _bend(mechanism: Mechanism, joint: int, preferred: Vector | None) -> _Bend:
    """How a joint bends: by its preferred bend, or else about the axis with the widest range."""
    coordinates = mechanism.coordinates
    own = np.flatnonzero(coordinates.owners == joint).tolist()
    last = max(index for index in own if not isinstance(coordinates.factors[index], Tilt))
    options: list[tuple[int, Floats, Range]] = []
    for index in own:
        match coordinates.factors[index]:
            case Turn(axis=axis, limit=limit, free=True):
                options.append((index, axis, limit))
            case Swing(x=x, z=z):
                options += [(last, _X, x), (last, _Z, z)]
            case Ball(free=True):
                options += [(last, _X, UNLIMITED), (last, _Z, UNLIMITED)]
    options = [option for option in options if abs(option[1][1]) < 0.99] or options
    if not options:
        return _Bend(last, np.zeros(3), True, False)
    if any(_is_lopsided(limit) for _, _, limit in options):
        # A one-sided limit says more about a knee than an axis that nobody has limited.
        ranked = [option for option in options if option[2] != UNLIMITED]
    else:
        ranked = options
    factor, axis, (lower, upper) = max(ranked, key=lambda option: option[2][1] - option[2][0])
    if preferred is None or np.abs(preferred).max() < 1e-6:
        lopsided = _is_lopsided((lower, upper))
        way = -1.0 if lopsided and lower + upper < 0.0 else 1.0
        return _Bend(factor, way * axis, len(options) == 1, lopsided)
    wanted = linear.unit(np.asarray(preferred, dtype=np.float64))
    if len(options) > 1:
        return _Bend(own[-1], wanted, False, True)
    tilt = coordinates.factors[own[-1]]
    wanted = quaternion.rotate(tilt.rotation, wanted) if isinstance(tilt, Tilt) else wanted
    return _Bend(factor, axis * math.copysign(1.0, axis @ wanted), True, True)


def _is_lopsided(limit: Range) -> bool:
    lower, upper = limit
    return math.isfinite(lower) and abs(lower + upper) > 0.4 * (upper - lower)


def _swivel(
    objective: Objective, placed: Placed, limb: Limb, swing: Floats, side: Floats | None
) -> Floats:
    """The angle (B, 1) about a limb's line that meets its pole, once the limb is swung."""
    term = _pole(objective, limb)
    points, pole = term.arguments(placed)
    arms = points - points[:, :1]
    if side is not None and not limb.faces_axis:
        # A limb that is stretched straight still has a side that its knee would go to.
        arms[:, 2] += 0.01 * side
    swung = points[:, :1] + quaternion.rotate(swing[:, None], arms)
    on = objective.weights[term.goals].T > 0.0
    return (term.offsets.T - swivel(swung, pole)) * on


def _pole(objective: Objective, limb: Limb) -> Custom:
    term = objective.terms[limb.pole or 0]
    assert isinstance(term, Custom)
    return term


def _term(objective: Objective, kind: type[T]) -> T:
    return next(term for term in objective.terms if isinstance(term, kind))
