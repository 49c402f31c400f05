"""A file's clips. One may move several objects, as a glTF animation or an FBX stack does.

An imported action keeps its clip's name in the custom property `CLIP_NAME`. A job's copy inherits
it, and so takes the original's place when the file is written. `pin_name` does the same for an
action that was not imported.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from .. import actions, capacity, channels, versions
from ..actions import CLIP_NAME, Clip
from . import temporary

PINNED_NAME = "posewright_pinned_name"

_ANIMATED_DATA = ("objects", "shape_keys", "cameras", "materials")
_FRAME_SLACK = 0.02


@dataclasses.dataclass
class Take:
    name: str
    clips: dict[Any, Clip] = dataclasses.field(default_factory=dict)
    """By the object, or other data such as shape keys, that each animates."""

    def span(self) -> tuple[int, int]:
        """The whole frames that cover the take."""
        ranges = [found for clip in self.clips.values() if (found := _range(clip))]
        first = math.floor(min(start for start, _ in ranges) + _FRAME_SLACK)
        return first, math.ceil(max(end for _, end in ranges) - _FRAME_SLACK)

    def frames(self) -> tuple[int, int]:
        """The span, unless it is too long to write."""
        first, last = self.span()
        bones = sum(len(channels.pose_bones(obj)) for obj in self.objects())
        capacity.check_size(self.name, last - first + 1, bones, whole=True)
        return first, last

    def part(self, *owners: Any) -> "Take":
        return Take(self.name, {owner: self.clips[owner] for owner in owners})

    def objects(self) -> list[bpy.types.Object]:
        return [owner for owner in self.clips if isinstance(owner, bpy.types.Object)]


def _range(clip: Clip) -> tuple[float, float] | None:
    action = clip.action
    return (action.frame_start, action.frame_end) if action.use_frame_range else clip.key_range()


def animated_data() -> list[Any]:
    """Everything with animation data that a file format can animate, largest rig first."""
    found = [
        one for kind in _ANIMATED_DATA for one in getattr(bpy.data, kind) if one.animation_data
    ]
    in_use = [one for one in found if not isinstance(one, bpy.types.Object) or one.users_scene]
    return sorted(in_use, key=lambda one: -bone_count(one))


def bone_count(owner: Any) -> int:
    return len(owner.pose.bones) if getattr(owner, "pose", None) else 0


def name_of(clip: Clip) -> str:
    return clip.action.get(CLIP_NAME) or clip.action.get(PINNED_NAME, clip.name)


def pin_name(clip: Clip) -> None:
    """Have copies of the clip go by its name."""
    if not _is_imported(clip):
        clip.action[PINNED_NAME] = name_of(clip)


def _is_imported(clip: Clip) -> bool:
    return clip.action.get(CLIP_NAME) is not None


def stash(owner: Any, clip: Clip, name: str) -> Any:
    """Put a clip on a new, muted NLA track, as Blender's Stash does. Returns the track."""
    track = owner.animation_data.nla_tracks.new()
    track.name, track.mute = name, True
    versions.assign_action(track.strips.new(name, 0, clip.action), clip.action, clip.slot)
    return track


def stash_active() -> None:
    """Stash each active action that is in no strip, so that it stays a clip when displaced."""
    for owner in animated_data():
        clip = actions.active_clip(owner)
        if (
            clip
            and clip.key_range()
            and clip not in map(actions.clip_of, actions.nla_strips(owner))
        ):
            stash(owner, clip, name_of(clip))


def spare_actions(objects: list[bpy.types.Object]) -> list[str]:
    """Actions for these objects' bones that nothing plays, and so are not clips."""
    bones = {bone.name for obj in objects for bone in channels.pose_bones(obj)}
    return [
        action.name
        for action in bpy.data.actions
        if action.users == action.use_fake_user
        and any(clip.bone_names() & bones for clip in actions.clips_in(action))
    ]


def find_takes() -> list[Take]:
    """Every active action and NLA strip, grouped by clip name, the active ones first."""
    owners = animated_data()
    users = [(owner, owner.animation_data) for owner in owners]
    users += [(owner, strip) for owner in owners for strip in [*actions.nla_strips(owner)][::-1]]
    found: dict[str, Take] = {}
    for owner, user in users:
        clip = actions.clip_of(user)
        if clip and clip.key_range():
            found.setdefault(name_of(clip), Take(name_of(clip))).clips.setdefault(owner, clip)
    return list(found.values())


def takes_to_write(order: Sequence[str] = ()) -> list[Take]:
    """Like `find_takes`, but the actions that a .blend plays together make one take.

    Those named in `order` come last, in that order.
    """
    found = find_takes()
    together = [take for take in found if _is_active_by_hand(take)]
    for take in together[1:]:
        if take.clips.keys().isdisjoint(together[0].clips):
            together[0].clips |= take.clips
            found.remove(take)
    return sorted(found, key=lambda take: order.index(take.name) if take.name in order else -1)


def _is_active_by_hand(take: Take) -> bool:
    return any(
        not _is_imported(clip) and actions.active_clip(owner) == clip
        for owner, clip in take.clips.items()
    )


def is_active(take: Take) -> bool:
    return all(actions.active_clip(owner) == clip for owner, clip in take.clips.items())


@contextlib.contextmanager
def playing(clips: dict[Any, Clip | None]) -> Iterator[None]:
    """Play each owner's clip, or nothing, alone: without NLA layers, at full influence."""
    with contextlib.ExitStack() as undo:
        for owner, clip in clips.items():
            animation = owner.animation_data or owner.animation_data_create()
            alone = {"use_nla": False, "action_influence": 1.0, "action_blend_type": "REPLACE"}
            undo.enter_context(temporary.setting(animation, use_tweak_mode=False, **alone))
            undo.callback(assign, animation, actions.clip_of(animation))
            assign(animation, clip)
        yield


def assign(user: Any, clip: Clip | None) -> None:
    versions.assign_action(user, clip and clip.action, clip and clip.slot)


def cast_of(take: Take) -> dict[Any, Clip | None]:
    """What to play for a take: its clips, while other imported clips stop.

    In a .blend, the rest of the scene goes on, as constraints may follow it.
    """
    if any(map(_is_imported, take.clips.values())):
        return dict.fromkeys(animated_data()) | take.clips
    return dict(take.clips)


def replace(owner: Any, old: Clip, new: Clip) -> None:
    """Put a clip in another's place: as the active action, and in NLA strips."""
    with temporary.setting(owner.animation_data, use_tweak_mode=False):
        for user in (owner.animation_data, *actions.nla_strips(owner)):
            if actions.clip_of(user) == old:
                assign(user, new)


def rotation_modes(found: list[Take]) -> dict[tuple[str, str | None], str]:
    """The mode of each object, and each of its bones, whose rotation the takes key."""
    modes = {}
    for take in found:
        for obj in take.objects():
            for curve in take.clips[obj].curves():
                bone, prop = channels.split_path(curve.data_path)
                owner: Any = obj if bone is None else obj.pose and obj.pose.bones.get(bone)
                if owner and prop == channels.rotation_property(owner.rotation_mode):
                    modes[obj.name, bone] = owner.rotation_mode
    return modes
