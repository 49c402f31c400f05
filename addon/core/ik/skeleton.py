"""A forest of joints, and a pose of it."""

import copy
import operator
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, finite_array
from ..rotation import quaternion
from .joints import Joint

T = TypeVar("T")

_MOST_REMEMBERED = 256


@dataclass(frozen=True, eq=False, init=False)
class Pose:
    """The state of every joint, relative to its unturned frame."""

    rotations: Floats
    """Unit quaternions (..., joints, 4)."""
    translations: Floats
    """How far each head is moved (..., joints, 3). The solver changes only movable joints'."""

    def __init__(self, rotations: ArrayLike, translations: ArrayLike | None = None) -> None:
        turned = unit_quaternions("rotations", rotations)
        if turned.ndim < 2:
            raise ValueError(f"rotations must have shape (..., joints, 4), not {turned.shape}")
        if translations is None:
            moved = np.zeros((*turned.shape[:-1], 3))
        else:
            moved = finite_array("translations", translations, (turned.shape[-2], 3))
        if moved.shape[:-2] != turned.shape[:-2]:
            batch = batch_shape(rotations=turned.shape[:-2], translations=moved.shape[:-2])
            turned = np.broadcast_to(turned, batch + turned.shape[-2:])
            moved = np.broadcast_to(moved, batch + moved.shape[-2:])
        object.__setattr__(self, "rotations", turned)
        object.__setattr__(self, "translations", moved)

    def __getitem__(self, index: Any) -> "Pose":
        """Index the batch axes."""
        return Pose(self.rotations[index], self.translations[index])


class Skeleton:
    """Joints, each listed after its parent. Build it once: it keeps the solver's set-up."""

    def __init__(self, joints: Iterable[Joint]) -> None:
        self.joints = tuple(joints)
        if not self.joints:
            raise ValueError("joints must not be empty")
        self._indices: dict[str, int] = {}
        for joint in self.joints:
            if joint.name in self._indices:
                raise ValueError(f"joints has two named {joint.name!r}")
            if joint.parent is not None and joint.parent not in self._indices:
                raise ValueError(f"joints must list {joint.parent!r} before {joint.name!r}")
            self._indices[joint.name] = len(self._indices)
        self._remembered: dict[Hashable, Any] = {}

        self.names = tuple(self._indices)
        self.parents = tuple(-1 if j.parent is None else self.index(j.parent) for j in self.joints)
        """The index of each joint's parent; -1 for a root."""
        self.lengths: Floats = np.array([joint.length for joint in self.joints], dtype=np.float64)
        """(..., joints)"""
        self.rotations = quaternion.normalize(np.array([joint.rotation for joint in self.joints]))
        """Each unturned frame in its parent's space, or a root's in the world (..., joints, 4)."""
        self.offsets: Floats = np.zeros((len(self), 3))
        """Each head, likewise (..., joints, 3)."""
        for offset, joint, parent in zip(self.offsets, self.joints, self.parents, strict=True):
            if joint.offset is not None:
                offset[:] = joint.offset
            elif parent >= 0:
                offset[1] = self.lengths[parent]

    def __len__(self) -> int:
        return len(self.joints)

    def index(self, joint: str | int) -> int:
        """The place of a joint, given by name or by that place."""
        if isinstance(joint, str):
            if joint in self._indices:
                return self._indices[joint]
        elif 0 <= operator.index(joint) < len(self):
            return int(joint)
        raise ValueError(f"joint must be one of {', '.join(self.names)}, not {joint!r}")

    def chain(self, joint: str | int) -> list[int]:
        """The joints from a root down to this one."""
        chain = [self.index(joint)]
        while self.parents[chain[-1]] >= 0:
            chain.append(self.parents[chain[-1]])
        return chain[::-1]

    def rest_pose(self) -> Pose:
        return Pose(np.tile(quaternion.IDENTITY, (len(self), 1)))

    def with_links(
        self,
        rotations: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
    ) -> Self:
        """The same joints, placed otherwise. It is cheap, and shares the solver's set-up.

        With batch axes, each problem or frame has its own: that is how a chain follows an
        animated parent.
        """
        placed = copy.copy(self)
        if rotations is not None:
            placed.rotations = unit_quaternions("rotations", rotations, len(self))
        if offsets is not None:
            placed.offsets = finite_array("offsets", offsets, (len(self), 3))
        if lengths is not None:
            placed.lengths = finite_array("lengths", lengths, (len(self),))
        return placed

    def batch_shape(self, pose: Pose, **others: tuple[int, ...]) -> tuple[int, ...]:
        """The batch axes that the links, a pose of this skeleton and `others` broadcast to."""
        if pose.rotations.shape[-2] != len(self):
            raise ValueError(f"pose must have {len(self)} joints, not {pose.rotations.shape[-2]}")
        return batch_shape(
            pose=pose.rotations.shape[:-2],
            rotations=self.rotations.shape[:-2],
            offsets=self.offsets.shape[:-2],
            lengths=self.lengths.shape[:-1],
            **others,
        )

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build once something that depends on the joints but not on their links."""
        if key not in self._remembered:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = build()
        return self._remembered[key]


def batch_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Broadcast batch axes, or raise a ValueError that names the arguments."""
    batched = {name: shape for name, shape in shapes.items() if shape}
    try:
        return np.broadcast_shapes(*batched.values()) if batched else ()
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in batched.items())
        raise ValueError(f"the batch axes do not match: {listed}") from None


def unit_quaternions(name: str, values: ArrayLike, *leading: int) -> Floats:
    """Checked quaternions of unit length. Those that already are keep their exact numbers."""
    q = finite_array(name, values, (*leading, 4))
    squares = np.einsum("...i,...i->...", q, q)[..., None]
    off = np.abs(squares - 1.0) > 1e-14
    if not off.any():
        return q
    if not squares.all():
        raise ValueError(f"{name} contains a zero quaternion")
    return np.where(off, q / np.sqrt(squares), q)
