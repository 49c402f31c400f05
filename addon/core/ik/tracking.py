"""One group of goals over the frames of a clip.

Every frame is first solved from its own start pose, all in one batch. That keeps each as near the
animation as it can be, cannot drift, and leaves a cycle a cycle. Then neighbours are compared: a
*break* is where a frame differs from what its neighbour's correction would have led to. From each
break the correction is carried on, a block of frames at a time, and eased back into the first
solution as soon as that can be done smoothly.
"""

import dataclasses
import math

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..steps import Steps, span
from .objective import Objective
from .plan import Group
from .search import Search, Settings

_FRAMES_AT_ONCE = 2048
_RESTART_STRIDE = 16
_SHORTEST_BLOCK, _LONGEST_BLOCK = 4, 64

_SUDDEN = math.radians(1.0)
"""A smaller change from one frame to the next is never a break."""
_DRIFT = math.radians(0.5)
"""How fast, each frame, a carried correction returns to the first solution."""
_ROUGH = math.radians(0.05)
_LOST = 0.01
"""A pose whose error is greater than another's by this share of the chain has lost its goal."""


class Track:
    def __init__(
        self, group: Group, objective: Objective, start: Floats, settings: Settings
    ) -> None:
        self.group, self.objective, self.start, self.settings = group, objective, start, settings
        self.coordinates = group.mechanism.coordinates
        self.states = start.copy()
        self.iterations = np.zeros(len(start), np.intp)
        self.errors = np.zeros(len(start))
        self.untouched = np.ones(len(start), bool)
        self._any_left = False

    def solve(self) -> Steps[None]:
        count = len(self.start)
        for first in range(0, count, _FRAMES_AT_ONCE):
            frames = np.arange(first, min(first + _FRAMES_AT_ONCE, count))
            self.states[frames], self.errors[frames] = self._solve(frames, self.start[frames])
            yield 0.5 * frames[-1] / count
        self.untouched = (self.states == self.start).all(axis=1) & (self.errors == 0.0)
        if self.untouched.all():
            return
        self._restart()
        yield from span(self._mend(1), 0.5, 0.8)
        yield from span(self._mend(-1), 0.8, 0.95)
        self._smooth()

    def _solve(self, frames: Ints, seeds: Floats, restarts: int = 0) -> tuple[Floats, Floats]:
        """The states, and the size of the error that is left; zero where there is none."""
        settings = dataclasses.replace(self.settings, restarts=restarts)
        search = Search(self.group, self.objective.take(frames), seeds, settings).run()
        self.iterations[frames] += search.iterations
        errors = np.zeros(len(frames))
        errors[search.unsolved] = np.sqrt(2.0 * search.values[search.unsolved])
        return search.states, errors

    def _restart(self) -> None:
        """Try other starts on some of the frames that miss. Mending spreads what they find."""
        missed = np.flatnonzero(self.errors)
        if not self.settings.restarts or not len(missed):
            return
        runs = np.split(missed, np.flatnonzero(np.diff(missed) > 1) + 1)
        frames = np.concatenate(
            [run[min(len(run), _RESTART_STRIDE) // 2 :: _RESTART_STRIDE] for run in runs]
        )
        states, errors = self._solve(frames, self.states[frames], self.settings.restarts)
        better = errors < 0.7 * self.errors[frames]
        self.states[frames[better]], self.errors[frames[better]] = states[better], errors[better]

    def _difference(self, states: Floats, origins: Floats) -> Floats:
        return self.coordinates.difference(states, origins, self.objective.size)

    def _shift(self, states: Floats, differences: Floats) -> Floats:
        return self.coordinates.shift(states, differences, self.objective.size)

    def _carry(self, states: Floats, sources: Ints, frames: Ints) -> Floats:
        """The start poses of `frames`, with the corrections that `states` are at `sources`."""
        return self._shift(self.start[frames], self._difference(states, self.start[sources]))

    def _breaks(self, frames: Ints, states: Floats) -> Bools:
        """For each of consecutive frames but the first: whether it breaks with the one before."""
        broken = np.zeros(len(frames) - 1, bool)
        if not len(broken):
            return broken
        carried = self._carry(states[:-1], frames[:-1], frames[1:])
        changes, moves = (
            self._difference(states[1:], carried),
            self._difference(states[1:], states[:-1]),
        )
        # Steady motion, however fast, is no flip; nor is a still pose over a start that jumps.
        sudden = np.minimum(_jolts(changes), _jolts(moves)) > _SUDDEN
        sudden &= np.minimum(_size(changes), _size(moves)) > _SUDDEN
        if len(suspects := np.flatnonzero(sudden)):
            followed, _ = self._solve(frames[1:][suspects], carried[suspects])
            needed = _size(self._difference(followed, carried[suspects]))
            excess = _size(self._difference(states[1:][suspects], followed))
            broken[suspects] = excess > _SUDDEN + 0.5 * needed
        return broken

    def _mend(self, direction: int) -> Steps[None]:
        """Carry corrections across the breaks, forwards or backwards in time."""
        order = np.arange(len(self.start))[::direction]
        if direction < 0 and not self._any_left:
            return
        breaks = np.flatnonzero(self._breaks(order, self.states[order]))
        self._any_left, reached = False, 0
        for place in breaks.tolist():
            if place < reached:
                continue
            reached, block, joined = place, _LONGEST_BLOCK // 2, False
            while not joined and reached < len(order) - 1:
                taken, joined = self._follow(order[reached : reached + block + 2], block)
                reached += taken
                block = min(max(2 * taken, _SHORTEST_BLOCK), _LONGEST_BLOCK)
                yield reached / len(order)

    def _follow(self, frames: Ints, block: int) -> tuple[int, bool]:
        """Solve up to `block` frames from the correction of `frames[0]`, and keep those that
        follow on smoothly. Return how many, and whether that ends the mending."""
        source, ahead = frames[:1], frames[1 : block + 1]
        present, repeated = self.states[ahead], np.repeat(source, len(ahead))
        carried = self._carry(self.states[repeated], repeated, ahead)
        returns = self._difference(present, carried)
        allowed = _DRIFT * np.arange(len(ahead))
        shares = np.minimum(allowed / np.maximum(_size(returns), 1e-12), 1.0)
        states, errors = self._solve(ahead, self._shift(carried, returns * shares[:, None]))

        lost = (errors > 1.5 * self.errors[ahead] + _LOST) | self.untouched[ahead]
        lost |= (self.errors[ahead] == 0.0) & (errors > 0.1 * _LOST)
        if lost[0]:
            self._any_left = True
            return 0, True
        broken = self._breaks(
            frames[: len(ahead) + 1], np.concatenate([self.states[source], states])
        )
        broken[0] = False
        apart = _size(self._difference(states, present))
        stops, joins = np.flatnonzero(broken | lost), np.flatnonzero(apart < _DRIFT)
        taken = int(stops[0]) if len(stops) else len(ahead)
        joined = len(joins) > 0 and joins[0] < taken
        taken = int(joins[0]) if joined else taken
        self.states[ahead[:taken]], self.errors[ahead[:taken]] = states[:taken], errors[:taken]
        return taken, bool(joined)

    def _smooth(self) -> None:
        """Take out the jitter that separate solves leave in what the goals do not decide."""
        for _ in range(2):
            if len(self.start) < 3:
                return
            corrections = self._difference(self.states, self.start)
            moves = self._difference(self.states[1:], self.states[:-1])
            bends = np.diff(corrections, 2, axis=0)
            rough = np.minimum(_size(bends), _size(np.diff(moves, axis=0)))
            chosen = (rough > _ROUGH) & (_size(bends) < 4.0 * _SUDDEN) & ~self.untouched[1:-1]
            chosen &= self.iterations[1:-1] > 0
            if not len(frames := np.flatnonzero(chosen) + 1):
                return
            seeds = self._shift(self.start[frames], corrections[frames] + bends[frames - 1] / 3.0)
            states, errors = self._solve(frames, seeds)
            kept = errors <= 1.001 * self.errors[frames]
            self.states[frames[kept]] = states[kept]


def _size(differences: Floats) -> Floats:
    return np.abs(differences).max(axis=1)


def _jolts(steps: Floats) -> Floats:
    """How much each step differs from the one before or after it, whichever is more."""
    if len(steps) < 2:
        return _size(steps)
    changes = np.pad(_size(np.diff(steps, axis=0)), 1)
    return np.maximum(changes[:-1], changes[1:])
