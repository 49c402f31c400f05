"""Solving core goals on a real rig, and checking the result against what Blender plays.

The core sees rigid links. Where constraints or scale bend them as the pose changes, the links are
read again from the result and the goals solved again, until the two agree.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core import ik
from ..core.arrays import Bools, Floats
from ..core.contact.colliders import Collider
from ..core.contact.separation import Contacts
from ..core.rotation import quaternion
from ..core.steps import Steps, span
from ..errors import PosewrightError
from . import baking, colliders, constraints, posing, sampling, scratch, unskewing
from .chains import Chains
from .motion import Changes, Motion

_MOST_PASSES = 24
_MOST_SETBACKS = 3
_AGREEMENT = 3e-5
"""In radians, and as a share of the skeleton's size."""
_FLOAT32_NOISE = 1e-6


@dataclass(frozen=True, eq=False)
class Solved:
    """One solve. Arrays are (frames, joints)."""

    solution: ik.Solution
    before: Chains
    after: Chains
    """The skeleton on what Blender plays with the changes."""
    drift: Floats
    """How far each played bone is from where the core has it."""
    twist: Floats
    """Likewise in radians."""
    contacts: Contacts | None

    @cached_property
    def touching(self) -> Bools:
        """Which bones rest against a collider."""
        touching = np.zeros(self.drift.shape, dtype=bool)
        if self.contacts is not None:
            chains = self.after
            found = self.contacts.separations(ik.forward(chains.skeleton, chains.start).matrices)
            frames, which = np.nonzero(found.gap < 30 * _AGREEMENT * _size(chains))
            touching[frames, self.contacts.joints[found.capsule[which]]] = True
        return touching


class Solver(ABC):
    """Solves goals on a motion, each solve on top of those before. Nothing is keyed."""

    def __init__(
        self,
        motion: Motion,
        ignored: constraints.Ignored = (),
        obstacles: Sequence[Collider] = (),
        solver: str = "newton",
        graph: Any = None,
    ) -> None:
        if solver not in ik.SOLVERS:
            raise PosewrightError(f"There is no solver '{solver}'. Use {', '.join(ik.SOLVERS)}.")
        self.motion = motion
        """What the rig plays with `changes`."""
        self.changes = Changes()
        self._ignored, self._obstacles, self._solver = ignored, obstacles, solver
        self._graph = graph

    def apply(self, changes: Changes) -> Steps[None]:
        """Add changes that need no solving."""
        self.changes |= changes
        self.motion = yield from self._play(changes)

    def solve(
        self, skeleton: ik.Skeleton, goals: Sequence[ik.Goal], **options: Any
    ) -> Steps[Solved]:
        """Meet world-space `goals`, with a `ChainPlan`'s skeleton. `options` go to the core."""
        before = latest = Chains(skeleton, self.motion)
        contacts = self._contacts(before)
        # Colliders, and goals that span several trees, exist only in the world.
        can_warp = contacts is None and all(hasattr(goal, "joint") for goal in goals)
        warp = unskewing.Warp.of(before) if can_warp else None
        options = {"solver": self._solver, "contacts": contacts} | options
        if warp:
            goals = [warp.goal(goal) for goal in goals]
        best: tuple[float, Solved, Changes] | None = None
        setbacks = 0
        # Going on from the last result converges best, but would apply an influence twice.
        is_partial = any(np.any(np.asarray(goal.influence, dtype=float) % 1) for goal in goals)
        for number in range(_MOST_PASSES):
            first, last = 1 - 0.4**number, 1 - 0.4 ** (number + 1)
            middle = (first + last) / 2
            chains = Chains(skeleton, latest.motion, warp.matrices) if warp else latest
            start = chains.pose_with(before) if is_partial else chains.start
            solving = self._solve(chains.skeleton, goals, start, options)
            solution = yield from span(solving, first, middle)
            changes = chains.changes(solution.pose)
            latest = Chains(skeleton, (yield from span(self._play(changes), middle, last)))
            played = Chains(skeleton, latest.motion, warp.matrices) if warp else latest
            drift, twist, disagreement = _compare(chains.skeleton, solution.pose, played)
            if best is None or disagreement < best[0]:
                solved = Solved(solution, before, latest, drift, twist, contacts)
                best = disagreement, solved, changes
                setbacks = 0
            else:
                setbacks += 1
            if disagreement <= 1 or setbacks == _MOST_SETBACKS:
                break
        assert best is not None
        _, solved, changes = best
        self.changes |= changes
        self.motion = solved.after.motion
        return solved

    def _contacts(self, chains: Chains) -> Contacts | None:
        skeleton = chains.skeleton
        moving = [
            name
            for name in skeleton.names
            if any(skeleton.joints[joint].turns for joint in skeleton.chain(name))
        ]
        obj = self.motion.rig.obj
        lengths = skeleton.lengths.mean(axis=0)
        return colliders.contacts(obj, self._obstacles, skeleton.names, lengths, moving)

    @abstractmethod
    def _solve(
        self, skeleton: ik.Skeleton, goals: Sequence[ik.Goal], start: ik.Pose, options: Any
    ) -> Steps[ik.Solution]: ...

    @abstractmethod
    def _play(self, changes: Changes) -> Steps[Motion]:
        """The motion with `changes` on top of `self.changes`."""


