"""Actions and their slots: finding, assigning and copying them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ..errors import PosewrightError
from . import channels, versions
from .curves import CurveKey, plays

CLIP_NAME = "posewright_clip"
"""The property of an imported action that holds its name in the file, which importers change."""


@dataclass(frozen=True)
class Clip:
    """The animation of one object in an action: the action, and its slot where there are slots."""

    action: bpy.types.Action
    slot: Any = None

    @property
    def name(self) -> str:
        return self.action.name

    def curves(self) -> list[bpy.types.FCurve]:
        container = versions.curve_container(self.action, self.slot)
        return list(container.fcurves) if container else []

    def playing_curves(self) -> dict[CurveKey, bpy.types.FCurve]:
        """The curves that playback does not skip."""
        return {
            (curve.data_path, curve.array_index): curve for curve in self.curves() if plays(curve)
        }

    def find(self, path: str, index: int = 0) -> bpy.types.FCurve | None:
        container = versions.curve_container(self.action, self.slot)
        return container.fcurves.find(path, index=index) if container else None

    def ensure(self, path: str, index: int, group: str | None) -> bpy.types.FCurve:
        """The curve for a channel, made in `group` if there is none."""
        container = versions.curve_container(self.action, self.slot, create=True)
        curve = container.fcurves.find(path, index=index)
        if curve is None:
            curve = container.fcurves.new(path, index=index)
            if group is not None:
                curve.group = container.groups.get(group) or container.groups.new(group)
        return curve

    def remove(self, curve: bpy.types.FCurve) -> None:
        versions.curve_container(self.action, self.slot).fcurves.remove(curve)

    def key_range(self) -> tuple[float, float] | None:
        """The first and last key, in the action's own time."""
        ranges = [curve.range() for curve in self.curves() if not curve.is_empty]
        return (min(r[0] for r in ranges), max(r[1] for r in ranges)) if ranges else None

    def bone_names(self) -> set[str]:
        names = {channels.split_path(curve.data_path)[0] for curve in self.curves()}
        return {name for name in names if name is not None}

    def copy(self, name: str) -> "Clip":
        action: Any = self.action.copy()
        action.name = name
        action.use_fake_user = False
        return Clip(action, versions.same_slot(action, self.slot))


def new_clip(obj: bpy.types.Object, name: str) -> Clip:
    action = bpy.data.actions.new(name)
    return Clip(action, versions.new_slot(action, obj.name))


def clip_of(user: Any) -> Clip | None:
    """The clip that animation data, an NLA strip or an Action constraint plays."""
    if user is None or user.action is None:
        return None
    return Clip(user.action, versions.assigned_slot(user))


def active_clip(obj: bpy.types.Object) -> Clip | None:
    return clip_of(obj.animation_data)


def clips_in(action: bpy.types.Action) -> list[Clip]:
    return [Clip(action, slot) for slot in versions.slots_of(action)]


def find_clip(obj: bpy.types.Object, action: bpy.types.Action | str) -> Clip:
    """The part of an action, given itself or by name, that suits `obj` best."""
    own = [clip for user in (obj.animation_data, *nla_strips(obj)) if (clip := clip_of(user))]
    if isinstance(action, str):
        action = next((c.action for c in own if c.action.get(CLIP_NAME) == action), action)
    if isinstance(action, str):
        if action not in bpy.data.actions:
            known = ", ".join(f"'{name}'" for name in bpy.data.actions.keys()[:20]) or "none"
            raise PosewrightError(f"There is no action '{action}'. The file has: {known}.")
        action = bpy.data.actions[action]
    for clip in own:
        if clip.action == action and clip.curves():
            return clip
    bones = {bone.name for bone in channels.pose_bones(obj)}
    clips = clips_in(action)
    if not clips:
        raise PosewrightError(f"The action '{action.name}' animates no object. Choose another.")
    return max(
        clips,
        key=lambda clip: (
            len(clip.bone_names() & bones),
            clip.slot is not None and clip.slot.name_display == obj.name,
        ),
    )


def nla_strips(obj: bpy.types.Object) -> Iterator[bpy.types.NlaStrip]:
    """Every strip on every track, those inside meta strips too."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    pending = [strip for track in tracks for strip in track.strips]
    while pending:
        strip = pending.pop(0)
        pending += strip.strips
        yield strip


def playing_strips(obj: bpy.types.Object) -> list[bpy.types.NlaStrip]:
    """The strips on tracks that play. With any, the active action is a layer among others."""
    animation = obj.animation_data
    if animation is None or not animation.use_nla:
        return []
    solo = [track for track in animation.nla_tracks if track.is_solo]
    tracks = solo or [track for track in animation.nla_tracks if not track.mute]
    return [strip for track in tracks for strip in track.strips]


def tweaked_strip(obj: bpy.types.Object) -> bpy.types.NlaStrip | None:
    """The strip whose action is being edited in tweak mode."""
    animation = obj.animation_data
    if animation is None or not animation.use_tweak_mode:
        return None
    strips = [strip for strip in nla_strips(obj) if strip.action == animation.action]
    return max(strips, key=lambda strip: bool(strip.active), default=None)


def is_layered(obj: bpy.types.Object) -> bool:
    """Whether the NLA stands between the active action's curves and what plays."""
    return bool(playing_strips(obj)) or tweaked_strip(obj) is not None


def driven_paths(obj: bpy.types.Object) -> set[str]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return {curve.data_path for curve in drivers if not curve.mute}


def assign(obj: bpy.types.Object, clip: Clip) -> None:
    """Make `clip` the active one; in tweak mode, the clip of the strip being edited."""
    animation: Any = obj.animation_data or obj.animation_data_create()
    strip = tweaked_strip(obj)
    if strip is None:
        versions.assign_action(animation, clip.action, clip.slot)
        return
    animation.use_tweak_mode = False
    versions.assign_action(strip, clip.action, clip.slot)
    animation.use_tweak_mode = True


def require_editable(obj: bpy.types.Object) -> None:
    """Blender lets Python change linked data, then drops the change when the file is saved."""
    if not obj.is_editable:
        raise PosewrightError(
            f"'{obj.name}' is linked from a library and cannot be changed. "
            "Make a library override of it first."
        )


def clip_to_write(obj: bpy.types.Object, label: str, *, overwrite: bool = False) -> Clip:
    """Assign and return the clip that a job writes to: a copy named after `label`.

    The original is kept with a fake user. With `overwrite` it is itself returned, unless linked.
    """
    require_editable(obj)
    original = active_clip(obj)
    if original is None:
        clip = new_clip(obj, f"{obj.name} {label}")
    elif overwrite and original.action.is_editable and not original.action.override_library:
        clip = original
    else:
        original.action.use_fake_user = True
        clip = original.copy(f"{original.name.removesuffix(f' {label}')} {label}")
    if clip.slot is None:
        clip = Clip(clip.action, versions.new_slot(clip.action, obj.name))
    if clip != original:
        assign(obj, clip)
    return clip


def missing_bones(obj: bpy.types.Object, clip: Clip) -> list[str]:
    """Bones that the clip has curves for and the object lacks."""
    return sorted(clip.bone_names() - {bone.name for bone in channels.pose_bones(obj)})
