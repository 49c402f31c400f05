"""Dragging a bone, step by step or in one call."""

from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats, finite_array
from ...core.rotation import quaternion
from ...errors import PosewrightError
from ...scene import posing
from ...scene.dragging import handles, plans
from ...scene.dragging.body import Body, require_posable
from ...scene.dragging.puppet import Puppet
from ...scene.goals import switches
from ...scene.rig import require_armature
from .reports import DragReport

_NEAR = 1e-4
"""A miss below this share of the rig's size is none."""
_NEAR_DEGREES = 0.05
_STRIDE = 0.04
"""The longest step of a drag made in one call, as a share of the rig's size."""
_MOST_STRIDES = 32


def handle_position(rig: bpy.types.Object, bone: str) -> Floats:
    """The point in the world by which a drag takes this bone."""
    require_armature(rig)
    return handles.grip(rig, bone).matrix(rig)[:3, 3]


def drag_bone(
    rig: bpy.types.Object,
    bone: str,
    offset: ArrayLike = (0.0, 0.0, 0.0),
    *,
    turn: ArrayLike = (0.0, 0.0, 0.0),
    chain: int | None = None,
) -> DragReport:
    """Move a bone by `offset` in the world, then `turn` it. See `Drag` for the arguments."""
    offset, turn = _vector("offset", offset), _vector("turn", turn)
    drag = Drag(rig, bone, chain=chain)
    try:
        # In strides, as by hand: one leap could end with a limb turned over.
        for share in _strides(np.linalg.norm(offset) / drag.size):
            drag.move(share * offset)
        if turn.any():
            drag.settle()
        for share in _strides(np.linalg.norm(turn) / 360):
            drag.turn(share * turn)
        return drag.finish()
    except BaseException:
        drag.cancel()
        raise