class ClipSolver(Solver):
    """For a range of frames. It leaves the scene alone: bake `changes` to keep them."""

    def _solve(
        self, skeleton: ik.Skeleton, goals: Sequence[ik.Goal], start: ik.Pose, options: Any
    ) -> Steps[ik.Solution]:
        return ik.solve_clip_steps(skeleton, goals, start, **options)

    def _play(self, changes: Changes) -> Steps[Motion]:
        rig, frames = self.motion.rig, self.motion.frames
        if self.motion.is_plain:
            return self.motion.changed(changes)
        with scratch.stand_in(rig.obj, own_action=True) as copy:
            baking.bake_on_stand_in(copy, frames, self.changes | changes)
            return (yield from sampling.sample_motion(rig, frames, self._ignored, copy))


class PoseSolver(Solver):
    """For the current pose. It leaves the pose as it was: `posing.write_pose` keeps `changes`."""

    def _solve(
        self, skeleton: ik.Skeleton, goals: Sequence[ik.Goal], start: ik.Pose, options: Any
    ) -> Steps[ik.Solution]:
        yield 0.0
        return ik.solve_pose(skeleton, goals, start, **options)

    def _play(self, changes: Changes) -> Steps[Motion]:
        yield 0.0
        rig = self.motion.rig
        if self.motion.is_plain:
            return self.motion.changed(changes)
        pose = posing.read_channels(rig.obj)
        try:
            posing.write_pose(rig.obj, self.changes | changes)
            return sampling.current_motion(rig, self._ignored, self._graph)
        finally:
            posing.write_channels(rig.obj, pose)


def _compare(skeleton: ik.Skeleton, pose: ik.Pose, played: Chains) -> tuple[Floats, Floats, float]:
    """Each bone's drift and twist, and the worst of them as a multiple of what is negligible."""
    expected = ik.forward(skeleton, pose)
    drift = np.maximum(
        np.linalg.norm(expected.heads - played.heads, axis=-1),
        np.linalg.norm(expected.tails - played.tails, axis=-1),
    )
    twist = quaternion.angle_between(expected.rotations, played.rotations)
    negligible = _AGREEMENT * _size(played) + _FLOAT32_NOISE * np.abs(played.heads).max()
    return drift, twist, float(max(drift.max() / negligible, twist.max() / (10 * _AGREEMENT)))


def _size(chains: Chains) -> float:
    return float(np.ptp(np.concatenate([chains.heads[0], chains.tails[0]]), axis=0).max())
