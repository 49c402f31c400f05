"""Which joints take part in a move, in a turn, and in putting pins back."""

import dataclasses
from collections.abc import Collection, Sequence

import numpy as np

from ...errors import PosewrightError
from ..joints import read_joint
from .body import Body
from .handles import Hold
from .puppet import Puppet


class Reach:
    """The chains by which one bone can be moved, from a single joint up to the whole body."""

    def __init__(self, body: Body, grip: Hold, pins: Sequence[Hold]) -> None:
        self._turned = grip.bone
        if not grip.point.any():
            grip = _by_ik_target(body, grip)
        name = grip.bone
        self._body, self._grip, self._pins = body, grip, [_by_ik_target(body, p) for p in pins]
        limb = body.limb(name)
        if not limb and (obstacle := body.lineage.obstacle(name)):
            raise PosewrightError(f"Bone '{name}' cannot be dragged: {obstacle}. Drag its control.")
        # Turning a bone does not move its own head.
        idle = {name} if not grip.point.any() else set()
        self._line = [bone for bone in body.line(name) if bone not in idle]
        self._limb = [bone for bone in limb if bone not in idle]
        self._travels = body.can_travel(name)
        self.longest = len(self._line) + self._travels
        has_support = any(pin.position and pin.bone != name for pin in pins)
        self.usual = min(max(len(self._limb), 1), self.longest)
        travels_by_default = bool(idle) if body.ik_target(name) else has_support
        if travels_by_default:
            self.usual = self.longest

    def is_whole_body(self, length: int) -> bool:
        return self._travels and length == self.longest

    def to_move(self, length: int) -> Puppet:
        body, name = self._body, self._grip.bone
        if not self.longest:
            raise PosewrightError(
                f"Bone '{name}' cannot be dragged: nothing above it can turn or move. Unlock its "
                "location, or set its Handle to Tail."
            )
        # Dragging a pinned bone takes its pin along.
        pins = [
            dataclasses.replace(pin, position=False) if pin.bone == name else pin
            for pin in self._pins
            if pin.bone != name or pin.rotation
        ]
        travels = self.is_whole_body(length)
        return _puppet(body, self._line[:length], self._limb, pins, self._grip, travels)

    def to_turn(self) -> Puppet:
        body, name = self._body, self._turned
        if obstacle := body.lineage.obstacle(name):
            raise PosewrightError(f"Bone '{name}' cannot be turned: {obstacle}. Turn its control.")
        pins = [
            dataclasses.replace(pin, rotation=False) if pin.bone == name else pin
            for pin in self._pins
            if pin.bone != name or pin.position
        ]
        # Hips that tilt over straight, pinned legs have to sink as well.
        travels = name == body.hips
        return _puppet(body, [name], [name], pins, Hold(name, np.zeros(3), False, True), travels)


def to_hold(body: Body, pins: Sequence[Hold]) -> Puppet | None:
    """Every pin with its own limb; None if no pin has a joint to be held by."""
    pins = [_by_ik_target(body, pin) for pin in pins]
    pins = [pin for pin in pins if _supports(body, pin) and not _follows_ik(body, pin, ())]
    limbs = list(dict.fromkeys(bone for pin in pins for bone in _supports(body, pin)))
    held = [pin.bone for pin in pins if pin.position]
    movable = {*map(body.ik_target, held), body.hips if body.hips in held else None}
    return Puppet(body, body.joints(limbs, set(limbs), movable, None), pins) if pins else None


def _puppet(
    body: Body,
    chain: list[str],
    limb: list[str],
    pins: Sequence[Hold],
    dragged: Hold,
    travels: bool,
) -> Puppet:
    moves_object = travels and body.moves_object(dragged.bone)
    root = body.line(dragged.bone)[-1] if travels and not moves_object else None
    moved = {*chain, root} if root else set(chain)
    disturbed = [
        pin
        for pin in pins
        if (moves_object or not moved.isdisjoint(body.lineage.line(pin.bone)))
        and not _follows_ik(body, pin, moved)
    ]
    turning, supple = dict.fromkeys(chain), set(limb)
    for pin in disturbed:
        supports = _supports(body, pin)
        line = body.line(pin.bone) if pin.position else []
        below = next((count for count, bone in enumerate(line) if bone in moved), len(line))
        turning |= dict.fromkeys([*supports, *line[:below]])
        supple.update(supports)
    if root and not dragged.rotation and root == dragged.bone and root not in chain:
        turning.pop(root, None)
    by_hand = dragged.bone if dragged.rotation else None
    movable = {root, *(body.ik_target(pin.bone) for pin in disturbed if pin.position)}
    joints = body.joints(turning, supple, movable, by_hand)
    if root and root not in turning:
        joint = read_joint(body.obj.pose.bones[root], movable=True)
        joints.append(dataclasses.replace(joint, axes="", hinge=None, euler=None))
    return Puppet(body, joints, disturbed, dragged, moves_object=moves_object)


def _by_ik_target(body: Body, hold: Hold) -> Hold:
    """A hand or foot on one of Blender's IK limbs is placed by way of that limb's target."""
    target = body.ik_target(hold.bone) if hold.position else None
    return dataclasses.replace(hold, bone=target, point=np.zeros(3)) if target else hold


def _supports(body: Body, pin: Hold) -> list[str]:
    """The joints that hold a pin: its limb, or for a rotation alone just its own."""
    limb = body.whole_limb(pin.bone)
    return limb if pin.position else limb[:1]


def _follows_ik(body: Body, pin: Hold, moved: Collection[str]) -> bool:
    """Whether one of Blender's IK constraints places the bone, so that it needs no holding."""
    for bone in body.lineage.line(pin.bone):
        if bone in moved:
            return False
        acting = body.lineage.acting.get(bone, ())
        if any(c.type == "IK" and c.target and c.influence == 1.0 for c in acting):
            return True
    return False
