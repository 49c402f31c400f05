"""Whole clips: pre-roll, cuts, loops, and coming to rest on one frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ... import ik
from ...arrays import Bools, Floats, finite_array
from ...blending.easing import EASINGS
from ...linear import length
from ...rotation import quaternion
from ...rotation.slerp import slerp
from ...steps import Steps, span
from .drive import Drive
from .linkage import batches
from .material import Material
from .stepping import State, Stepper

_STEPS_A_SECOND = 120
_CUT_DISTANCE = 2.0  # chain lengths in one frame
_CUT_CONTRAST = 4.0  # times the travel of the frames around it
_ARRIVAL_STEPS = 12
_RESTING_DAMPING = 0.3
_RESTING_SPEED = 2e-4  # chain lengths a second
_LONGEST_SETTLING = 30.0  # seconds
_LOOP_WARM_UP = 4.0  # seconds
_LOOP_CLOSED = 1e-3  # radians


@dataclass(frozen=True, eq=False)
class Simulated:
    rotations: Floats
    """(frames, joints, 4)"""
    steps: int
    rescued_steps: int
    """Those that one solver failed and another finished."""
    cuts: Bools
    """(frames,) where a root jumped, and its chain went with it."""
    at_rest: bool = False


def simulate(
    drive: Drive,
    material: Material,
    *,
    pre_roll: float = 0.0,
    loop: bool = False,
    influence: Floats | float = 1.0,
    shortest_cut: float = 0.0,
) -> Steps[Simulated]:
    """The chains on every frame of `drive`, after `pre_roll` seconds of holding the first.

    With `loop`, the last frame is taken to repeat the first, and so does the result.
    `influence`, one number or one a frame, leads from the keyed pose at 0 to the simulation at 1.
    A root that suddenly leaps two chain lengths, and at least `shortest_cut`, has been cut to.
    """
    if not 0 <= pre_roll < math.inf:
        raise ValueError(f"pre_roll must be a number of seconds from 0, not {pre_roll}")
    weights = np.broadcast_to(finite_array("influence", influence), len(drive))

    def run(stepper: Stepper) -> Steps[Simulated]:
        cuts = _cuts(stepper, shortest_cut)
        state, _ = yield from span(_hold(stepper, pre_roll), 0.0, 0.05)
        state = _under_way(stepper, state, cuts)
        if loop and len(drive) > 1:
            departures = yield from span(_loop(stepper, state, cuts), 0.05, 0.95)
        else:
            departures, _ = yield from span(_play(stepper, state, cuts), 0.05, 0.95)
        keyed = stepper.drive.keyed
        departures = quaternion.multiply(
            quaternion.conjugate(keyed), _limited(stepper, quaternion.multiply(keyed, departures))
        )
        unmoved = np.broadcast_to(quaternion.IDENTITY, keyed.shape)
        departures = yield from span(_faded(stepper, departures, unmoved, 1 - weights), 0.95, 1.0)
        rotations = quaternion.multiply(keyed, departures)
        return Simulated(rotations, stepper.steps, stepper.rescued_steps, cuts)

    return _in_batches(drive, material, run)


def settle(drive: Drive, material: Material) -> Steps[Simulated]:
    """The chains once they have fallen and come to rest, on a drive of one frame."""
    if len(drive) != 1:
        raise ValueError(f"drive must have one frame, not {len(drive)}")

    def run(stepper: Stepper) -> Steps[Simulated]:
        state, at_rest = yield from _hold(stepper, _LONGEST_SETTLING)
        rotations, no_cuts = _limited(stepper, state.placement.rotations[None]), np.zeros(1, bool)
        return Simulated(rotations, stepper.steps, stepper.rescued_steps, no_cuts, at_rest)

    return _in_batches(drive, material, run)


def _in_batches(
    drive: Drive, material: Material, run: Callable[[Stepper], Steps[Simulated]]
) -> Steps[Simulated]:
    rotations, results, done = drive.keyed.copy(), [], 0.0
    for joints, part in batches(drive):
        if any(joint.turns for joint in part.skeleton.joints):
            share = len(joints) / len(drive.skeleton)
            results.append((yield from span(run(Stepper(part, material)), done, done + share)))
            rotations[:, joints], done = results[-1].rotations, done + share
    return Simulated(
        rotations,
        sum(result.steps for result in results),
        sum(result.rescued_steps for result in results),
        np.any([np.zeros(len(drive), dtype=bool), *(result.cuts for result in results)], axis=0),
        all(result.at_rest for result in results),
    )


def _limited(stepper: Stepper, rotations: Floats) -> Floats:
    """A step knows only the limits that are a box around it. This applies the others."""
    drive = stepper.drive
    return ik.project(drive.skeleton, ik.Pose(rotations), ik.Pose(drive.keyed)).rotations


def _under_way(stepper: Stepper, state: State, cuts: Bools) -> State:
    """Chains that start on a moving root move with it, unless its next move is a cut."""
    ahead = round(state.row) + 1
    return state if ahead == len(cuts) or cuts[ahead] else stepper.moving_with_drive(state)


def _hold(stepper: Stepper, seconds: float) -> Steps[tuple[State, bool]]:
    """Let the chains sink into place on the first frame, and say whether they came to rest."""
    state = stepper.at_rest(0, quaternion.IDENTITY)
    linkage, count, calm = stepper.linkage, round(seconds * _STEPS_A_SECOND), 0
    for step in range(count):
        before, energy = state.placement, stepper.kinetic_energy(state)
        state = stepper.advance(state, 0, 1 / _STEPS_A_SECOND, _RESTING_DAMPING)
        # A chain is fastest as it swings through its resting place, so it is stopped there.
        gaining = stepper.kinetic_energy(state) >= energy
        state = replace(state, velocities=state.velocities * gaining[:, None, None])
        moves = state.placement.heads + state.placement.spans - before.heads - before.spans
        speed = (length(moves) * linkage.is_link / linkage.reach).max() * _STEPS_A_SECOND
        calm = calm + 1 if speed < _RESTING_SPEED else 0
        if calm > _STEPS_A_SECOND / 10:
            return state, True
        yield step / count
    return state, False


def _play(stepper: Stepper, state: State, cuts: Bools) -> Steps[tuple[Floats, State]]:
    """Each frame's departure from the keyed pose, and the state on the last."""
    drive = stepper.drive
    count = math.ceil(_STEPS_A_SECOND / drive.frame_rate - 0.01) or 1
    dt = 1 / (count * drive.frame_rate)
    departures = np.empty_like(drive.keyed)
    departures[0] = state.placement.departure
    for row in range(1, len(drive)):
        if cuts[row]:
            state = _under_way(stepper, _jump(stepper, state, row), cuts)
        else:
            for step in range(1, count + 1):
                state = stepper.advance(state, row - 1 + step / count, dt, stepper.material.damping)
        departures[row] = state.placement.departure
        yield row / len(drive)
    return departures, state


