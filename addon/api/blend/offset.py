"""Offset: a turn made on one frame, spread over a range."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.blending.easing import FALLOFFS, falloff_weights
from ...core.rotation import euler, modes, quaternion
from ...core.rotation.offsets import add_offset, offset_between
from ...core.steps import Steps
from ...errors import PosewrightError
from ...scene import baking, sampling, timing
from ...scene.blend.bones import chosen_bones, property_of
from ...scene.motion import Changes
from ..arguments import choice, require_finite
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted

SPACES = ("LOCAL", "PARENT")

_NO_TURN = 0.005  # Degrees: above the rounding of a pose that nobody has touched.


@dataclass(kw_only=True)
class OffsetReport(Report):
    action: str
    frames: tuple[int, int]
    turns: dict[str, float]
    """Each bone's full offset, in degrees."""

    def summary(self) -> str:
        return (
            f"Turned {counted(len(self.turns), 'bone')} by up to {max(self.turns.values()):.1f}° "
            f"over frames {self.frames[0]} to {self.frames[1]}"
        )

    def details(self) -> list[str]:
        worst_first = sorted(self.turns.items(), key=lambda item: -item[1])
        return [f"{name}: {turn:.1f}°" for name, turn in worst_first]


@job
def offset_rotations(
    rig: bpy.types.Object,
    turn: Sequence[float] = (0.0, 0.0, 0.0),
    *,
    bones: Iterable[str] | None = None,
    frames: tuple[int, int] | None = None,
    falloff: str = "smooth",
    space: str = "local",
    overwrite: bool = False,
) -> Steps[OffsetReport]:
    """Spread over `frames` how far bones are turned from their keys on the current frame.

    `turn` adds XYZ Euler angles in degrees. The offset is whole on the current frame and follows
    `falloff` towards both ends. In "local" `space` it keeps to the bone's axes, and in "parent"
    space to its parent's. `bones` defaults to those selected in Pose Mode, or all if none is.
    """
    falloff, local = choice("falloff", falloff, FALLOFFS), choice("space", space, SPACES) == "LOCAL"
    if len(turn) != 3:
        raise PosewrightError("The turn must be three angles: about X, Y and Z.")
    require_finite("turn", *turn)
    chosen = chosen_bones(rig, bones)
    at, now = timing.frames_of(rig, frames), timing.scene_of(rig).frame_current_final
    if falloff != "CONSTANT" and not at[0] <= now <= at[-1]:
        raise PosewrightError(
            f"The current frame is outside {at[0]:g} to {at[-1]:g}. Go to the frame where the "
            "offset should be whole, or use a constant falloff."
        )
    typed = euler.to_quaternion(np.radians(turn), "XYZ")
    offsets = {
        bone.name: add_offset(offset_between(keyed, _posed(bone), local=local), typed, local=local)
        for bone, [keyed] in zip(chosen, _played(rig, chosen, np.array([now])), strict=True)
    }
    turns = {
        name: degrees
        for name, offset in offsets.items()
        if (degrees := float(np.degrees(quaternion.angle_between(offset, quaternion.IDENTITY))))
        > _NO_TURN
    }
    if not turns:
        raise PosewrightError(
            "No bone is turned from its keys. Turn one with auto-keying off, or give the angles."
        )
    yield 0.2
    turned = [bone for bone in chosen if bone.name in turns]
    weights = falloff_weights(at, at[0], min(max(now, at[0]), at[-1]), at[-1], falloff)
    changes = Changes()
    for bone, track in zip(turned, _played(rig, turned, at), strict=True):
        changes.rotations[bone.name] = add_offset(track, offsets[bone.name], weights, local=local)
    yield 0.6
    clip = baking.bake(rig, at, changes, "Offset", overwrite=overwrite)
    return OffsetReport(
        action=clip.name,
        frames=(int(at[0]), int(at[-1])),
        turns=turns,
        notes=missing_bones(rig, clip),
    )


def _posed(bone: Any) -> Floats:
    return _rotations(bone, np.array(getattr(bone, property_of(bone, "rotation"))[:]))


def _played(rig: bpy.types.Object, bones: list[Any], frames: Floats) -> list[Floats]:
    wanted = [(bone.name, property_of(bone, "rotation")) for bone in bones]
    return list(map(_rotations, bones, sampling.sample_channels(rig, wanted, frames)))


def _rotations(bone: Any, values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise PosewrightError(
            f"The rotation of '{bone.name}' is not a number. Fix that key or value."
        )
    return modes.to_quaternion(values, bone.rotation_mode)
