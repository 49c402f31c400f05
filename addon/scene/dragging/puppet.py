"""Some joints of a rig, set up once and then solved and written many times a second."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import ik, transforms
from ...core.arrays import Floats
from ...core.contact.separation import Contacts
from ...core.rotation import quaternion
from ...core.steps import finish
from .. import colliders, posing, sampling
from ..chains import Chains, orientations, plan_chains
from ..sampling import Place
from ..solving import PoseSolver
from .body import Body, travel
from .handles import Hold

# A restart could jump to a far pose between two positions of the pointer.
_OPTIONS: dict[str, Any] = {"restarts": 0, "tolerance": 2e-5, "rough": True}
_OBJECT = ""
"""The name of the joint that stands for the armature object. No bone can have it."""


class Puppet:
    """The pins come first: the dragged bone gets as near as they allow."""

    def __init__(
        self,
        body: Body,
        joints: Sequence[ik.Joint],
        pins: Sequence[Hold],
        dragged: Hold | None = None,
        *,
        moves_object: bool = False,
    ) -> None:
        self.holds = [*pins, dragged] if dragged else list(pins)
        self.limited: list[str] = []
        """The joints that the last solve left at a limit."""
        self._obj, self._dragged, self._moves_object = body.obj, dragged, moves_object
        self._obstacles = colliders.current_colliders(self._obj)
        carried = [hold.bone for hold in self.holds]
        self._drawn = {*carried, *(joint.name for joint in joints)}
        if self._obstacles and dragged:
            below = self._obj.data.bones[dragged.bone].children_recursive
            carried += [bone.name for bone in below if bone.use_deform]
        self._plan = plan_chains(body.lineage, joints, carried)
        # A pinned foot stays where it was put, even if that is a little in the floor.
        pinned = {pin.bone for pin in pins if pin.position}
        names = self._plan.skeleton.names if self._obstacles else ()
        self._colliding = [name for name in names if pinned.isdisjoint(body.line(name))]
        self.rebase()

    def rebase(self) -> None:
        """Take the present pose as the one to start from and stay near."""
        motion = sampling.current_motion(self._plan.rig, self._plan.ignored)
        self._chains = chains = self._plan.place(motion)
        self._channels = posing.read_channels(self._obj)
        self._location = self._obj.location.copy()
        self._is_rigid = motion.is_plain and _are_similar(chains.matrices)
        self._skeleton, self._start = chains.skeleton, chains.start
        if self._moves_object:
            self._skeleton, self._start = self._on_object(chains)
        self._last = self._start
        self._was_still = np.ones(len(chains.skeleton), dtype=bool)
        self._contacts = self._contacts_of(self._skeleton)

        rows = [chains.skeleton.index(hold.bone) for hold in self.holds]
        matrices = chains.matrices[0, rows]
        self.positions = transforms.apply(matrices, np.array([hold.point for hold in self.holds]))
        """Where each hold is in that pose, in the world."""
        self.rotations = orientations(matrices)
        into_bone = quaternion.conjugate(chains.rotations[0, rows])
        self._offsets = quaternion.rotate(into_bone, self.positions - chains.heads[0, rows])
        self._unmirror = quaternion.conjugate(quaternion.multiply(into_bone, self.rotations))
        self._kept = self._every_goal(self.positions, self.rotations)

    def restore(self) -> None:
        posing.write_channels(self._obj, self._channels)
        if self._moves_object:
            self._obj.location = self._location
        self._last, self.limited = self._start, []

    def drag_to(self, position: Floats, rotation: Floats, memory: float) -> None:
        """Put the dragged bone there, and keep the pins where they are in the base pose.

        The search starts `memory` of the way from the base pose to the last solution.
        """
        self._solve([*self._kept[:-1], self._goals(-1, position, rotation)], memory)

    def place(self, positions: Floats, rotations: Floats) -> None:
        """Put every hold at its position and rotation."""
        self._solve(self._every_goal(positions, rotations), 0.0)

    def segments(self) -> list[tuple[Floats, Floats]]:
        """Lines from each joint to the next and to the holds, where Blender shows them."""
        skeleton = self._plan.skeleton
        heads = [sampling.world_matrix(Place(self._obj, name))[:3, 3] for name in skeleton.names]
        links = [
            (heads[parent], heads[joint])
            for joint, parent in enumerate(skeleton.parents)
            if parent >= 0 and skeleton.names[joint] in self._drawn
        ]
        tips = [(heads[skeleton.index(h.bone)], h.matrix(self._obj)[:3, 3]) for h in self.holds]
        return links + tips

    def _solve(self, by_hold: list[list[ik.Goal]], memory: float) -> None:
        goals = [goal for own in by_hold for goal in own]
        start = _between(self._start, self._last, memory)
        solution = ik.solve_pose(self._skeleton, goals, start, contacts=self._contacts, **_OPTIONS)
        self._write(solution.pose)
        self._last, names = solution.pose, self._skeleton.names
        if not self._is_rigid:
            solution, names = self._correct(goals), self._plan.skeleton.names
        self.limited = [names[joint] for joint in np.flatnonzero(solution.at_limit[0].any(axis=1))]

    def _every_goal(self, positions: Floats, rotations: Floats) -> list[list[ik.Goal]]:
        return [self._goals(n, positions[n], rotations[n]) for n in range(len(self.holds))]

    def _goals(self, index: int, position: Floats, rotation: Floats) -> list[ik.Goal]:
        hold, offset = self.holds[index], self._offsets[index]
        rank = int(hold is not self._dragged)
        goals: list[ik.Goal] = []
        if hold.position:
            goals.append(ik.Position(hold.bone, position, along=0.0, offset=offset, priority=rank))
        if hold.rotation:
            target = quaternion.multiply(rotation, self._unmirror[index])
            goals.append(ik.Orientation(hold.bone, target, priority=rank))
        return goals

    def _write(self, pose: ik.Pose) -> None:
        if self._moves_object:
            obj = self._obj
            parent_space = obj.matrix_world @ obj.matrix_basis.inverted()
            shift = np.linalg.solve(np.array(parent_space)[:3, :3], pose.translations[0, 0])
            obj.location = np.array(self._location) + shift
            pose = ik.Pose(pose.rotations[:, 1:], pose.translations[:, 1:])
        changes = self._chains.changes(pose)
        # A joint that need not turn keeps its exact numbers, so that it is not keyed.
        is_still = (pose.rotations == self._chains.start.rotations).all(axis=(0, 2))
        if (is_still & ~self._was_still).any() or not self._is_rigid:
            posing.write_channels(self._obj, self._channels)
        self._was_still = is_still
        for joint in np.flatnonzero(is_still):
            changes.rotations.pop(self._plan.skeleton.names[joint], None)
        posing.write_pose(self._obj, changes, near=self._channels)

    def _correct(self, goals: list[ik.Goal]) -> ik.Solution:
        """Solve again on what Blender shows, since constraints or scale bend the links."""
        plan = self._plan
        motion = sampling.current_motion(plan.rig, plan.ignored)
        solver = PoseSolver(motion, plan.ignored, self._obstacles)
        contacts = self._contacts_of(self._chains.skeleton)
        solved = finish(solver.solve(plan.skeleton, goals, contacts=contacts, **_OPTIONS))
        posing.write_pose(self._obj, solver.changes, near=self._channels)
        return solved.solution

    def _contacts_of(self, placed: ik.Skeleton) -> Contacts | None:
        lengths = placed.lengths[0]
        return colliders.contacts(
            self._obj, self._obstacles, placed.names, lengths, self._colliding
        )

    def _on_object(self, chains: Chains) -> tuple[ik.Skeleton, ik.Pose]:
        """The skeleton and its pose under one more joint, which slides along the world's axes."""
        placed = chains.skeleton
        locks = travel(map(float, self._obj.lock_location))
        root = ik.Joint(_OBJECT, length=0.0, axes="", movable=True, move_stiffness=locks)
        hung = [
            dataclasses.replace(joint, parent=joint.parent or _OBJECT) for joint in placed.joints
        ]
        centre = chains.motion.to_world[0, :3, 3]
        offsets = placed.offsets - centre * (np.array(placed.parents) < 0)[:, None]
        skeleton = ik.Skeleton([root, *hung]).with_links(
            np.insert(placed.rotations, 0, quaternion.IDENTITY, axis=1),
            np.insert(offsets, 0, centre, axis=1),
            np.insert(placed.lengths, 0, 0.0, axis=1),
        )
        return skeleton, ik.Pose(np.insert(chains.start.rotations, 0, quaternion.IDENTITY, axis=1))


def _between(first: ik.Pose, last: ik.Pose, share: float) -> ik.Pose:
    if share in {0.0, 1.0} or last is first:
        return last if share else first
    towards = quaternion.nearest(last.rotations, first.rotations) - first.rotations
    return ik.Pose(first.rotations + share * towards, share * last.translations)


def _are_similar(matrices: Floats) -> bool:
    """Whether these matrices scale all directions alike, so that a turn changes no length."""
    stretch = np.linalg.svd(matrices[..., :3, :3], compute_uv=False)
    return bool((stretch[..., 0] < (1 + 1e-4) * stretch[..., 2]).all())
