"""Setting pins, and holding them while another job changes the pose."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.rotation import quaternion
from ...scene import channels, settings
from ...scene.dragging import handles, plans
from ...scene.dragging.body import Body, require_posable
from ...scene.rig import require_armature
from .reports import PinReport


def pin_bones(
    rig: bpy.types.Object,
    bones: str | Iterable[str],
    *,
    position: bool = True,
    rotation: bool = True,
) -> PinReport:
    """Hold these bones, wherever they are at the time, while others are dragged."""
    require_armature(rig)
    chosen: list[Any] = channels.choose_bones(rig, bones)
    settings.editable(rig)
    kind = ("NONE", "POSITION", "ROTATION", "BOTH")[bool(position) + 2 * bool(rotation)]
    for bone in chosen:
        if bone.posewright_pin != kind:
            bone.posewright_pin = kind
    every: list[Any] = channels.pose_bones(rig)
    return PinReport(pins={b.name: b.posewright_pin for b in every if b.posewright_pin != "NONE"})


def unpin_bones(rig: bpy.types.Object, bones: str | Iterable[str] | None = None) -> PinReport:
    """Release these bones, or all of them."""
    require_armature(rig)
    names = [bone.name for bone in channels.pose_bones(rig)] if bones is None else bones
    return pin_bones(rig, names, position=False, rotation=False)


class PinHolder:
    """Puts the pinned bones back after something else has changed the pose. False without pins."""

    def __init__(self, rig: bpy.types.Object) -> None:
        require_posable(rig)
        self._rig = rig
        pins = handles.pins_of(rig)
        self._puppet = plans.to_hold(Body(rig), pins) if pins else None
        self._first = self.places()

    def __bool__(self) -> bool:
        return self._puppet is not None

    def places(self) -> Floats:
        """Where the pins are in the present pose: a position and a quaternion each, (pins, 7)."""
        if self._puppet is None:
            return np.empty((0, 7))
        self._puppet.rebase()
        return np.hstack([self._puppet.positions, self._puppet.rotations])

    @staticmethod
    def mix(places: Sequence[Floats], weights: Sequence[float]) -> Floats:
        """The weighted mean of the `places` of several poses. Weights may be negative."""
        stack, shares = np.array(places), np.array(weights) / np.sum(weights)
        stack[..., 3:] = quaternion.nearest(stack[..., 3:], stack[np.argmax(shares), :, 3:])
        mean = np.tensordot(shares, stack, axes=1)
        mean[:, 3:] = quaternion.normalize(mean[:, 3:])
        return mean

    def hold(self, places: Floats | None = None) -> float:
        """Put the pins at `places`, or where they first were. Returns the worst miss."""
        if self._puppet is None:
            return 0.0
        places = self._first if places is None else places
        self._puppet.rebase()
        self._puppet.place(places[:, :3], places[:, 3:])
        bpy.context.evaluated_depsgraph_get()
        return float(
            handles.misses(self._rig, self._puppet.holds, places[:, :3], places[:, 3:])[0].max()
        )
