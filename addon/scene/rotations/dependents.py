"""What else a rotation mode affects: NLA blending, drivers, constraints and delta rotations.

Each check raises `Obstacle`, or returns the settings that keep playback as it is.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.rotation import euler, modes, quaternion
from .. import actions, channels, curves
from ..actions import Clip
from .tracks import Track, bone_name, present_values, rotation_path
from .usage import Usage, is_local


class Obstacle(Exception):
    """Why a rotation mode cannot change without changing playback, and what to do about it."""


class Setting(NamedTuple):
    """A property to set along with the mode."""

    holder: Any
    prop: str
    value: Any
    note: str = ""


class _Layer(NamedTuple):
    name: str
    clip: Clip
    blending: str
    """How it mixes with what is below; empty if it simply replaces it."""
    plays: bool
    holds: bool
    """Whether it has an effect on every frame."""


class _Reader(NamedTuple):
    """A driver variable that reads the object."""

    data: Any
    path: str
    target: Any


class Dependents:
    """Everything that depends on the rotation modes of one object and its bones."""

    def __init__(self, obj: bpy.types.Object, usages: list[Usage]) -> None:
        self.obj = obj
        self.usages = {usage.clip: usage for usage in usages}
        self.layers = list(_layers(obj))
        drivers: Any = list(obj.animation_data.drivers) if obj.animation_data else []
        self.driven = {curve.data_path for curve in drivers}
        self.self_readers = [curve for curve in drivers if curve.driver.use_self]
        self.transform_readers: dict[str | None, list[_Reader]] = defaultdict(list)
        self.property_readers: dict[str | None, list[_Reader]] = defaultdict(list)
        for kind, reader in _readers(obj):
            if kind == "TRANSFORMS":
                bone = reader.target.bone_target if obj.pose else None
                self.transform_readers[bone or None].append(reader)
            elif kind == "SINGLE_PROP":
                bone, prop = channels.split_path(reader.target.data_path)
                if prop.startswith("rotation_"):
                    self.property_readers[bone].append(reader)

    def carry_over(self, owner: channels.Owner, mode: str, tracks: list[Track]) -> list[Setting]:
        self._check_layers(owner)
        self._check_drivers(owner, mode)
        return [
            *self._pin_driver_orders(owner, mode, tracks),
            *_pin_constraint_orders(owner, mode),
            *self._convert_delta(owner, mode),
        ]

    def leftovers(self, owner: channels.Owner, usage: Usage) -> list[int]:
        """The channels whose present value says nothing about what plays along with a clip."""
        if any(isinstance(user, bpy.types.ActionConstraint) for user in usage.users):
            return list(range(len(present_values(owner))))
        playing = [layer.clip for layer in self.layers if layer.plays]
        return [index for clip in playing for index in self._keyed(owner, clip)]

    def _keyed(self, owner: channels.Owner, clip: Clip) -> set[int]:
        found = self.usages[clip].curves.get(rotation_path(owner), ())
        return {curve.array_index for curve in found if curves.plays(curve)}

    def _check_layers(self, owner: channels.Owner) -> None:
        """Blender mixes layers channel by channel, which no two modes do alike."""
        layers = [layer for layer in self.layers if self._keyed(owner, layer.clip)]
        below: set[int] = set()
        for layer in layers:
            is_base = layer.blending == "Combine" and not below
            if layer.blending and not is_base:
                raise Obstacle(
                    f"the NLA mixes '{layer.name}' in ({layer.blending}), and that looks "
                    "different in another mode. Bake the layers into one action first"
                )
            if layer.plays:
                if not below <= self._keyed(owner, layer.clip):
                    raise Obstacle(
                        f"'{layer.name}' keys some axes and takes the rest from NLA layers "
                        "below. Key all axes, or bake the layers into one action first"
                    )
                below = self._keyed(owner, layer.clip)
        if below and not any(layer.plays and layer.holds for layer in layers):
            turned = present_values(owner) - modes.rest_values(owner.rotation_mode)
            if np.abs(np.delete(turned, list(below))).max(initial=0.0) > 1e-6:
                raise Obstacle(
                    "it is turned on an axis that its NLA strips do not key, and would lose that "
                    "between strips. Key all axes first"
                )

    def _check_drivers(self, owner: channels.Owner, mode: str) -> None:
        paths = rotation_path(owner), rotation_path(owner, mode)
        if self.driven.intersection((*paths, channels.data_path(owner, "rotation_mode"))):
            raise Obstacle("a driver sets its rotation. Bake or remove the driver first")
        for reader in self.property_readers[bone_name(owner)]:
            raise Obstacle(
                f"the driver on {_describe(reader)} reads its rotation channels. "
                "Make that variable a Transform Channel first"
            )
        for curve in self.self_readers:
            is_own = channels.split_path(curve.data_path)[0] == bone_name(owner)
            if is_own and "rotation_" in curve.driver.expression:
                raise Obstacle(f"the driver on {curve.data_path} reads its rotation through self")

    def _pin_driver_orders(
        self, owner: channels.Owner, mode: str, tracks: list[Track]
    ) -> Iterator[Setting]:
        order = _effective_order(owner.rotation_mode)
        for reader in self.transform_readers[bone_name(owner)]:
            target = reader.target
            if target.rotation_mode != "AUTO" or not target.transform_type.startswith("ROT_"):
                continue
            # Auto Euler also counts whole turns from the Euler channels. A fixed order does not.
            if not is_local(reader.data) or _reaches_past_quarter_turn(owner, tracks):
                raise Obstacle(
                    f"the driver on {_describe(reader)} reads it as Auto Euler. "
                    "Give that variable a fixed rotation mode first"
                )
            note = f"The driver on {_describe(reader)} now reads '{owner.name}' as {order} Euler."
            yield Setting(target, "rotation_mode", order, note)

    def _convert_delta(self, owner: channels.Owner, mode: str) -> Iterator[Setting]:
        """An object's delta rotation follows its rotation mode too."""
        if not isinstance(owner, bpy.types.Object):
            return
        old, new = (f"delta_{channels.rotation_property(m)}" for m in (owner.rotation_mode, mode))
        animated = self.driven.union(*(usage.curves for usage in self.usages.values()))
        if old in animated or new in animated:
            raise Obstacle("its delta rotation is animated. Bake that into the rotation first")
        delta = quaternion.IDENTITY
        if owner.rotation_mode != "AXIS_ANGLE":
            delta = modes.to_quaternion(getattr(owner, old), owner.rotation_mode)
        if mode != "AXIS_ANGLE":
            yield Setting(owner, new, modes.from_quaternion(delta, mode))
        elif quaternion.angle_between(delta, quaternion.IDENTITY) > 1e-6:
            raise Obstacle("Axis Angle has no delta rotation. Clear the object's first")


