"""What else a rotation mode affects: drivers, constraints and delta rotations.

Each check raises `Obstacle`, or returns the settings that keep playback as it is.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.rotation import euler, modes, quaternion
from .. import channels
from .tracks import Obstacle, Track, bone_name, owners_of, present_values, rotation_path
from .usage import Usage, is_local


class Setting(NamedTuple):
    """A property to set along with the mode."""

    holder: Any
    prop: str
    value: Any
    note: str = ""


class _Reader(NamedTuple):
    """A driver variable that reads the object."""

    data: Any
    path: str
    target: Any


class Dependents:
    """Everything that depends on the rotation modes of one object and its bones."""

    def __init__(self, obj: bpy.types.Object, usages: list[Usage]) -> None:
        users = {obj, *bpy.data.user_map(subset=[obj])[obj]}
        self.keyed = {path for usage in usages for path in usage.curves}
        self.splitters = dict(_splitters(obj, users))
        drivers: Any = list(obj.animation_data.drivers) if obj.animation_data else []
        self.driven = {curve.data_path for curve in drivers}
        self.self_readers = [curve for curve in drivers if curve.driver.use_self]
        self.transform_readers: dict[str | None, list[_Reader]] = defaultdict(list)
        self.property_readers: dict[str | None, list[_Reader]] = defaultdict(list)
        for kind, reader in _readers(obj, users):
            if kind == "TRANSFORMS":
                bone = reader.target.bone_target if obj.pose else None
                self.transform_readers[bone or None].append(reader)
            elif kind == "SINGLE_PROP":
                bone, prop = channels.split_path(reader.target.data_path)
                if prop.startswith("rotation_"):
                    self.property_readers[bone].append(reader)

    def carry_over(self, owner: channels.Owner, mode: str, tracks: list[Track]) -> list[Setting]:
        self._check_drivers(owner, mode)
        changes_order = _effective_order(owner.rotation_mode) != _effective_order(mode)
        if changes_order and (splitter := self.splitters.get(bone_name(owner))):
            raise Obstacle(
                f"the Child Of constraint of '{splitter}' follows only some axes, and takes their "
                "order from it. Use a Copy Rotation constraint for that"
            )
        return [
            *self._pin_driver_orders(owner, mode, tracks),
            *_pin_constraint_orders(owner, mode),
            *self._convert_delta(owner, mode),
        ]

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
        animated = self.driven | self.keyed
        if old in animated or new in animated:
            raise Obstacle("its delta rotation is animated. Bake that into the rotation first")
        delta = quaternion.IDENTITY
        if owner.rotation_mode != "AXIS_ANGLE":
            delta = modes.to_quaternion(getattr(owner, old), owner.rotation_mode)
        if mode != "AXIS_ANGLE":
            yield Setting(owner, new, modes.from_quaternion(delta, mode))
        elif quaternion.angle_between(delta, quaternion.IDENTITY) > 1e-6:
            raise Obstacle("Axis Angle has no delta rotation. Clear the object's first")


def _splitters(obj: bpy.types.Object, users: set[Any]) -> Iterator[tuple[str | None, str]]:
    """The owners by whose order a Child Of constraint picks axes, and who has that constraint."""
    objects = [user for user in users if isinstance(user, bpy.types.Object)]
    for holder in (holder for user in objects for holder in owners_of(user, None)):
        for constraint in holder.constraints:
            if not isinstance(constraint, bpy.types.ChildOfConstraint):
                continue
            if len({getattr(constraint, f"use_rotation_{axis}") for axis in "xyz"}) > 1:
                if constraint.target == obj:
                    yield (obj.pose and constraint.subtarget) or None, holder.name
                if holder.id_data == obj:
                    yield bone_name(holder), holder.name


def _readers(obj: bpy.types.Object, users: set[Any]) -> Iterator[tuple[str, _Reader]]:
    """Every driver variable in the file that reads the object, with the variable's type."""
    for data in users:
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
