"""Joint limits: finding them, setting them, mirroring them and taking them off."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..core import transforms
from ..core.limits import JointRange, Suggestion
from ..core.rotation import euler, quaternion
from ..core.steps import Steps
from ..errors import PosewrightError
from ..scene import auto_limits as finding
from ..scene import channels, ranges, sampling, symmetry, timing
from ..scene.rig import read_rig, require_armature
from .job import job
from .report import Report, counted, listed

__all__ = ["LimitsReport", "auto_limits", "clear_limits", "mirror_limits", "set_limits"]

Bones = str | Iterable[str] | None
Degrees = tuple[float, float] | None


@dataclasses.dataclass
class BoneLimits:
    bone: str
    x: Degrees
    y: Degrees
    z: Degrees
    part: str = ""
    """What the bone was taken for, such as "knee"."""
    evidence: str | None = None
    """For a knee or an elbow, what showed its direction: "clip", "rest pose" or "facing"."""

    def __str__(self) -> str:
        axes = zip("XYZ", (self.x, self.y, self.z), strict=True)
        open_axes = [
            f"{axis} {round(limit[0])}° to {round(limit[1])}°"
            for axis, limit in axes
            if limit and any(limit)
        ]
        part = f"{self.part} (by the {self.evidence})" if self.evidence else self.part
        return f"{self.bone}: {', '.join(filter(None, [part, *open_axes])) or 'no range'}"


@dataclasses.dataclass(kw_only=True)
class LimitsReport(Report):
    verb: str
    bones: list[BoneLimits]

    def summary(self) -> str:
        hinges = sum(bone.evidence is not None for bone in self.bones)
        found = f", with {counted(hinges, 'knee or elbow', 'knees and elbows')}" if hinges else ""
        return f"{self.verb} the limits of {counted(len(self.bones), 'bone')}{found}"

    def details(self) -> list[str]:
        return [str(bone) for bone in sorted(self.bones, key=lambda bone: bone.evidence is None)]


@job
def auto_limits(
    rig: bpy.types.Object,
    *,
    bones: Bones = None,
    frames: timing.FrameRange | None = None,
    overwrite: bool = False,
) -> Steps[LimitsReport]:
    """Limit the limbs, spine and neck of a humanoid or a quadruped. No key changes.

    Knees and elbows become hinges. Every range holds the animation on `frames`. A bone that
    has limits keeps them unless `overwrite` is set.
    """
    chosen = {bone.name: bone for bone in _chosen(rig, bones)}
    whole = read_rig(rig)
    if not finding.posable_limbs(whole):
        raise PosewrightError(
            f"No arm or leg with two long bones was found on '{rig.name}'. "
            "Set its limits bone by bone in the Limits panel."
        )
    if rig.animation_data is None and frames is None:
        motion = sampling.current_motion(whole)
    else:
        motion = yield from sampling.sample_motion(whole, timing.frames_of(rig, frames))

    report, kept = LimitsReport(verb="Set", bones=[]), []
    for found in finding.suggest(whole, motion):
        bone = chosen.get(whole.names[found.bone])
        if bone is None:
            continue
        if not overwrite and (ranges.has_range(bone) or ranges.has_blender_limits(bone)):
            kept.append(bone.name)
        else:
            ranges.write_range(bone, found.range)
            report.bones.append(_described(bone, found))
    if kept:
        report.notes.append(f"Kept the limits of {listed(kept, 4)}. Overwrite replaces them.")
    return report


def set_limits(
    rig: bpy.types.Object,
    bones: str | Iterable[str],
    *,
    x: Degrees = None,
    y: Degrees = None,
    z: Degrees = None,
    axes: tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> LimitsReport:
    """Replace the bones' ranges, in degrees from rest. (0, 0) locks an axis, None leaves it free.

    Y is the twist. `axes` are XYZ Euler angles that turn the three away from the bone's own.
    """
    chosen = _chosen(rig, bones)
    bounds = [_checked(name, limit) for name, limit in zip("xyz", (x, y, z), strict=True)]
    if np.shape(axes) != (3,) or not np.isfinite(axes).all():
        raise PosewrightError(f"axes must be three angles in degrees, not {axes!r}.")
    turned = quaternion.to_matrix(euler.to_quaternion(np.radians(axes), "XYZ"))
    for bone in chosen:
        use = [limit is not None for limit in (x, y, z)]
        ranges.write_range(bone, JointRange(turned, np.radians(bounds)), use)
    return LimitsReport(verb="Set", bones=[_described(bone) for bone in chosen])


def mirror_limits(rig: bpy.types.Object, *, bones: Bones = None) -> LimitsReport:
    """Give each bone's twin the mirror image of its range. Of two chosen twins the left leads."""
    sources = {bone.name for bone in _chosen(rig, bones) if ranges.has_range(bone)}
    whole = read_rig(rig)
    twins = symmetry.counterparts(whole.names)
    rests = transforms.rotation_part(whole.rest[:, :3, :3])
    reflection = symmetry.reflection(whole.rest[:, :3, 3], twins)
    report = LimitsReport(verb="Mirrored", bones=[])
    for index, name in enumerate(whole.names):
        other = whole.names[twins[index]]
        if name in sources and other != name and (other not in sources or symmetry.is_left(name)):
            source, twin = channels.pose_bone(rig, name), channels.pose_bone(rig, other)
            ranges.mirror_range(source, twin, rests[twins[index]].T @ reflection @ rests[index])
            report.bones.append(_described(twin))
    if not report.bones:
        raise PosewrightError(
            f"None of these bones of '{rig.name}' has both a range and a twin on the other side. "
            "Set a range on a bone whose name says left or right."
        )
    return report


def clear_limits(rig: bpy.types.Object, *, bones: Bones = None) -> LimitsReport:
    """Take the bones' ranges off. Blender's own IK limits and constraints stay."""
    limited = [bone for bone in _chosen(rig, bones) if ranges.has_range(bone)]
    for bone in limited:
        ranges.clear_range(bone)
    return LimitsReport(verb="Cleared", bones=[_described(bone) for bone in limited])


def _chosen(rig: bpy.types.Object, bones: Bones) -> list[bpy.types.PoseBone]:
    require_armature(rig)
    if not rig.is_editable:
        raise PosewrightError(
            f"'{rig.name}' is linked, so its limits would not be saved. Make a library override."
        )
    return channels.pose_bones(rig) if bones is None else channels.choose_bones(rig, bones)


def _checked(name: str, limit: Degrees) -> tuple[float, float]:
    if limit is None:
        return -180.0, 180.0
    if np.shape(limit) != (2,) or not -180 <= limit[0] <= limit[1] <= 180:
        raise PosewrightError(
            f"{name} must be the least, then the greatest angle, from -180 to 180, not {limit!r}."
        )
    return limit


def _described(bone: Any, found: Suggestion | None = None) -> BoneLimits:
    own = bone.posewright_range
    x, y, z = (
        (round(float(np.degrees(least)), 3), round(float(np.degrees(most)), 3)) if use else None
        for use, least, most in zip(own.use, own.min, own.max, strict=True)
    )
    if found is None:
        return BoneLimits(bone.name, x, y, z)
    return BoneLimits(bone.name, x, y, z, found.part, found.evidence)
