"""Tween: a breakdown between each bone's previous and next key."""

from collections.abc import Iterable

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.blending.breakdown import SquadBreakdown
from ...core.blending.inbetweens import METHODS
from ...core.blending.poses import Pose, lerp
from ...core.rotation.slerp import slerp
from ...errors import PosewrightError
from ...scene import actions, posing
from ...scene.blend.bones import BoneSet, chosen_bones
from ...scene.blend.neighbours import find_neighbours
from ..arguments import choice, require_finite
from .pins import HeldPins
from .reports import PoseReport, named


class Tween:
    """A tween in progress: `show` any number of times, then `confirm` or `cancel`.

    `bones` defaults to those selected in Pose Mode, or all if none is. With `hold_pins`, limbs
    bend to keep pinned bones where they are, or where both keys have them planted.
    """

    def __init__(
        self, rig: bpy.types.Object, *, bones: Iterable[str] | None = None, hold_pins: bool = False
    ) -> None:
        chosen = chosen_bones(rig, bones)
        actions.require_editable(rig)
        around = find_neighbours(rig, chosen)
        if not around.keyed.any():
            who = f"'{chosen[0].name}' needs" if len(chosen) == 1 else "These bones need"
            raise PosewrightError(
                f"{who} a key before this frame and one after it. Key both poses, then go to a "
                "frame between them."
            )
        self._rig, self._bones, self._parts = rig, BoneSet(rig, chosen), around.keyed
        self._before, self._near = posing.read_channels(rig), around.raw[1]
        self._poses = [self._bones.pose_in(raw) for raw in around.raw]
        self._times = np.where(around.keyed[:, 1], around.frames[:, 1].T, [[0], [0], [1], [1]])
        self._squads: dict[bool, SquadBreakdown] = {}
        self._pins = HeldPins(rig) if hold_pins else None
        if self._pins:
            keys = around.frames[around.keyed]
            self._pins.plant(np.array([keys[:, 1].max(), keys[:, 2].min()]))

    def show(self, factor: float, method: str = "slerp", long_way: bool = False) -> None:
        """Pose the bones: 0 is the previous key, 1 the next, and beyond them it overshoots."""
        require_finite("factor", factor)
        start, end = self._poses[1:3]
        if choice("method", method, METHODS) == "SLERP":
            rotation = slerp(start.rotation, end.rotation, factor, long_way)
        else:
            rotation = self._squad(long_way)(factor)
        pose = Pose(
            lerp(start.location, end.location, factor),
            rotation,
            lerp(start.scale, end.scale, factor),
        )
        raw = self._bones.channels_for(pose, self._parts, self._before, self._near)
        posing.write_channels(self._rig, raw)
        if self._pins:
            self._pins.hold()

    def cancel(self) -> None:
        posing.write_channels(self._rig, self._before)

    def confirm(self) -> PoseReport:
        """Keep the pose that is showing, and key it if auto-keying is on."""
        names, moved = np.array(self._bones.names), self._parts.any(axis=1)
        return PoseReport(
            what="Tweened",
            bones=names[moved].tolist(),
            keyed=self._bones.auto_key(self._parts, self._before),
            notes=named("No key on both sides of this frame", names[~moved].tolist(), most=3)
            + (self._pins.notes() if self._pins else []),
        )

    def _squad(self, long_way: bool) -> SquadBreakdown:
        if long_way not in self._squads:
            keys: Floats = np.stack([pose.rotation for pose in self._poses])
            self._squads[long_way] = SquadBreakdown(self._times, keys, long_way)
        return self._squads[long_way]


def tween(
    rig: bpy.types.Object,
    factor: float = 0.5,
    *,
    method: str = "slerp",
    long_way: bool = False,
    bones: Iterable[str] | None = None,
    hold_pins: bool = False,
) -> PoseReport:
    """Pose bones `factor` of the way from their previous key to their next."""
    session = Tween(rig, bones=bones, hold_pins=hold_pins)
    session.show(factor, method, long_way)
    return session.confirm()
