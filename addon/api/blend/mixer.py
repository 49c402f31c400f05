"""The pose mixer: keeping poses, and blending the rig towards one or several."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.blending import poses as blending
from ...errors import PosewrightError
from ...scene import actions, posing, settings
from ...scene.blend import preview, snapshots
from ...scene.blend.bones import BoneSet, chosen_bones
from ...scene.blend.snapshots import Snapshot
from ...scene.rig import require_armature
from ..arguments import require_finite
from ..report import Report, counted
from .pins import HeldPins
from .reports import PoseReport, named

PoseSource = str | bpy.types.Action | tuple[bpy.types.Action | str, float]
"""The name of a captured pose or of an action, an action itself, or an action and a frame."""

_STRANGERS = "Not in this rig"


@dataclass(kw_only=True)
class CaptureReport(Report):
    name: str
    bones: int
    unmatched: list[str]
    """Bones of the source that the rig lacks."""

    def summary(self) -> str:
        return f"Added the pose '{self.name}' with {counted(self.bones, 'bone')}"


def capture_pose(
    rig: bpy.types.Object,
    name: str | None = None,
    *,
    action: bpy.types.Action | str | None = None,
    frame: float | None = None,
    library: str | os.PathLike[str] | None = None,
    bones: Iterable[str] | None = None,
) -> CaptureReport:
    """Keep the present pose in the file, or that of an `action` or pose asset on `frame`.

    `library` is the .blend file that has the action, if it is not the open one.
    """
    chosen = chosen_bones(rig, "*" if bones is None else bones)
    actions.require_editable(rig)
    snapshot = snapshots.from_bones(rig, chosen)
    default = "Pose"
    if action is not None:
        require_finite("frame", frame or 0.0)
        wanted = snapshot.parts
        with snapshots.opened(action, library) as source:
            snapshot = snapshots.from_action(rig, source, frame)
        snapshot.parts &= wanted
        default = action if isinstance(action, str) else action.name
        default += "" if frame is None else f" {frame:g}"
    return CaptureReport(
        name=snapshots.store(rig, name or default, snapshot),
        bones=int(snapshot.parts.any(axis=1).sum()),
        unmatched=snapshot.strangers,
        notes=named(_STRANGERS, snapshot.strangers),
    )


def remove_pose(rig: bpy.types.Object, name: str | int) -> None:
    """Forget a captured pose, given by its name or its place in the list."""
    actions.require_editable(rig)
    snapshots.remove(rig, snapshots.find_stored(rig, name))
    if preview.is_showing(rig):
        preview_mix(rig)


def blend_poses(
    rig: bpy.types.Object,
    poses: Mapping[Any, float] | list[PoseSource] | PoseSource,
    *,
    bones: Iterable[str] | None = None,
    mirror: bool = False,
    hold_pins: bool = False,
) -> PoseReport:
    """Blend the rig towards a mix of poses, each a `PoseSource`, with weights or in a list.

    Weights that add up to less than 1 leave the rest to the present pose. `bones` defaults to
    those selected in Pose Mode, or all if none is.
    """
    members = BoneSet(rig, chosen_bones(rig, bones))
    actions.require_editable(rig)
    if isinstance(poses, Mapping):
        weights = poses
    else:
        weights = dict.fromkeys(poses if isinstance(poses, list) else [poses], 1.0)
    require_finite("weight of a pose", *weights.values())
    if min(weights.values(), default=0.0) < 0.0:
        raise PosewrightError("A weight is negative. Give each pose a weight of 0 or more.")
    _require_weight(weights.values())
    layers = [(_read(rig, source, mirror), weight) for source, weight in weights.items()]
    mix = _Mix(members, layers, posing.read_channels(rig))
    mix.show(hold_pins)
    return mix.confirm()


def preview_mix(rig: bpy.types.Object) -> None:
    """Show the mix that the captured poses' own weights give, over the pose from before it."""
    _preview(rig)


def apply_mix(rig: bpy.types.Object) -> PoseReport:
    """Keep the previewed mix, key it if auto-keying is on, and put the weights back to zero."""
    require_armature(rig)
    _require_weight(pose.weight for pose in settings.stored(rig).blend.poses)
    report = _preview(rig).confirm()
    preview.end(rig)
    return report


def reset_mix(rig: bpy.types.Object) -> None:
    """Put the weights back to zero, and the pose back as it was before the preview."""
    require_armature(rig)
    posing.write_channels(rig, preview.pose_beneath(rig))
    preview.end(rig)


def _preview(rig: bpy.types.Object) -> "_Mix":
    members = BoneSet(rig, chosen_bones(rig, None))
    mixer = settings.stored(rig).blend
    layers = [
        (_mirrored(rig, snapshots.load(rig, pose), pose.mirror), pose.weight)
        for pose in mixer.poses
        if pose.weight > 0.0
    ]
    mix = _Mix(members, layers, preview.pose_beneath(rig))
    mix.show(mixer.hold_pins)
    preview.remember(rig, mix.before)
    return mix


class _Mix:
    """Weighted poses over the channels `before`."""

    def __init__(
        self, members: BoneSet, layers: list[tuple[Snapshot, float]], before: list[Floats]
    ) -> None:
        # Two rotations half a turn apart have no one average, and rounding would pick by order.
        layers = sorted(layers, key=lambda layer: (layer[1], layer[0].transforms.tobytes()))
        self._members, self.before = members, before
        self._targets = np.array([each.transforms[members.rows] for each, _ in layers])
        weights = [weight * each.parts[members.rows] for each, weight in layers]
        self._weights = np.array(weights, dtype=np.float64).reshape(-1, len(members.rows), 3)
        self.parts: Bools = self._weights.sum(axis=0) > 0.0
        self._notes = named(
            _STRANGERS, sorted({name for each, _ in layers for name in each.strangers})
        )

    def show(self, hold_pins: bool) -> None:
        members, before = self._members, self.before
        posing.write_channels(members.obj, before)
        if not self.parts.any():
            return
        pins = HeldPins(members.obj) if hold_pins else None
        pose = blending.mix(
            members.pose_in(before), snapshots.as_pose(self._targets), self._weights
        )
        posing.write_channels(members.obj, members.channels_for(pose, self.parts, before, before))
        if pins:
            pins.hold()
            self._notes += pins.notes()

    def confirm(self) -> PoseReport:
        if not self.parts.any():
            raise PosewrightError("These poses have none of these bones. Select others, or none.")
        return PoseReport(
            what="Blended",
            bones=np.array(self._members.names)[self.parts.any(axis=1)].tolist(),
            keyed=self._members.auto_key(self.parts, self.before),
            notes=self._notes,
        )


def _require_weight(weights: Iterable[float]) -> None:
    if not any(weights):
        raise PosewrightError("All weights are zero. Raise the weight of at least one pose.")


def _read(rig: bpy.types.Object, source: PoseSource, mirror: bool) -> Snapshot:
    if isinstance(source, tuple):
        require_finite("frame", source[1])
        snapshot = snapshots.from_action(rig, *source)
    elif isinstance(source, str) and (
        source in settings.stored(rig).blend.poses or source not in bpy.data.actions
    ):
        snapshot = snapshots.load(rig, snapshots.find_stored(rig, source))
    else:
        snapshot = snapshots.from_action(rig, source, None)
    return _mirrored(rig, snapshot, mirror)


def _mirrored(rig: bpy.types.Object, snapshot: Snapshot, mirror: bool) -> Snapshot:
    return snapshots.mirrored(rig, snapshot) if mirror else snapshot
