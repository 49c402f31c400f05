"""One group of goals over the frames of a clip.

Every frame is first solved from its own start pose, all in one batch. That keeps each as near the
animation as it can be, cannot drift, and leaves a cycle a cycle. Then neighbours are compared: a
*break* is where a frame differs from what its neighbour's correction would have led to. From each
break the correction is carried on, a block of frames at a time, and eased back into the first
solution as soon as that can be done smoothly.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..steps import Steps, span
from .objective import Objective
from .plan import Group
from .search import Search, Settings

_FRAMES_AT_ONCE = 2048
_RESTART_STRIDE = 16
_MOST_ROUNDS = 4
_RUNS_AT_ONCE = 32
_SHORTEST_BLOCK, _LONGEST_BLOCK = 16, 64

_SUDDEN = math.radians(1.0)
"""A smaller change from one frame to the next is never a break."""
_DRIFT = math.radians(0.5)
"""How fast, each frame, a carried correction returns to the first solution."""
_ROUGH = math.radians(0.05)
_FASTEST_PACE = math.radians(15.0)
_CLOSED = math.radians(0.01)
_LOST = 0.01
"""A pose whose error is greater than another's by this share of the chain has lost its goal."""
_NEAR_ENOUGH = 5.0
"""An error of this many times what the optimiser aims for is still within the tolerance."""


@dataclasses.dataclass(eq=False)
class _Run:
    """A correction that is being carried on from a break, and is not yet written to the clip."""

    place: int
    reached: int
    state: Floats
    """At the place that it has reached."""
    block: int = _LONGEST_BLOCK // 2
    """How many frames to try next."""
    blocks: list[tuple[Ints, Floats, Floats]] = dataclasses.field(default_factory=list)
    ended: bool = False
    joined: bool = False
    """Whether it ended because the next frame is the same as it was."""

    def extend(self, frames: Ints, states: Floats, errors: Floats) -> None:
        if len(frames):
            self.blocks.append((frames, states, errors))
            self.reached, self.state = self.reached + len(frames), states[-1]
            self.block = min(max(2 * len(frames), _SHORTEST_BLOCK), _LONGEST_BLOCK)


