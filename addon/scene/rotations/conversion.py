"""Change the rotation mode of a bone or object together with every clip that it uses."""

import dataclasses
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.rotation import euler, gimbal, modes, quaternion
from .. import channels, curves, versions
from ..blend import marks
from . import layers
from .dependents import Dependents, Setting
from .rekeying import Rekeying, means_the_same, rekey
from .tracks import Obstacle, Track, present_values, rotation_path
from .usage import Usage, find_usages


@dataclasses.dataclass
class Plan:
    """All that converting one owner will change."""

    owner: channels.Owner
    mode: str
    settings: list[Setting]
    tracks: list[tuple[Usage, Track]]
    stacked: int = 1
    """How many of its clips can turn the owner at once."""
    rekeyings: list[tuple[Usage, Rekeying]] = dataclasses.field(default_factory=list)
    keyed_modes: list[Usage] = dataclasses.field(default_factory=list)
    dormant: list[Usage] = dataclasses.field(default_factory=list)
    """Clips with curves of the new mode alone, which must not start to play."""
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def error(self) -> float:
        """The most, in radians, by which the owner's own rotation may change."""
        return self.stacked * max((rekeying.error for _, rekeying in self.rekeyings), default=0.0)

    @property
    def usages(self) -> list[Usage]:
        return [*(usage for usage, _ in self.rekeyings), *self.keyed_modes, *self.dormant]