def _layers(obj: bpy.types.Object) -> Iterator[_Layer]:
    """The NLA strips from the bottom up, then the active action."""
    animation = obj.animation_data
    if animation is None:
        return
    playing = actions.playing_strips(obj)
    for track in animation.nla_tracks:
        yield from _strip_layers(list(track.strips), "", any(s in playing for s in track.strips))
    clip = actions.active_clip(obj)
    if clip and not animation.use_tweak_mode:
        blending = _blending(animation.action_blend_type, animation.action_influence < 1.0)
        yield _Layer(clip.name, clip, blending if animation.nla_tracks else "", True, True)


def _strip_layers(strips: list[Any], inherited: str, plays: bool) -> Iterator[_Layer]:
    for at, strip in enumerate(strips):
        fades = strip.blend_in > 0.0 or strip.blend_out > 0.0
        if strip.use_animated_influence:
            influence = strip.fcurves.find("influence")
            levels = curves.read_field(influence, "co")[:, 1] if influence else []
            fades = min(levels, default=strip.influence) < 1.0
        fades |= any(other.type == "TRANSITION" for other in strips[max(at - 1, 0) : at + 2])
        blending = inherited or _blending(strip.blend_type, fades)
        yield from _strip_layers(list(strip.strips), blending, plays and not strip.mute)
        if clip := actions.clip_of(strip):
            holds = strip.extrapolation == "HOLD" and len(strips) == 1
            yield _Layer(strip.name, clip, blending, plays and not strip.mute, holds)


def _blending(blend_type: str, fades: bool) -> str:
    if fades:
        return "partial influence"
    return "" if blend_type == "REPLACE" else blend_type.title()


def _readers(obj: bpy.types.Object) -> Iterator[tuple[str, _Reader]]:
    """Every driver variable in the file that reads the object, with the variable's type."""
    for data in {obj, *bpy.data.user_map(subset=[obj])[obj]}:
        for part in (data, getattr(data, "node_tree", None)):
            animation = getattr(part, "animation_data", None)
            for curve in animation.drivers if animation else ():
                for variable in curve.driver.variables:
                    if variable.targets[0].id == obj:
                        yield variable.type, _Reader(data, curve.data_path, variable.targets[0])


def _describe(reader: _Reader) -> str:
    return f"{reader.path} of '{reader.data.name}'"


def _reaches_past_quarter_turn(owner: channels.Owner, tracks: list[Track]) -> bool:
    if owner.rotation_mode not in euler.ORDERS:
        return False
    angles = [present_values(owner), *(values for t in tracks for _, values in t.channels)]
    return bool(np.abs(np.concatenate(angles)).max() > 0.5 * np.pi + 1e-6)


def _effective_order(mode: str) -> str:
    """The order in which constraints and drivers take an owner's rotation apart by default."""
    return mode if mode in euler.ORDERS else "XYZ"


_ORDER_PROPERTIES = {
    "LIMIT_ROTATION": ("euler_order",),
    "COPY_ROTATION": ("euler_order",),
    "TRANSFORM": ("from_rotation_mode", "to_euler_order"),
}


def _pin_constraint_orders(owner: channels.Owner, mode: str) -> Iterator[Setting]:
    order = _effective_order(owner.rotation_mode)
    if order == _effective_order(mode):
        return
    for constraint in owner.constraints:
        note = f"The constraint '{constraint.name}' of '{owner.name}' now names its order, {order}."
        for prop in _ORDER_PROPERTIES.get(constraint.type, ()):
            if getattr(constraint, prop) == "AUTO":
                yield Setting(constraint, prop, order, note)