def _unhindered(runs: Iterable[_Run]) -> Iterator[_Run]:
    """The runs that have not ended, and that no earlier one has passed or is about to."""
    horizon = 0
    for run in runs:
        if run.place >= horizon:
            horizon = run.reached if run.ended else run.reached + run.block + 1
            if not run.ended:
                yield run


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
        self._pace = _SUDDEN
        """How far the limb usually moves in a frame."""

    def solve(self) -> Steps[None]:
        count = len(self.start)
        for first in range(0, count, _FRAMES_AT_ONCE):
            frames = np.arange(first, min(first + _FRAMES_AT_ONCE, count))
            self.states[frames], self.errors[frames] = self._solve(frames, self.start[frames])
            yield 0.5 * frames[-1] / count
        self.untouched = (self.states == self.start).all(axis=1) & (self.errors == 0.0)
        if count == 1:
            self._restart()
        elif not self.untouched.all() and not self._follows_blender():
            moves = _size(self._difference(self.states[1:], self.states[:-1]))
            self._pace = float(np.clip(np.median(moves), _SUDDEN, _FASTEST_PACE))
            is_cycle = count > 2 and self._ends_meet()
            yield from span(self._repair(), 0.5, 0.9)
            if is_cycle and not self._ends_meet():
                yield from span(self._close(), 0.9, 1.0)
            self._smooth()
        yield 1.0

    def _repair(self) -> Steps[None]:
        """Restart and mend, again while frames miss and the restarts find something for them."""
        found = self._restart()
        for done in range(_MOST_ROUNDS):
            first, middle, last = ((done + part) / _MOST_ROUNDS for part in (0.0, 0.7, 1.0))
            if not (yield from span(self._mend(1), first, middle)) or self.errors.any():
                yield from span(self._mend(-1), middle, last)
            if not found or done == _MOST_ROUNDS - 1 or not self._restart():
                return

    def _follows_blender(self) -> bool:
        """Whether a pole angle is in force throughout. That stands for an IK constraint, whose
        every frame depends on that frame's own start pose alone."""
        on, terms = self.objective.weights > 0.0, self.objective.terms
        return any(
            limb.alone
            and limb.faces_axis
            and (on[terms[limb.pole or 0].goals] >= on[limb.position]).all()
            for limb in self.group.limbs.swung
        )

    def _ends_meet(self) -> bool:
        return bool(_size(self._difference(self.states[-1:], self.states[:1]))[0] < _CLOSED)

    def _close(self) -> Steps[None]:
        """Make a cycle of the clip again, by mending backwards from its first frame's pose."""
        before = self.states.copy(), self.errors.copy()
        gap = _size(self._difference(self.states[-1:], self.states[:1]))[0]
        self.states[-1:], self.errors[-1:] = self._solve(
            np.array([len(self.start) - 1]), self.states[:1]
        )
        order = np.arange(len(self.start))[::-1]
        (run,) = yield from self._carry_on(order, [0], _DRIFT + 3.0 * gap / len(order))
        if not run.joined or not self._ends_meet():
            self.states, self.errors = before

    def _solve(self, frames: Ints, seeds: Floats, restarts: int = 0) -> tuple[Floats, Floats]:
        """The states, and the size of the error that is left; zero where there is none."""
        settings = dataclasses.replace(self.settings, restarts=restarts)
        search = Search(self.group, self.objective.take(frames), seeds, settings).run()
        self.iterations[frames] += search.iterations
        errors = np.zeros(len(frames))
        errors[search.unsolved] = np.sqrt(2.0 * search.values[search.unsolved])
        return search.states, errors

    def _restart(self) -> bool:
        """Try other starts on some of the frames that miss, and return whether any was better."""
        missed = np.flatnonzero(self.errors)
        if not self.settings.restarts or not len(missed):
            return False
        runs = np.split(missed, np.flatnonzero(np.diff(missed) > 1) + 1)
        frames = np.concatenate(
            [run[min(len(run), _RESTART_STRIDE) // 2 :: _RESTART_STRIDE] for run in runs]
        )
        states, errors = self._solve(frames, self.states[frames], self.settings.restarts)
        better = errors < 0.7 * self.errors[frames]
        self.states[frames[better]], self.errors[frames[better]] = states[better], errors[better]
        return bool(better.any())

    def _difference(self, states: Floats, origins: Floats) -> Floats:
        return self.coordinates.difference(states, origins, self.objective.size)

    def _shift(self, states: Floats, differences: Floats) -> Floats:
        return self.coordinates.shift(states, differences, self.objective.size)

    def _carry(self, states: Floats, sources: Ints, frames: Ints) -> Floats:
        """The start poses of `frames`, with the corrections that `states` are at `sources`."""
        return self._shift(self.start[frames], self._difference(states, self.start[sources]))

    def _breaks(self, frames: Ints, states: Floats, asked: Bools | bool = True) -> Bools:
        """For each of consecutive frames but the first: whether it breaks with the one before."""
        broken = np.zeros(len(frames) - 1, bool)
        if not len(broken):
            return broken
        carried = self._carry(states[:-1], frames[:-1], frames[1:])
        changes, moves = (
            self._difference(states[1:], carried),
            self._difference(states[1:], states[:-1]),
        )
        # A still pose over a start that jumps is no break.
        sudden = (_size(changes) > _SUDDEN) & (_size(moves) > 2.0 * self._pace)
        if len(suspects := np.flatnonzero(sudden & asked)):
            broken[suspects] = self._astray(frames, states, suspects, suspects + 1)
        if self.objective.capsules and len(suspects := np.flatnonzero(broken)):
            # Nothing calls for the move when a contact lets go, but backwards in time it pushes.
            broken[suspects] = self._astray(frames, states, suspects + 1, suspects)
        return broken

    def _needless_misses(self, frames: Ints) -> Bools:
        """For each frame but the first: whether it misses, but not if led by the one before."""
        missed = self.errors[frames] > 0.0
        needless = missed[1:] & ~missed[:-1]
        if needless.any():
            sources, led = frames[:-1][needless], frames[1:][needless]
            _, errors = self._solve(led, self._carry(self.states[sources], sources, led))
            needless[needless.copy()] = errors == 0.0
        return needless

    def _astray(self, frames: Ints, states: Floats, sources: Ints, places: Ints) -> Bools:
        """Whether the states at `places` are far from where those at `sources` would lead."""
        carried = self._carry(states[sources], frames[sources], frames[places])
        followed, _ = self._solve(frames[places], carried)
        needed = _size(self._difference(followed, carried))
        far = _size(self._difference(states[places], followed)) > _SUDDEN + 0.5 * needed
        moved, would_move = (
            _size(self._difference(s, states[sources])) for s in (states[places], followed)
        )
        return far & (moved > _SUDDEN + 1.5 * would_move)

    def _mend(self, direction: int) -> Steps[bool]:
        """Carry corrections across the breaks, forwards or backwards. Return whether all went."""
        order = np.arange(len(self.start))[::direction]
        places = self._breaks(order, self.states[order]) | self._needless_misses(order)
        runs = yield from self._carry_on(order, np.flatnonzero(places).tolist(), _DRIFT)
        return all(run.joined or run.reached == len(order) - 1 for run in runs)

    def _carry_on(self, order: Ints, places: list[int], drift: float) -> Steps[list[_Run]]:
        """Follow on from each of some places in `order`, unless an earlier run passes over it.

        A solve of a few frames is nearly all overhead, so several runs advance together. They are
        written to the clip in order, and those that were are returned.
        """
        runs = deque(_Run(place, place, self.states[order[place]].copy()) for place in places)
        written: list[_Run] = []
        while runs:
            self._follow(order, list(islice(_unhindered(runs), _RUNS_AT_ONCE)), drift)
            yield runs[0].reached / len(order)
            while runs and runs[0].ended:
                written.append(run := runs.popleft())
                for frames, states, errors in run.blocks:
                    self.states[frames], self.errors[frames] = states, errors
                while runs and runs[0].place < run.reached + run.joined:
                    runs.popleft()
                if runs and runs[0].place == run.reached:
                    runs[0] = _Run(run.reached, run.reached, run.state)
        return written

    def _follow(self, order: Ints, runs: list[_Run], drift: float) -> None:
        """Solve a block of frames from each run's correction, and keep those that follow on."""
        blocks = [order[run.reached : run.reached + run.block + 1] for run in runs]
        counts = np.array([len(block) - 1 for block in blocks])
        firsts, owners = np.cumsum(counts) - counts, np.repeat(np.arange(len(runs)), counts)
        ahead = np.concatenate([block[1:] for block in blocks])
        sources, origins = np.array([b[0] for b in blocks]), np.array([r.state for r in runs])
        present, carried = self.states[ahead], self._carry(origins[owners], sources[owners], ahead)
        returns = self._difference(present, carried)
        # A return is least noticed where the limb moves fast anyway.
        elapsed = np.arange(len(ahead)) - firsts[owners] + 1
        allowed = (drift + 0.2 * self._pace) * elapsed
        shares = np.minimum(allowed / np.maximum(_size(returns), 1e-12), 1.0)
        states, errors = self._solve(ahead, self._shift(carried, returns * shares[:, None]))

        lost = (errors > 1.5 * self.errors[ahead] + _LOST) | self.untouched[ahead]
        was_met = self.errors[ahead] == 0.0
        lost |= was_met & (errors > _NEAR_ENOUGH * self.objective.gap_tolerance)
        joins = (_size(self._difference(states, present)) < _DRIFT) & (was_met | (errors > 0.0))
        stops = lost | joins
        stops_before = np.cumsum(stops) - stops
        open_ended = (elapsed > 1) & (stops_before == stops_before[firsts][owners])
        broken = np.append(False, self._breaks(ahead, states, open_ended[1:]))
        for run, first, count in zip(runs, firsts.tolist(), counts.tolist(), strict=True):
            taken = int(np.append((stops | broken)[first : first + count], True).argmax())
            kept = slice(first, last := first + taken)
            run.extend(ahead[kept], states[kept], errors[kept])
            run.joined = taken < count and bool(joins[last] and not broken[last])
            run.ended = run.joined or not taken or run.reached == len(order) - 1

    def _smooth(self) -> None:
        """Take out the jitter that separate solves leave in what the goals do not decide."""
        if len(self.start) < 3:
            return
        loose = ~self.untouched & (self.iterations > 0)
        if self.objective.capsules:
            # Nothing would bring a bone back to a surface that smoothing lifted it from.
            loose &= self.objective.least_gaps(self.states) > 0.1 * _LOST
        for _ in range(2 * loose.any()):
            corrections = self._difference(self.states, self.start)
            moves = self._difference(self.states[1:], self.states[:-1])
            bends = np.diff(corrections, 2, axis=0)
            rough = np.minimum(_size(bends), _size(np.diff(moves, axis=0))) > _ROUGH
            rough &= (_size(bends) < 4.0 * _SUDDEN) & loose[1:-1]
            if not len(frames := np.flatnonzero(rough) + 1):
                return
            seeds = self._shift(self.start[frames], corrections[frames] + bends[frames - 1] / 3.0)
            states, errors = self._solve(frames, seeds)
            kept = errors <= 1.001 * self.errors[frames]
            self.states[frames[kept]] = states[kept]


def _size(differences: Floats) -> Floats:
    return np.abs(differences).max(axis=1)
