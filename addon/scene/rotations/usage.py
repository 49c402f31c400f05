"""Every clip that an object uses, or that is meant for it."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import bpy

from ...errors import PosewrightError
from .. import actions, versions
from ..actions import Clip
from ..top_layer import set_aside
from .tracks import CurveIndex, index_curves, owners_of, rotation_path


@dataclasses.dataclass
class Usage:
    """A clip, and the animation data, NLA strips and Action constraints that play it."""

    clip: Clip
    users: list[Any]
    curves: CurveIndex
    shared: bool
    """Whether another object plays it too."""

    @property
    def is_retimed(self) -> bool:
        """Whether it is played at times between its frames."""
        return any(map(_is_retimed, self.users))

    @property
    def constraints(self) -> list[bpy.types.ActionConstraint]:
        return [user for user in self.users if isinstance(user, bpy.types.ActionConstraint)]

    @property
    def needs_copy(self) -> bool:
        return self.shared or not is_local(self.clip.action)

    def make_own(self, obj: bpy.types.Object) -> None:
        """Give the object a copy, if the clip is not its to change."""
        if not self.needs_copy:
            return
        self.clip = self.clip.copy(f"{self.clip.name} {obj.name}")
        self.curves, self.shared = index_curves(self.clip), False
        for user in self.users:
            if isinstance(user, bpy.types.NlaStrip):
                span = user.action_frame_start, user.action_frame_end
                versions.assign_action(user, self.clip.action, self.clip.slot)
                user.action_frame_start, user.action_frame_end = span
            else:
                versions.assign_action(user, self.clip.action, self.clip.slot)


def is_local(data: Any) -> bool:
    """Whether changes to a data-block are saved with the file."""
    return bool(data.is_editable and not data.override_library)


def _played(obj: bpy.types.Object) -> Iterator[tuple[Any, Clip]]:
    """Everything on the object that plays a clip, with that clip."""
    users: list[Any] = [obj.animation_data, *actions.nla_strips(obj)]
    for owner in owners_of(obj, None):
        users += (constraint for constraint in owner.constraints if constraint.type == "ACTION")
    yield from ((user, clip) for user in users if (clip := actions.clip_of(user)))
    if clip := set_aside(obj):
        yield obj.animation_data, clip


def _other_objects(obj: bpy.types.Object) -> list[bpy.types.Object]:
    # The original of a library override is in the file too, but in no scene.
    return [o for o in bpy.data.objects if o != obj and (o.is_editable or o.users_scene)]


def played_by_others(obj: bpy.types.Object) -> set[Clip]:
    return {clip for other in _other_objects(obj) for _, clip in _played(other)}


def find_usages(obj: bpy.types.Object) -> tuple[list[Usage], list[Usage]]:
    """The object's clips, and the unassigned ones that may be its own but cannot be changed."""
    others, taken = _other_objects(obj), played_by_others(obj)
    usages: dict[Clip, Usage] = {}
    for user, clip in _played(obj):
        if clip not in usages:
            usages[clip] = Usage(clip, [], index_curves(clip), clip in taken)
        usages[clip].users.append(user)
    if actions.tweaked_strip(obj) and any(usage.needs_copy for usage in usages.values()):
        raise PosewrightError(
            f"'{obj.name}' needs its own copy of a shared or linked action. "
            "Leave the NLA's tweak mode first."
        )

    doubtful = []
    for clip in (clip for action in bpy.data.actions for clip in actions.clips_in(action)):
        if clip not in usages and clip not in taken:
            names, index = clip.bone_names(), index_curves(clip)
            fit = _fit(obj, clip, names)
            rivals = (other for other in others if fit and _would_turn(other, index))
            rival = max((_fit(other, clip, names) for other in rivals), default=0.0)
            if fit > 0.0 and fit >= rival:
                usage = Usage(clip, [], index, shared=fit == rival)
                if usage.needs_copy:
                    doubtful.append(usage)
                else:
                    usages[clip] = usage
    return list(usages.values()), doubtful


def _would_turn(obj: bpy.types.Object, index: CurveIndex) -> bool:
    """Whether any of a clip's rotation curves are of the modes that an object has."""
    return any(rotation_path(owner) in index for owner in owners_of(obj, None))


def _fit(obj: bpy.types.Object, clip: Clip, bones: set[str]) -> float:
    """How well an unassigned clip suits an object; 0 for not at all."""
    slot_name = clip.slot.name_display if clip.slot else None
    is_named = slot_name == obj.name or clip.name.startswith(f"{obj.name}Action")
    if not bones:
        return 1.0 if is_named else 0.5 * (obj.animation_data is not None and obj.pose is None)
    matches = len(bones.intersection(obj.pose.bones.keys())) if obj.pose else 0
    return float(matches) if 2 * matches >= len(bones) else 0.0


def _is_retimed(user: Any) -> bool:
    if not isinstance(user, bpy.types.NlaStrip):
        return isinstance(user, bpy.types.ActionConstraint)
    offsets = [user.frame_start - user.action_frame_start]
    if user.repeat > 1.0 or user.use_reverse:
        offsets += [user.action_frame_start, user.action_frame_end]
    in_step = abs(user.scale - 1.0) < 1e-6 and all(abs(x - round(x)) < 1e-3 for x in offsets)
    return user.use_animated_time or not in_step