class Converter:
    """Plans conversions for the owners of one object, and then carries them out."""

    def __init__(self, obj: bpy.types.Object, bake_range: tuple[float, float] | None) -> None:
        self.obj, self.bake_range = obj, bake_range
        self.layers = layers.layers_of(obj)
        self.usages, self.doubtful = find_usages(obj)
        self.dependents = Dependents(obj, self.usages)

    def tracks(self, owner: channels.Owner) -> list[tuple[Usage, Track]]:
        """The owner's rotation in each clip that keys it."""
        path, result = rotation_path(owner), []
        for usage in self.usages:
            if path in usage.curves:
                still = present_values(owner)
                leftovers = self._leftovers(owner, usage)
                still[leftovers] = modes.rest_values(owner.rotation_mode)[leftovers]
                result.append((usage, Track(owner, usage.curves[path], still)))
        return result

    def _leftovers(self, owner: channels.Owner, usage: Usage) -> list[int]:
        """The channels whose present value says nothing about what plays along with a clip."""
        if usage.constraints:
            return list(range(len(present_values(owner))))
        playing = {layer.clip for layer in self.layers if layer.plays}
        return [index for clip in playing for index in layers.keyed_axes(owner, clip)]

    def plan(
        self, owner: channels.Owner, mode: str, tracks: list[tuple[Usage, Track]], tolerance: float
    ) -> Plan:
        """Work out the conversion and change nothing. Raises `Obstacle`."""
        by_clip = {usage.clip: track for usage, track in tracks}
        every_track = list(by_clip.values())
        plan = Plan(owner, mode, self.dependents.carry_over(owner, mode, every_track), tracks)
        plan.notes += [setting.note for setting in plan.settings if setting.note]
        if not means_the_same(every_track, mode):
            plan.stacked = layers.check_conversion(self.layers, owner, mode, by_clip)
            plan.stacked += sum(len(usage.constraints) for usage, _ in tracks)
            for usage, track in tracks:
                # Axes without a curve rely on the owner's own values, which are about to change.
                if len(track.curves) < 3 or not means_the_same([track], mode):
                    rekeying = self._rekey(usage, track, mode, tolerance / plan.stacked)
                    plan.rekeyings.append((usage, rekeying))
        self._plan_other_curves(plan)
        self._check_copies(plan)
        self._note_side_effects(plan)
        return plan

    def apply(self, plan: Plan) -> None:
        owner, pose = plan.owner, _pose_in(plan.owner, plan.mode)
        for usage in plan.usages:
            usage.make_own(self.obj)
        for usage in plan.dormant:
            for curve in usage.curves[rotation_path(owner, plan.mode)]:
                curve.mute = True
        for usage in plan.keyed_modes:
            curve = usage.curves[channels.data_path(owner, "rotation_mode")][0]
            keys = curves.read_keys(curve)
            for points in (keys.co, keys.handle_left, keys.handle_right):
                points[:, 1] = _mode_number(owner, plan.mode)
            curves.write_keys(curve, keys)
        for usage, rekeying in plan.rekeyings:
            paths = rotation_path(owner), rotation_path(owner, plan.mode)
            with marks.carried_over(usage.clip, *paths):
                rekeying.write(usage.clip, owner, plan.mode)
        for setting in plan.settings:
            setattr(setting.holder, setting.prop, setting.value)
        owner.rotation_mode = plan.mode  # type: ignore[assignment]
        setattr(owner, channels.rotation_property(plan.mode), pose)

    def _rekey(self, usage: Usage, track: Track, mode: str, tolerance: float) -> Rekeying:
        try:
            return rekey(
                track, mode, tolerance, retimed=usage.is_retimed, bake_range=self.bake_range
            )
        except Obstacle as obstacle:
            raise Obstacle(f"in '{usage.clip.name}' {obstacle}") from None

    def _plan_other_curves(self, plan: Plan) -> None:
        owner = plan.owner
        old, new = rotation_path(owner), rotation_path(owner, plan.mode)
        mode_path = channels.data_path(owner, "rotation_mode")
        for usage in self.usages:
            for curve in usage.curves.get(mode_path, ()):
                keyed = curves.read_field(curve, "co")[:, 1]
                if (keyed != _mode_number(owner, owner.rotation_mode)).any():
                    raise Obstacle(
                        f"'{usage.clip.name}' keys it to another rotation mode. "
                        "Delete those keys first"
                    )
                plan.keyed_modes.append(usage)
            waiting = usage.curves.get(new, ()) if old not in usage.curves else ()
            if usage.users and not all(map(versions.is_muted, waiting)):
                plan.dormant.append(usage)

    def _check_copies(self, plan: Plan) -> None:
        """A library override forgets the action given to a strip that came from the library."""
        if self.obj.override_library is None or self.obj.animation_data is None:
            return
        tracks = [track for track in self.obj.animation_data.nla_tracks if track.is_override_data]
        linked = [strip for track in tracks for strip in track.strips]
        for usage in plan.usages:
            if usage.needs_copy and any(user in linked for user in usage.users):
                raise Obstacle(
                    f"the library plays '{usage.clip.name}' in an NLA track. "
                    "Convert the rig in the library file"
                )

    def _note_side_effects(self, plan: Plan) -> None:
        old, new = rotation_path(plan.owner), rotation_path(plan.owner, plan.mode)
        name = plan.owner.name
        for usage, rekeying in plan.rekeyings:
            if new != old and new in usage.curves:
                plan.notes.append(
                    f"'{usage.clip.name}' had unused curves of the new mode. They were replaced."
                )
            if rekeying.note:
                plan.notes.append(f"'{name}' in '{usage.clip.name}' {rekeying.note}.")
        plan.notes += [
            f"'{usage.clip.name}' has curves of the new mode that did not play. They were muted."
            for usage in plan.dormant
        ]
        plan.notes += [
            f"'{usage.clip.name}' is {'shared' if usage.shared else 'linked'}, "
            f"so '{self.obj.name}' now plays a converted copy."
            for usage in plan.usages
            if usage.needs_copy
        ]
        plan.notes += [
            f"The unassigned action '{usage.clip.name}' "
            f"{'also fits another object' if usage.shared else 'is linked'}, so it was not "
            "converted and no longer fits this one. To include it, put it in an NLA track first."
            for usage in self.doubtful
            if old in usage.curves
        ]


def best_mode(
    owner: channels.Owner, tracks: list[Track], frames: tuple[float, float] | None
) -> str:
    """The owner's mode if no track comes near lock, or else the mode that suits them all."""
    if owner.rotation_mode not in euler.ORDERS or not tracks:
        return owner.rotation_mode
    assessments = [track.assess(*(frames or track.span())) for track in tracks]
    if not any(assessment.at_risk for assessment in assessments):
        return owner.rotation_mode
    margins = np.min([assessment.margins for assessment in assessments], axis=0)
    return gimbal.best_mode(margins, owner.rotation_mode)


def _pose_in(owner: channels.Owner, mode: str) -> Floats:
    """The present rotation in another mode: the same numbers, if they mean the same there."""
    values = present_values(owner)
    rotation = modes.to_quaternion(values, owner.rotation_mode)
    both_euler = owner.rotation_mode in euler.ORDERS and mode in euler.ORDERS
    if both_euler and quaternion.angle_between(rotation, euler.to_quaternion(values, mode)) < 1e-6:
        return values
    return modes.from_quaternion(rotation, mode, near=modes.rest_values(mode))


def _mode_number(owner: channels.Owner, mode: str) -> int:
    definition: Any = owner.bl_rna.properties["rotation_mode"]
    return definition.enum_items[mode].value
