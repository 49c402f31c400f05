"""Which part of a rig carries the character along, and which channels can move all of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import transforms
from ...core.arrays import Floats
from ...core.blending.crossfade import GROUND, Placement
from ...core.rotation import modes, quaternion
from ...core.steps import Steps
from .. import channels, constraints
from ..actions import Clip
from ..rig import read_rig
from ..sampling import Place
from .bones import PARTS
from .takes import Take, play_alone

ON_THE_SPOT = 0.15
"""The share of a rig's size that it can move without going anywhere."""

_BODY_NAME = re.compile(r"root|hip|pelvis|torso|cog|master|body", re.IGNORECASE)
_ADOPTING = {"CHILD_OF", "ARMATURE"}
_PLACING = {*_ADOPTING, "COPY_LOCATION", "COPY_TRANSFORMS"}
_STILL = 1e-5


def find_root(takes: Sequence[Take], bone: str | None = None) -> Place | None:
    """The bone asked for; else the lowest trunk bone that travels; else the highest that moves."""
    obj = takes[0].obj
    if bone:
        return Place(obj, channels.pose_bone(obj, bone).name)
    bones = channels.pose_bones(obj)
    family = _family_sizes(bones)
    # A hand or a foot control may move when the body does not, and is no root.
    bodies = sorted(
        (
            each.name
            for each in bones
            if not each.bone.use_connect
            and (4 * family[each.name] > len(bones) or _BODY_NAME.search(each.name))
        ),
        key=lambda name: -family[name],
    )
    shifting = [name for name in (None, *bodies) if _changes(takes, name, "location")]
    if not shifting:
        turning = [name for name in (*bodies, None) if _changes(takes, name, "rotation")]
        return Place(obj, turning[0] or "") if turning else None
    # Clips from different sources may travel by the object, by a root bone or by the hips.
    root, stride = shifting[0], ON_THE_SPOT * size_of(takes[0])
    for name in filter(None, shifting[1:]):
        above = [each.name for each in channels.pose_bone(obj, name).parent_recursive]
        is_trunk = 4 * family[name] > len(bones)
        if root in (None, *above) and is_trunk and _reach(takes, name) > stride:
            root = name
    return Place(obj, root or "")


def find_movers(takes: Sequence[Take], root: Place) -> list[str | None]:
    """The owners that together move the whole character. The first one carries `root`.

    Still bones above the root are passed over where that is safe, so that they stay still.
    """
    if not root.bone or any(_changes(takes, None, part) for part in PARTS):
        return [None]
    bones = channels.pose_bones(root.obj)
    acting = {
        name: {each.type for each in found}
        for name, found in constraints.acting_on(root.obj).items()
    }
    movers = [b for b in bones if not b.parent and not acting.get(b.name, set()) & _PLACING]
    lead: Any = channels.pose_bone(root.obj, root.bone)
    line = [lead, *lead.parent_recursive]
    is_adopting = any(kinds & _ADOPTING for kinds in acting.values())
    for bone in line[:0:-1]:
        is_still = not any(_changes(takes, bone.name, part) for part in PARTS)
        is_tied = any(child.bone.use_connect or child.name in acting for child in bone.children)
        if is_adopting or is_tied or not is_still or bone not in movers:
            break
        movers = [*(other for other in movers if other != bone), *bone.children]
    family = _family_sizes(bones)
    movers.sort(key=lambda bone: (bone not in line, -family[bone.name]))
    return [bone.name for bone in movers] or [None]


def play_root(root: Place, clip: Clip, times: Floats, take: Take) -> Steps[Placement]:
    """Where `root` is in the world while `clip`, the source of `take`, alone plays."""
    matrices = yield from play_alone(root, clip, times, take)
    return Placement(matrices[:, :3, 3], _orientation(matrices))


def size_of(take: Take) -> float:
    """The extent of the rig at rest, in the world."""
    obj, to_world = take.obj, take.to_world
    rest = [bone.bone for bone in channels.pose_bones(obj)]
    ends = np.array(
        [end for bone in rest for end in (bone.head_local, bone.tail_local)] or obj.bound_box
    )
    return float(np.ptp(ends @ to_world[:3, :3].T, axis=0).max()) or 1.0


@dataclass(frozen=True)
class Space:
    """How an owner's location and rotation channels lie in the world."""

    origin: Floats
    axes: Floats
    rotation: Floats

    def to_world(self, location: Floats, rotation: Floats) -> Placement:
        return Placement(
            self.origin + location @ self.axes.T, quaternion.multiply(self.rotation, rotation)
        )

    def to_channels(self, placement: Placement) -> tuple[Floats, Floats]:
        return (
            (placement.position - self.origin) @ np.linalg.pinv(self.axes).T,
            quaternion.multiply(quaternion.conjugate(self.rotation), placement.rotation),
        )


def space_of(take: Take, bone: str | None) -> Space:
    """An owner's space, on the first frame of `take`."""
    obj, to_world = take.obj, take.to_world
    if bone is None:
        parent = np.eye(4)
        if obj.parent is not None:
            location, rotation, scale = (take.track(None, part)[0] for part in PARTS)
            basis = transforms.compose(
                location + obj.delta_location[:],
                quaternion.multiply(_delta_rotation(obj), rotation),
                scale * obj.delta_scale[:],
            )
            parent = to_world @ np.linalg.pinv(basis)
        origin = transforms.apply(parent, np.array(obj.delta_location))
        rotation = quaternion.multiply(_orientation(parent), _delta_rotation(obj))
        return Space(origin, parent[:3, :3], rotation)
    rig = read_rig(obj, [bone])
    location, rotation, scale = (
        np.tile([take.track(name, part)[0] for name in rig.names], (4, 1, 1)) for part in PARTS
    )
    # Four poses of the bone: at rest, and moved one unit along each of its location axes.
    location[:, -1], rotation[:, -1], scale[:, -1] = np.eye(4, 3, -1), quaternion.IDENTITY, 1.0
    world = to_world @ rig.forward(location, rotation, scale)[:, -1]
    origin = world[0, :3, 3]
    return Space(origin, (world[1:, :3, 3] - origin).T, _orientation(world[0]))


def _delta_rotation(obj: Any) -> Floats:
    if obj.rotation_mode == "AXIS_ANGLE":
        return quaternion.IDENTITY
    values = getattr(obj, f"delta_{channels.rotation_property(obj.rotation_mode)}")
    return modes.to_quaternion(np.array(values), obj.rotation_mode)


def _reach(takes: Sequence[Take], bone: str) -> float:
    """How far a bone's own location takes it along the ground, within the takes or between them."""
    locations = np.concatenate([take.track(bone, "location") for take in takes])
    moves = locations @ space_of(takes[0], bone).axes.T
    return float(np.linalg.norm(np.ptp(moves * GROUND, axis=0)))


def _orientation(matrices: Floats) -> Floats:
    return quaternion.from_matrix(transforms.rotation_part(matrices[..., :3, :3]))


def _changes(takes: Sequence[Take], bone: str | None, part: str) -> bool:
    """Whether a track has more than one value, within the takes or between them."""
    tracks = [take.tracks[bone, part] for take in takes if (bone, part) in take.tracks]
    return bool(tracks) and bool(np.ptp(np.concatenate(tracks), axis=0).max() > _STILL)


def _family_sizes(bones: list[Any]) -> dict[str, int]:
    """For each bone, itself and all below it."""
    sizes = dict.fromkeys((bone.name for bone in bones), 1)
    for bone in bones:
        for ancestor in bone.parent_recursive:
            sizes[ancestor.name] += 1
    return sizes
