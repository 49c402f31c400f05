"""Everything that a clip animates, sampled on its own and written out as a new action."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.rotation import modes
from ...core.steps import Steps, finish
from ...errors import PosewrightError
from .. import actions, capacity, channels, curves, sampling, scratch
from ..actions import Clip
from ..curves import INTERPOLATION, CurveKey, Keys
from ..sampling import Place
from .bones import REST, property_of, require_animatable, require_usable

TrackKey = tuple[str | None, str]
"""A bone's name, or None for the object, and "location", "rotation" or "scale"."""

_MODE: Any = bpy.types.Object.bl_rna.properties["rotation_mode"]
_MODE_NUMBERS = {item.identifier: item.value for item in _MODE.enum_items}


@dataclass
class Setting:
    """A curve that is no part of a transform, such as an IK switch."""

    values: Floats
    group: str | None
    is_stepped: bool


@dataclass
class Take:
    """Arrays have a row for each frame. Rotations are quaternions, whatever the mode."""

    obj: bpy.types.Object
    length: int
    to_world: Floats
    """The object's matrix on the first frame."""
    tracks: dict[TrackKey, Floats] = field(default_factory=dict)
    settings: dict[CurveKey, Setting] = field(default_factory=dict)
    unplayed: set[str] = field(default_factory=set)
    """The owners whose rotation is keyed only in a mode that they are not in."""

    def track(self, bone: str | None, part: str) -> Floats:
        """A track; if it is not keyed, the value that its owner has now."""
        if (bone, part) in self.tracks:
            return self.tracks[bone, part]
        owner = owner_of(self.obj, bone)
        values = np.array(getattr(owner, property_of(owner, part))[:])
        if part == "rotation":
            values = modes.to_quaternion(values, owner.rotation_mode)
        return np.tile(values, (self.length, 1))


def owner_of(obj: bpy.types.Object, bone: str | None) -> channels.Owner:
    return obj if bone is None else channels.pose_bone(obj, bone)


def require_new_action(obj: bpy.types.Object) -> None:
    require_animatable(obj)
    if actions.tweaked_strip(obj):
        raise PosewrightError(
            f"'{obj.name}' is in NLA tweak mode, where it cannot take a new action. "
            "Press Tab in the NLA editor to leave it."
        )


def clip_range(clip: Clip) -> tuple[float, float]:
    """The action's manual frame range if it has one, else its first and last key."""
    keyed = clip.key_range()
    if keyed is None:
        raise PosewrightError(f"The action '{clip.name}' has no keys. Choose another.")
    action = clip.action
    return (action.frame_start, action.frame_end) if action.use_frame_range else keyed


def require_motion(clip: Clip, first: float, last: float) -> None:
    """Refuse a range in which the clip only holds its first or last pose."""
    start, end = clip_range(clip)
    is_outside = start < end and first < last and (first >= end or last <= start)
    if is_outside and not any(map(curves.active_modifiers, clip.curves())):
        raise PosewrightError(
            f"'{clip.name}' has no motion in those frames. Give a part of {start:g} to {end:g}."
        )


def frames_from(obj: bpy.types.Object, first: float, count: int, step: float = 1.0) -> Floats:
    capacity.check_size(obj.name, count, len(channels.pose_bones(obj)))
    return first + step * np.arange(count)


def play_alone(place: Place, clip: Clip, times: Floats, start: Take | None = None) -> Steps[Floats]:
    """The world matrices of an object or a bone while nothing but `clip` animates it.

    What the clip does not key is as on the first frame of `start`, or else as it is now.
    """
    with scratch.stand_in(place.obj) as copy:
        actions.assign(copy, clip)
        for (bone, part), track in start.tracks.items() if start else ():
            owner = owner_of(copy, bone)
            values = (
                modes.from_quaternion(track[0], owner.rotation_mode)
                if part == "rotation"
                else track[0]
            )
            setattr(owner, property_of(owner, part), values)
        animation: Any = copy.animation_data
        animation.use_nla, animation.action_influence = False, 1.0
        animation.action_blend_type = "REPLACE"
        [matrices] = yield from sampling.sample_places([Place(copy, place.bone)], times)
    return matrices


