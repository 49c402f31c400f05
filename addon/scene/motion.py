"""Bones over time as arrays, and the changes that a job makes to them."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..core import transforms
from ..core.arrays import Bools, Floats
from ..errors import PosewrightError
from .rig import Rig


@dataclass
class Changes:
    """New channel values by bone name, one row a frame. The key None is the object itself."""

    rotations: dict[str | None, Floats] = field(default_factory=dict)
    """Quaternions (frames, 4), whatever the bone's rotation mode."""
    locations: dict[str | None, Floats] = field(default_factory=dict)
    scales: dict[str | None, Floats] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.rotations or self.locations or self.scales)

    def __or__(self, other: "Changes") -> "Changes":
        return Changes(
            self.rotations | other.rotations,
            self.locations | other.locations,
            self.scales | other.scales,
        )

    @property
    def bones(self) -> list[str]:
        names = self.rotations | self.locations | self.scales
        return [name for name in names if name is not None]


@dataclass(frozen=True, eq=False)
class Motion:
    """What a rig plays. Arrays are (frames, bones, ...), with bones in the order of `rig`."""

    rig: Rig
    frames: Floats
    to_world: Floats
    """The armature object's matrix, (frames, 4, 4)."""
    matrices: Floats
    """Pose matrices in armature space, with constraints."""
    locations: Floats
    rotations: Floats
    """The rotation channels as unit quaternions, before constraints."""
    scales: Floats
    is_plain: bool
    """Whether channels alone place these bones, so that NumPy can stand in for Blender."""

    def world(self, bone: str) -> Floats:
        """A bone's matrix in the world, (frames, 4, 4)."""
        return self.to_world @ self.matrices[:, self.rig.index[bone]]

    def heads(self) -> Floats:
        """Every bone's head in the world, (frames, bones, 3)."""
        return self._in_world(self.matrices[..., :3, 3])

    def tails(self) -> Floats:
        along = self.matrices[..., :3, 1] * self.rig.lengths[:, None]
        return self._in_world(self.matrices[..., :3, 3] + along)

    def _in_world(self, points: Floats) -> Floats:
        return points @ self.to_world[:, :3, :3].swapaxes(1, 2) + self.to_world[:, None, :3, 3]

    def changed(self, changes: Changes) -> "Motion":
        """This plain motion with other channel values for some of its bones."""
        values = []
        for present, new in (
            (self.locations, changes.locations),
            (self.rotations, changes.rotations),
            (self.scales, changes.scales),
        ):
            values.append(present.copy(order="K") if new else present)
            for name, track in new.items():
                if name in self.rig.index:
                    values[-1][:, self.rig.index[name]] = track
        return replace(
            self,
            matrices=self.rig.forward(*values),
            locations=values[0],
            rotations=values[1],
            scales=values[2],
        )

    def require_finite(self) -> None:
        name = self.rig.obj.name
        self._refuse_object(~np.isfinite(self.to_world).all(axis=(1, 2)), _NOT_FINITE)
        for values in (self.locations, self.rotations, self.scales, self.matrices):
            if not np.isfinite(values.sum()):
                bad = ~np.isfinite(values).reshape(*values.shape[:2], -1).all(axis=2)
                frame, bone = np.argwhere(bad)[0]
                raise PosewrightError(
                    f"Bone '{self.rig.names[bone]}' of '{name}' "
                    + _NOT_FINITE.format(self.frames[frame])
                )

    def require_volume(self, bones: list[int]) -> None:
        """Refuse a scale of zero on these bones, which leaves them no orientation to solve for."""
        self._refuse_object(transforms.determinant(self.to_world[:, :3, :3]) == 0, _FLAT)
        for bone in bones:
            flat = np.abs(transforms.determinant(self.matrices[:, bone, :3, :3])) < 1e-24
            if flat.any():
                frame = flat.argmax()
                line = [bone, *self.rig.ancestors(bone)]
                cause = next((b for b in line if not self.scales[frame, b].all()), bone)
                raise PosewrightError(
                    f"Bone '{self.rig.names[cause]}' of '{self.rig.obj.name}' "
                    + _FLAT.format(self.frames[frame])
                )

    def _refuse_object(self, frames: Bools, fault: str) -> None:
        if frames.any():
            frame = self.frames[frames.argmax()]
            raise PosewrightError(f"'{self.rig.obj.name}' {fault.format(frame)}")


_NOT_FINITE = "has a transform that is not a number on frame {:g}. Fix that key or value."
_FLAT = "has a scale of zero on frame {:g}. Give it a scale, or leave that frame out."