def _travel(stepper: Stepper) -> Floats:
    """How far each root moves from frame to frame, in chain lengths (frames - 1, chains)."""
    roots = stepper.drive.offsets[:, stepper.linkage.roots]
    return length(np.diff(roots, axis=0)) / stepper.linkage.reach[:, 0]


def _cuts(stepper: Stepper, shortest: float) -> Bools:
    """The frames that a root reaches by a leap that is no part of its motion."""
    travel = _travel(stepper)
    around = np.pad(travel, ((2, 2), (0, 0)))
    # The second largest of four neighbours, so that a leap there and back is two cuts.
    usual = np.sort([around[:-4], around[1:-3], around[3:-1], around[4:]], axis=0)[-2]
    far = np.maximum(_CUT_DISTANCE, shortest / stepper.linkage.reach[:, 0])
    leaps = travel > np.maximum(far, _CUT_CONTRAST * usual)
    return np.append(False, leaps.any(axis=1))


def _jump(stepper: Stepper, state: State, row: int) -> State:
    """Go with the root. The end of its way is swept, to arrive on the near side of a wall."""
    swept = _CUT_DISTANCE / _travel(stepper)[row - 1].max()
    approach = np.linspace(row - swept, row, _ARRIVAL_STEPS + 1)
    state = stepper.at_rest(approach[0], state.placement.departure)
    for time in approach[1:]:
        state = stepper.dragged(state, time)
    return state


def _loop(stepper: Stepper, state: State, cuts: Bools) -> Steps[Floats]:
    """Play the cycle until it repeats, then fade the last round into the one before it."""
    drive = stepper.drive
    rounds = 1 + math.ceil(_LOOP_WARM_UP * drive.frame_rate / (len(drive) - 1))
    played: list[Floats] = []
    for index in range(rounds):
        share = index / rounds, (index + 1) / rounds
        departures, state = yield from span(_play(stepper, state, cuts), *share)
        played = [*played[-1:], departures]
        if index and quaternion.angle_between(*played).max() < _LOOP_CLOSED:
            break
        state = _rewound(stepper, state)

    # The earlier round ends just as the later begins, so the seam is smooth in speed too.
    earlier, later = played
    weights = EASINGS["SMOOTH"](np.linspace(0.0, 1.0, len(drive)))
    departures = yield from span(_faded(stepper, later, earlier, weights), 1.0, 1.0)
    departures[-1] = departures[0]
    return departures


def _faded(stepper: Stepper, start: Floats, end: Floats, weights: Floats) -> Steps[Floats]:
    """Blend two tracks of departures, without cutting through a collider that both avoid."""
    departures = slerp(start, end, weights[:, None])
    blended = np.flatnonzero((weights > 0) & (weights < 1)).tolist()
    for row in blended if stepper.drive.colliders else ():
        one, other, blend = (stepper.at_rest(row, track[row]) for track in (start, end, departures))
        allowed = one.depth + weights[row] * (other.depth - one.depth)
        if (blend.depth > allowed).any():
            departures[row] = stepper.pushed_out(blend.placement, blend.touches, allowed)[
                0
            ].departure
        yield row / len(weights)
    return departures


def _rewound(stepper: Stepper, state: State) -> State:
    """The last frame's state on the first. A cycle may have travelled and turned on its way."""
    start = stepper.at_rest(0, state.placement.departure)
    turns = start.placement.orientations[:, 0] @ state.placement.orientations[:, 0].swapaxes(1, 2)
    vectors = state.velocities.reshape(len(turns), -1, 3) @ turns.swapaxes(1, 2)
    return replace(
        start,
        velocities=vectors.reshape(state.velocities.shape),
        accelerations=state.accelerations @ turns.swapaxes(1, 2),
        forces=state.forces,
    )
