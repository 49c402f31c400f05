"""Time-stepping on velocities and impulses, in joint coordinates (Stewart and Trinkle).

A step first lets the drive carry the chains, bent as they are. It then finds the turn of the
joints that brings each link nearest, by mass, to where its own momentum would take it, against
implicit springs and subject to contacts and limits.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...linear import apply, length
from .constraints import SKIN, Reactions, constrained_step, escape_step
from .drive import Drive
from .linkage import Linkage
from .material import Material
from .placement import Placement
from .springs import Springs
from .touch import Touches

_LARGEST_TURN = 0.3  # radians in a step, beyond which the linear model is not trusted
_MOST_HALVINGS = 4
_ESCAPE_ROUNDS = 12
_EASING_SPEED = 1.5  # chain lengths a second
_SWING_FREQUENCY = 4.0  # radians a second: what damping is measured against in a limp chain


@dataclass(frozen=True, eq=False)
class State:
    row: float
    """The time, in frames of the drive."""
    placement: Placement
    touches: Touches
    velocities: Floats
    """Each link's angular velocity, then that of its centre, in the world (chains, links, 6)."""
    accelerations: Floats
    """Of the centres (chains, links, 3)."""
    forces: Reactions

    @cached_property
    def depths(self) -> Floats:
        return np.maximum(-self.touches.gaps(self.placement), 0.0)

    @property
    def depth(self) -> Floats:
        """The greatest of each chain's `depths` (chains, 1)."""
        return self.depths.max(axis=1, keepdims=True, initial=0.0)


