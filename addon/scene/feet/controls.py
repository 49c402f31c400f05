"""Which bones must be keyed to move a foot or the hips, on rigs where constraints come between."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...errors import PosewrightError
from .. import actions, channels, sampling
from ..lineage import Lineage
from .finding import Foot

_FOLLOWING = {"COPY_TRANSFORMS", "COPY_ROTATION"}
_PLACING = {"COPY_TRANSFORMS", "COPY_LOCATION"}


@dataclasses.dataclass(frozen=True)
class Chain:
    """Bones whose rotations place a foot."""

    upper: str
    lower: str
    end: str | None

    @property
    def bones(self) -> list[str]:
        return [self.upper, self.lower, *([self.end] if self.end else [])]


@dataclasses.dataclass(frozen=True)
class Controls:
    """A leg that switches between FK and IK during the clip has both chains and handles."""

    chains: tuple[Chain, ...]
    handles: tuple[str, ...]
    """Bones that carry the foot: IK controls, and feet that do not hang from their legs."""
    objects: tuple[bpy.types.Object, ...]
    """IK targets that are not bones."""
    riders: tuple[str, ...]
    """Feet that ride on a shin under IK, and are turned by their own keys."""
    toes: tuple[str, ...]


class Wiring:
    """What follows what in a rig, over some frames."""

    def __init__(self, obj: bpy.types.Object, frames: Floats) -> None:
        self._obj = obj
        self._lineage = Lineage(obj)
        self._acting = self._lineage.acting
        self._driven = actions.driven_paths(obj)
        kinds = {"IK", *_FOLLOWING, *_PLACING}
        paths = [c.path_from_id() for cs in self._acting.values() for c in cs if c.type in kinds]
        influences = sampling.sample_values(obj, [f"{path}.influence" for path in paths], frames)
        self._influences = dict(zip(paths, influences, strict=True))

    def controls(self, foot: Foot) -> Controls:
        chains, handles, objects, riders = [], [], [], []
        for lower in self._sources(foot.lower):
            iks = [c for c in self._acting.get(lower, ()) if c.type == "IK" and self._ever(c)]
            objects += [ik.target for ik in iks if self._is_loose_object(ik)]
            handles += [self._handle(foot, ik, lower) for ik in iks if ik.target not in objects]
            if not any(self._always(ik) for ik in iks):
                chains.append(self._chain(foot, lower))
            elif (end := self._end_below(foot, lower)) and self._is_free(end):
                riders.append(end)
        if foot.end and not (handles or objects or any(chain.end for chain in chains)):
            handles += self._sources(foot.end)
        toes = [toe for toe in self._sources(foot.toe) if self._is_free(toe)] if foot.toe else []
        return Controls(
            tuple(chains), tuple(dict.fromkeys(handles)), tuple(objects), tuple(riders), tuple(toes)
        )

    def carriers(self, bone: str) -> list[str]:
        return self._lineage.line(bone)

    def hips(self, feet: Sequence[Foot]) -> list[str]:
        """What moves the body but not a root on the floor: one bone, or else one for each leg."""
        lines = [self._movable_above(foot.upper) for foot in feet]
        shared = [bone for bone in lines[0] if all(bone in line for line in lines)]
        hip = np.mean([self._rest_head(foot.upper) for foot in feet], axis=0)
        thigh = np.mean([self._rest_head(foot.lower) for foot in feet], axis=0) - hip
        found = []
        for line in filter(None, [shared] if shared else lines):
            over_knees = [b for b in line if (self._rest_head(b) - hip - thigh) @ thigh < 0]
            found.append(over_knees[-1] if over_knees else line[0])
        return list(dict.fromkeys(found))

    def _movable_above(self, upper: str) -> list[str]:
        """Lowest first. A thigh with no parent carries itself."""
        parent = self._bone(upper).parent
        return list(filter(self._can_move, self.carriers(parent.name) if parent else [upper]))

    def _rest_head(self, name: str) -> Floats:
        return np.array(self._bone(name).bone.head_local, dtype=np.float64)

    def _sources(self, bone: str, seen: tuple[str, ...] = ()) -> list[str]:
        """The bones whose rotation shows in this one on some frame."""
        found: list[str] = []
        for constraint in reversed(list(self._copies(bone, _FOLLOWING))):
            if constraint.subtarget not in seen:
                found += self._sources(constraint.subtarget, (*seen, bone))
                if self._always(constraint):
                    return found
        return [*found, bone]

    def _copies(self, bone: str, kinds: set[str]) -> Iterator[Any]:
        for constraint in self._acting.get(bone, ()):
            is_copy = constraint.type in kinds and constraint.target == self._obj
            if is_copy and constraint.subtarget and self._ever(constraint):
                yield constraint

    def _chain(self, foot: Foot, lower: str) -> Chain:
        above = self._ancestors(lower)
        upper = next((bone for bone in self._sources(foot.upper) if bone in above), None)
        if upper is None:
            raise PosewrightError(
                f"The thigh and the shin of '{foot.name}' follow different sets of bones. Bake "
                "the rig to plain keys first, or choose the feet of its controls."
            )
        return Chain(upper, lower, self._end_below(foot, lower))

    def _end_below(self, foot: Foot, lower: str) -> str | None:
        ends = self._sources(foot.end) if foot.end else []
        return next((end for end in ends if lower in self._ancestors(end)), None)

    def _is_loose_object(self, ik: Any) -> bool:
        """Whether an IK target is a whole object that no bone of the rig carries."""
        is_object = ik.target not in (None, self._obj) and not ik.subtarget
        return is_object and not self._lineage.sources(ik.target)

    def _handle(self, foot: Foot, ik: Any, lower: str) -> str:
        """The highest control over an IK target that does not carry the leg as well."""
        if ik.target == self._obj and ik.subtarget:
            body = self.carriers(lower)
            own = [bone for bone in self.carriers(ik.subtarget) if bone not in body]
            anchored = next((i for i, b in enumerate(own) if self._holds_many(b, ik)), len(own))
            if movable := [bone for bone in own[:anchored] if self._can_move(bone)]:
                return movable[-1]
        raise PosewrightError(
            f"'{foot.name}' follows an IK target that is neither a free object nor a movable bone "
            f"of '{self._obj.name}'. Bake its IK to keys first (posewright ik --from-constraints), "
            "then lock the feet."
        )

    def _holds_many(self, bone: str, ik: Any) -> bool:
        """Whether a bone also carries the IK target of another limb."""
        others = (c for cs in self._acting.values() for c in cs if c.type == "IK" and c != ik)
        return any(
            other.subtarget not in ("", ik.subtarget)
            and other.target == self._obj
            and other.chain_count != 1
            and bone in self._ancestors(other.subtarget)
            for other in others
        )

    def _can_move(self, name: str) -> bool:
        bone = self._bone(name)
        fixed = bone.bone.use_connect or all(bone.lock_location) or self._lineage.obstacle(name)
        driven = channels.data_path(bone, "location") in self._driven
        return not (fixed or driven or any(self._copies(name, _PLACING)))

    def _is_free(self, name: str) -> bool:
        return self._lineage.obstacle(name) is None and not all(self._bone(name).lock_rotation)

    def _ever(self, constraint: Any) -> bool:
        return bool(self._influences[constraint.path_from_id()].max() > 0)

    def _always(self, constraint: Any) -> bool:
        return bool(self._influences[constraint.path_from_id()].min() >= 1)

    def _ancestors(self, name: str) -> list[str]:
        return [bone.name for bone in self._bone(name).parent_recursive]

    def _bone(self, name: str) -> Any:
        return channels.pose_bone(self._obj, name)
