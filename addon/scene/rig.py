"""An armature's bones and rest pose as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..core import transforms
from ..core.arrays import Bools, Floats, Ints
from ..errors import PosewrightError
from . import capacity, channels


@dataclass(frozen=True, eq=False)
class Rig:
    """Some bones of an armature with all their ancestors, parents first, in armature space."""

    obj: bpy.types.Object
    names: tuple[str, ...]
    parents: tuple[int, ...]
    """The index of each bone's parent, or -1."""
    rows: Ints
    """The index of each bone in `obj.pose.bones`."""
    rest: Floats
    """(bones, 4, 4)."""
    lengths: Floats
    connected: Bools
    inheritance: tuple[transforms.Inheritance, ...]
    rotation_modes: tuple[str, ...]

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def offsets(self) -> Floats:
        """Each bone's rest matrix in its parent's rest space."""
        # Rest matrices are up to 6e-5 from orthonormal, so a transpose is not an inverse.
        return np.linalg.inv(self._parent_rest) @ self.rest

    @cached_property
    def _parent_rest(self) -> Floats:
        return np.concatenate([self.rest, np.eye(4)[None]])[list(self.parents)]

    def ancestors(self, bone: int) -> list[int]:
        """From the bone's parent up to its root."""
        found = []
        while (bone := self.parents[bone]) >= 0:
            found.append(bone)
        return found

    def forward(self, locations: Floats, rotations: Floats, scales: Floats) -> Floats:
        """Pose matrices (frames, bones, 4, 4) for channel values, without constraints."""
        frames, count = rotations.shape[:2]
        # Bone by bone, each bone's frames are contiguous and stay in the cache.
        matrices = np.empty((count, frames, 4, 4))
        for bone, parent in enumerate(self.parents):
            location = np.zeros(3) if self.connected[bone] else locations[:, bone]
            matrices[bone] = transforms.child_matrices(
                matrices[parent] if parent >= 0 else np.eye(4),
                self._parent_rest[bone],
                self.offsets[bone],
                transforms.compose(location, rotations[:, bone], scales[:, bone]),
                self.inheritance[bone],
            )
        return matrices.swapaxes(0, 1)


def require_armature(obj: bpy.types.Object) -> None:
    if obj is None or obj.type != "ARMATURE":
        what = "Nothing was given" if obj is None else f"'{obj.name}' is not an armature"
        raise PosewrightError(f"{what}. Choose an armature.")
    armature: Any = obj.data
    for block in (armature, obj):
        if block.is_missing and block.library:
            raise PosewrightError(
                f"The bones of '{obj.name}' are in the library '{block.library.filepath}', which "
                "is missing. Restore it, or relocate it in the Outliner's Blender File view."
            )
    if armature.is_editmode:
        raise PosewrightError(f"'{obj.name}' is in Edit Mode. Switch to Pose Mode.")
    if not armature.bones:
        raise PosewrightError(f"'{obj.name}' has no bones. Choose another armature.")
    if obj.pose is None:
        raise PosewrightError(f"'{obj.name}' has no pose yet. Link it to a scene first.")


def read_rig(obj: bpy.types.Object, bones: Iterable[str] | None = None) -> Rig:
    """The named bones and their ancestors, or else every bone."""
    require_armature(obj)
    every = channels.pose_bones(obj)
    capacity.check_size(obj.name, 1, len(every))
    chosen: dict[str, Any] = {}
    for wanted in every if bones is None else (channels.pose_bone(obj, name) for name in bones):
        line, bone = [], wanted
        while bone is not None and bone.name not in chosen:
            line.append(bone)
            bone = bone.parent  # type: ignore[assignment]
        chosen |= {member.name: member for member in reversed(line)}
    index = {name: position for position, name in enumerate(chosen)}
    row = {bone.name: position for position, bone in enumerate(every)}
    rest = [bone.bone for bone in chosen.values()]
    return Rig(
        obj=obj,
        names=tuple(chosen),
        parents=tuple(index[bone.parent.name] if bone.parent else -1 for bone in rest),
        rows=np.array([row[name] for name in chosen], dtype=np.intp),
        rest=np.array([bone.matrix_local for bone in rest], dtype=np.float64).reshape(-1, 4, 4),
        lengths=np.array([bone.length for bone in rest], dtype=np.float64),
        connected=np.array([bone.use_connect for bone in rest], dtype=bool),
        inheritance=tuple(
            transforms.Inheritance(
                bone.inherit_scale, bone.use_inherit_rotation, bone.use_local_location
            )
            for bone in rest
        ),
        rotation_modes=tuple(bone.rotation_mode for bone in chosen.values()),
    )