class Drag:
    """A drag in progress. Each `move` or `turn` poses the rig; end with `finish` or `cancel`.

    `chain` is how many joints follow a move. By default that is the bone's limb, or the whole
    body if another bone's position is pinned.
    """

    def __init__(self, rig: bpy.types.Object, bone: str, *, chain: int | None = None) -> None:
        require_posable(rig)
        self.rig, self.bone = rig, bone
        self._body = Body(rig)
        self.size = self._body.size
        self._reach = plans.Reach(self._body, handles.grip(rig, bone), handles.pins_of(rig))
        self._before, self._location = posing.read_channels(rig), rig.location.copy()
        self._puppet: Puppet | None = None
        self._is_turning = False
        self._amount = np.zeros(3)
        self._targets = np.empty((0, 3)), np.empty((0, 4))
        self.chain = self._reach.usual if chain is None else chain

    @property
    def chain(self) -> int:
        """Setting it takes back the present move, to be made again with the new chain."""
        return self._chain

    @chain.setter
    def chain(self, length: int) -> None:
        if not isinstance(length, int | np.integer) or length < 1:
            raise PosewrightError(f"chain must be a whole number from 1 up, not {length!r}.")
        self._chain = min(length, self.longest_chain)
        self._take_back()

    @property
    def longest_chain(self) -> int:
        return self._reach.longest

    @property
    def is_whole_body(self) -> bool:
        return self._reach.is_whole_body(self._chain)

    @property
    def at_limit(self) -> list[str]:
        return self._puppet.limited if self._puppet else []

    def move(self, offset: ArrayLike) -> None:
        """Put the bone's handle this far, in the world, from where it started."""
        self._pose(_vector("offset", offset), turning=False)

    def turn(self, degrees: ArrayLike) -> None:
        """Turn the bone from how it started, about a world axis as long as the angle."""
        self._pose(_vector("turn", degrees), turning=True)

    def settle(self) -> None:
        """Keep the pose, so that the next move or turn adds to it."""
        self._puppet = None

    def cancel(self) -> None:
        """Put the starting pose back, exactly."""
        self._puppet = None
        posing.write_channels(self.rig, self._before)
        if self.rig.location != self._location:
            self.rig.location = self._location

    def segments(self) -> list[tuple[Floats, Floats]]:
        """The two ends of each link that takes part, in the world."""
        return self._puppet.segments() if self._puppet else []

    def unmet(self) -> list[tuple[Floats, Floats]]:
        """Where each bone that is short of its goal is, and where the goal is."""
        holds = self._puppet.holds if self._puppet else []
        pairs = [
            (hold.matrix(self.rig)[:3, 3], target)
            for hold, target in zip(holds, self._targets[0], strict=False)
            if hold.position
        ]
        return [(at, goal) for at, goal in pairs if np.linalg.norm(goal - at) > _NEAR * self.size]

    def finish(self) -> DragReport:
        """Keep the pose, and key the channels that changed if auto-keying is on."""
        bpy.context.evaluated_depsgraph_get()
        holds = self._puppet.holds if self._puppet else []
        distances, angles = (
            handles.misses(self.rig, holds, *self._targets) if holds else np.zeros((2, 1))
        )
        changed = posing.changed_channels(self.rig, self._before)
        moved = list(dict.fromkeys(bone.name for bone, _ in changed))
        notes = switches.notes([self.bone, *(hold.bone for hold in holds[:-1])], self._body.lineage)
        if self.rig.location != self._location:
            changed.append((self.rig, "location"))
        pin_miss, pin_angle = distances[:-1].max(initial=0.0), angles[:-1].max(initial=0.0)
        if pin_miss > _NEAR * self.size or pin_angle > _NEAR_DEGREES:
            notes.append(f"A pin slipped by {pin_miss:.3g} and {pin_angle:.2g}°. Check its limits")
        return DragReport(
            bone=self.bone,
            moved=moved,
            miss=float(distances[-1]),
            miss_degrees=float(angles[-1]),
            pin_miss=float(pin_miss),
            pin_miss_degrees=float(pin_angle),
            at_limit=self.at_limit,
            reached=bool(distances[-1] <= _NEAR * self.size and angles[-1] <= _NEAR_DEGREES),
            keyed=posing.auto_key(self.rig, changed) > 0,
            notes=notes,
        )

    def _pose(self, amount: Floats, turning: bool) -> None:
        if turning != self._is_turning:
            self._take_back()
        if self._puppet is None:
            self._puppet = self._reach.to_turn() if turning else self._reach.to_move(self._chain)
            self._is_turning, self._amount = turning, np.zeros(3)
        puppet = self._puppet
        positions, rotations = puppet.positions.copy(), puppet.rotations.copy()
        if turning:
            turn = quaternion.from_rotvec(np.radians(amount))
            rotations[-1] = quaternion.multiply(turn, rotations[-1])
        else:
            positions[-1] += amount
        if amount.any():
            puppet.drag_to(positions[-1], rotations[-1], _memory(self._amount, amount))
        else:
            puppet.restore()
        self._amount, self._targets = amount, (positions, rotations)

    def _take_back(self) -> None:
        if self._puppet:
            self._puppet.restore()
        self._puppet = None


def _memory(last: Floats, amount: Floats) -> float:
    """How much of the last solution to start from.

    Going outward keeps it all, so the pose moves smoothly. Coming back or circling forgets it in
    step, so the pose neither winds up nor jumps when the bone is home.
    """
    distance = float(np.linalg.norm(last))
    if distance == 0.0:
        return 0.0
    step = amount - last
    outward = max(float(step @ last) / distance, 0.0)
    return max(0.0, 1.0 - float(np.linalg.norm(step - outward * last / distance)) / distance)


def _strides(length: Any) -> Floats:
    count = int(min(np.ceil(length / _STRIDE), _MOST_STRIDES))
    return np.linspace(0.0, 1.0, count + 1)[1:]


def _vector(name: str, values: ArrayLike) -> Floats:
    try:
        return finite_array(name, values).reshape(3)
    except (ValueError, TypeError):
        raise PosewrightError(f"{name} must be three finite numbers, not {values!r}.") from None