def read_take(obj: bpy.types.Object, clip: Clip, times: Floats) -> Take:
    take = Take(obj, len(times), finish(play_alone(Place(obj), clip, times[:1]))[0])
    playing = clip.playing_curves()
    paths = {path for path, _ in playing}
    for bone in (None, *(bone.name for bone in channels.pose_bones(obj))):
        owner = owner_of(obj, bone)
        for part in ("location", "scale"):
            if (path := channels.data_path(owner, part)) in paths:
                paths.remove(path)
                take.tracks[bone, part] = curves.sample_channel(playing, owner, part, times)
                require_usable(owner, part, times, take.tracks[bone, part])
        if (rotations := _read_rotations(owner, playing, times)) is not None:
            paths.discard(channels.data_path(owner, property_of(owner, "rotation")))
            take.tracks[bone, "rotation"] = rotations
        if (path := channels.data_path(owner, "rotation_mode")) in paths:
            # The result is keyed in the present mode, and must ask for that one throughout.
            paths.remove(path)
            number = np.full(len(times), float(_MODE_NUMBERS[owner.rotation_mode]))
            take.settings[path, 0] = Setting(number, channels.group_name(owner), is_stepped=True)
        if (bone, "rotation") not in take.tracks and any(
            channels.data_path(owner, prop) in paths for prop in channels.ROTATION_PROPERTIES
        ):
            take.unplayed.add(owner.name)
    if not take.tracks:
        raise PosewrightError(
            f"'{clip.name}' moves no part of '{obj.name}'. Choose an action made for it."
        )
    for key, curve in playing.items():
        if key[0] in paths:
            is_stepped = (
                curves.read_field(curve, "interpolation") == INTERPOLATION["CONSTANT"]
            ).all()
            group = curve.group.name if curve.group else None
            take.settings[key] = Setting(curves.sample(curve, times), group, bool(is_stepped))
    return take


def _read_rotations(
    owner: channels.Owner, playing: dict[CurveKey, Any], times: Floats
) -> Floats | None:
    """The rotations that play, if any are keyed. An action may key the rotation mode as well."""
    frames_in: dict[str, Any] = {owner.rotation_mode: slice(None)}
    if mode_curve := playing.get((channels.data_path(owner, "rotation_mode"), 0)):
        numbers = curves.sample(mode_curve, times).round()
        frames_in = {mode: numbers == n for mode, n in _MODE_NUMBERS.items() if n in numbers}
    rotations, is_keyed = np.tile(REST.rotation, (len(times), 1)), False
    for mode, rows in frames_in.items():
        prop = channels.rotation_property(mode)
        path = channels.data_path(owner, prop)
        is_keyed |= any((path, index) in playing for index in range(4))
        if is_keyed or mode_curve:
            values = curves.sample_channel(playing, owner, prop, times[rows])
            require_usable(owner, prop, times[rows], values)
            rotations[rows] = modes.to_quaternion(values, mode)
    return rotations if is_keyed else None


def write_take(take: Take, name: str, first: int, like: Clip) -> Clip:
    """Key `take` from frame `first` in a new action, and assign it. The one it replaces is kept.

    Rotations start with numbers near those at the start of the clip `like`.
    """
    obj, frames = take.obj, first + np.arange(take.length, dtype=np.float64)
    playing, start = like.playing_curves(), frames[:1]
    clip = actions.new_clip(obj, name)
    for (bone, part), values in take.tracks.items():
        owner = owner_of(obj, bone)
        prop = property_of(owner, part)
        if part == "rotation":
            [near] = curves.sample_channel(playing, owner, prop, start)
            values = modes.track(values, owner.rotation_mode, near)
        for index, channel in enumerate(values.T):
            curve = clip.ensure(channels.data_path(owner, prop), index, channels.group_name(owner))
            curves.write_keys(curve, _without_holds(frames, channel, "LINEAR"))
    for key, setting in take.settings.items():
        keys = _without_holds(
            frames, setting.values, "CONSTANT" if setting.is_stepped else "LINEAR"
        )
        curves.write_keys(clip.ensure(*key, setting.group), keys)
    if replaced := actions.active_clip(obj):
        replaced.action.use_fake_user = True
    actions.assign(obj, clip)
    obj.update_tag(refresh={"TIME"})
    return clip


def repeat(obj: bpy.types.Object, clip: Clip, travelling: Collection[str | None]) -> None:
    """Make every curve a cycle. The locations of `travelling` add up from lap to lap."""
    paths = {channels.data_path(owner_of(obj, bone), "location") for bone in travelling}
    for curve in clip.curves():
        cycles: Any = curve.modifiers.new("CYCLES")
        if curve.data_path in paths:
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"


def _without_holds(frames: Floats, values: Floats, interpolation: str) -> Keys:
    """A key on every frame but those inside a hold."""
    moves = np.diff(values.astype(np.float32)) != 0.0
    needed = np.append(True, moves) | np.append(moves, True)
    return Keys.at(frames[needed], values[needed], interpolation)