class Stepper:
    """Moves one batch of chains through time, and counts its steps."""

    def __init__(self, drive: Drive, material: Material) -> None:
        self.drive, self.material, self.linkage = drive, material, Linkage(drive)
        self.steps = 0
        self.rescued_steps = 0
        """Those that one solver failed and another finished."""
        linkage = self.linkage
        self._weights = np.repeat(np.dstack([linkage.inertias, linkage.masses]), 3, axis=2)
        self._springs = Springs(linkage, material.frequency)

    def at_rest(self, row: float, departure: Floats) -> State:
        placement = Placement.departing(self.linkage, self.drive.at(row), departure)
        touches = Touches.find(placement)
        still = np.zeros_like(self._weights)
        return State(
            row, placement, touches, still, still[..., 3:], Reactions.none(placement, touches)
        )

    def kinetic_energy(self, state: State) -> Floats:
        return (self._weights * state.velocities**2).sum(axis=(1, 2)) / 2

    def moving_with_drive(self, state: State) -> State:
        """`state` with the velocity that the drive is about to have."""
        ahead = state.row + 0.01
        motion = _motion(state.placement, state.placement.carried_to(self.drive.at(ahead)))
        return replace(state, velocities=motion * self.drive.frame_rate / (ahead - state.row))

    def advance(
        self, state: State, row: float, dt: float, damping: float, halvings: int = _MOST_HALVINGS
    ) -> State:
        """The state `dt` seconds later, when the drive is at `row`."""
        before, reach = state.placement, self.linkage.reach
        moment = before.moment if row == state.row else self.drive.at(row)
        carried = before.carried_to(moment)
        drift = _motion(before, carried)
        inverse_mass, free_step = self._free_step(state, carried, drift, dt, damping)
        planes, depths = state.touches.moved(before.moment, moment), state.depths
        step, reactions, rescued = constrained_step(
            carried,
            planes,
            depths,
            inverse_mass,
            free_step,
            state.forces.scaled(dt**2),
            self.material,
        )

        turn = _largest_turn(carried, step)
        if halvings and max(turn.max(), length(drift[..., :3]).max()) > _LARGEST_TURN:
            for end in ((state.row + row) / 2, row):
                state = self.advance(state, end, dt / 2, damping, halvings - 1)
            return state
        self.steps += 1
        self.rescued_steps += rescued

        step = step * _LARGEST_TURN / np.maximum(turn, _LARGEST_TURN)
        # Fitting these to the joints of the next pose accounts for the Coriolis forces.
        velocities = (drift + carried.motion(step)) / dt
        accelerations = (velocities - state.velocities)[..., 3:] / dt
        allowed = state.depth - _EASING_SPEED * reach * dt
        after, touches = self.pushed_out(carried.advanced(step), planes, np.maximum(allowed, 0.0))
        return State(row, after, touches, velocities, accelerations, reactions.scaled(dt**-2))

    def dragged(self, state: State, row: float) -> State:
        """The chains carried to `row` as if they had no mass, yielding only to colliders."""
        moment = self.drive.at(row)
        planes = state.touches.moved(state.placement.moment, moment)
        carried = state.placement.carried_to(moment)
        placement, touches = self.pushed_out(carried, planes, state.depth)
        return replace(state, row=row, placement=placement, touches=touches)

    def pushed_out(
        self, placement: Placement, planes: Touches, allowed: Floats | float
    ) -> tuple[Placement, Touches]:
        """Turn the joints until nothing is deeper than `allowed`, and find the contacts there.

        The old `planes` come first, since they know which side of a wall each link was on.
        """
        placement = self._in_front_of(planes, placement, allowed)
        for _ in range(3):
            touches = Touches.find(placement)
            placement, checked = self._in_front_of(touches, placement, allowed), placement
            if placement is checked:
                return placement, touches
        return placement, Touches.find(placement)

    def _in_front_of(
        self, planes: Touches, placement: Placement, allowed: Floats | float
    ) -> Placement:
        skin, last_depth = SKIN * self.linkage.reach, np.full_like(self.linkage.reach, math.inf)
        for _ in range(_ESCAPE_ROUNDS):
            gaps = planes.gaps(placement) + allowed
            depth = -gaps.min(axis=1, keepdims=True, initial=0.0)
            # Limits, or colliders on both sides, can leave no way out.
            working = (depth > 2 * skin) & (depth < last_depth)
            if not working.any():
                break
            step = escape_step(placement, planes, gaps, placement.mass_matrix(self._weights))
            step *= (
                working * _LARGEST_TURN / np.maximum(_largest_turn(placement, step), _LARGEST_TURN)
            )
            placement, last_depth = placement.advanced(step), depth * (1 - 1e-4)
        return placement

    def _free_step(
        self, state: State, carried: Placement, drift: Floats, dt: float, damping: float
    ) -> tuple[Floats, Floats]:
        """The inverse of the mass matrix with the implicit terms, and the step with no contact."""
        wanted = dt * state.velocities - drift
        wanted[..., 3:] += dt**2 * np.asarray(self.material.gravity)
        weights = self._weights * (1 + 2 * damping * _SWING_FREQUENCY * dt)
        momenta = self._weights * wanted

        # Tension straightens a chain like a spring, which would explode if it were explicit.
        taut = dt**2 * self._tensions(state)[..., None]
        weights[..., :3] += taut
        momenta[..., :3] -= taut * drift[..., :3]

        stiffness, pull = self._springs.terms(carried, dt, damping)
        push = np.einsum("clkf,clk->cf", carried.jacobian, momenta) - pull
        inverse_mass = np.linalg.inv(carried.mass_matrix(weights) + stiffness)
        return inverse_mass, apply(inverse_mass, push)

    def _tensions(self, state: State) -> Floats:
        """The torque for each radian with which the load on a link resists its turning."""
        linkage = self.linkage
        loads = linkage.masses[..., None] * (self.material.gravity - state.accelerations)
        return length(linkage.ancestors.swapaxes(1, 2) @ loads - loads / 2) * linkage.lengths


def _motion(before: Placement, after: Placement) -> Floats:
    """Each link's turn, then the move of its centre (chains, links, 6)."""
    return np.dstack([after.turn_since(before), after.centers - before.centers])


def _largest_turn(placement: Placement, step: Floats) -> Floats:
    """Of any link in the world, for each chain (chains, 1)."""
    return length(placement.motion(step)[..., :3]).max(axis=1, keepdims=True)
