"""Which bones are the feet, and their motion as the core's gait."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...core import transforms
from ...core.anatomy import Anatomy, Limb
from ...core.arrays import Floats
from ...core.contact.feet.gait import HEEL, HIP, KNEE, SOLE, TIP, TOE, Gait
from ...core.contact.feet.survey import RestStance
from ...core.linear import length, unit
from ...core.steps import Steps, finish
from ...errors import PosewrightError
from .. import channels, constraints, sampling, timing
from ..auto_limits import rest_anatomy
from ..motion import Motion
from ..rig import Rig, read_rig

# In leg lengths.
_TOE_LENGTHS = (0.03, 0.45)
_SOLE_THICKNESSES = (-0.01, 0.15)
_SAME_ANKLE = 0.05

_UPRIGHT_TRUNK = 0.8  # the cosine of its lean
_TOE_SLOPES = (-0.75, 0.25)
_TIP_SLOPES = (-0.5, 0.25)
_STIFF_ANKLE = 0.005  # the range of its angle's cosine
_LEANING_SHIN = 0.02  # the range of the foot's slope
_SQUARE_FOOT = 0.8  # the cosine from shin to foot

Joint = tuple[str, bool]
"""A bone, and whether its tail is meant and not its head."""


@dataclasses.dataclass(frozen=True)
class Foot:
    """A foot, hand or knee, with its limb."""

    name: str
    upper: str
    lower: str
    end: str | None
    toe: str | None
    joints: tuple[Joint, ...]
    """Hip, knee, heel, toe and tip, as far as it has them."""
    chosen_as: tuple[str, ...] = ()
    """The bones that were named to mean this foot, such as its toe or its IK control."""

    @property
    def is_knee(self) -> bool:
        return len(self.joints) == HEEL

    @property
    def bones(self) -> list[str]:
        return [bone for bone, _ in self.joints] + ([self.end] if self.end else [])


def find_feet(
    obj: bpy.types.Object, frames: Floats, chosen: Iterable[str] | None = None
) -> Steps[tuple[list[Foot], Motion]]:
    """The feet that are `chosen` by name or glob, or else found; and the motion of their bones."""
    whole = read_rig(obj)
    anatomy = rest_anatomy(whole)
    named = anatomy.named_limbs()
    if chosen is not None:
        names = [bone.name for bone in channels.choose_bones(obj, chosen)]
        meant = {name: _chosen_foot(obj, anatomy, named, whole.index[name]) for name in names}
        feet = [
            dataclasses.replace(foot, chosen_as=tuple(n for n in names if meant[n] == foot))
            for foot in dict.fromkeys(meant.values())
        ]
    elif any(limb.kind == "leg" for limb in named):
        feet = [_foot(anatomy, limb) for limb in _distinct(obj, anatomy, named)]
    else:
        feet = []
    rig = _with_targets(obj, {bone for foot in feet for bone in foot.bones}) if feet else whole
    motion = yield from sampling.sample_motion(rig, frames)
    if chosen is None:
        legs = {whole.names[limb.lower] for limb in named if limb.kind == "leg"}
        feet = _weight_bearing(feet, legs, motion) if feet else _by_shape(obj, anatomy, motion)
    if not feet:
        raise PosewrightError(
            f"No feet were found on '{obj.name}': a leg needs a thigh and a shin. Name the feet "
            "(--feet, or the Feet list in the panel)."
        )
    motion.require_volume([rig.index[bone] for foot in feet for bone in foot.bones])
    return [_as_stiff(foot, motion) or _with_usable_tails(foot, motion) for foot in feet], motion


def has_feet(obj: bpy.types.Object, chosen: Iterable[str] | None = None) -> bool:
    """Whether `find_feet` would find some, judging by a few frames."""
    if obj.type != "ARMATURE":
        return False
    frames = np.unique(np.linspace(*timing.animation_range(obj), 9).round())
    try:
        finish(find_feet(obj, frames, chosen))
    except PosewrightError:
        return False
    return True


def gait_of(feet: Sequence[Foot], motion: Motion) -> Gait:
    joints = _joints(feet, motion.rig, motion.heads(), motion.tails())
    return Gait(joints, timing.frame_rate(motion.rig.obj))


def rest_stance(feet: Sequence[Foot], motion: Motion, leg: float) -> RestStance:
    """Rigs are built standing on their origin. Mocap skeletons are not, and tell nothing."""
    turned = motion.to_world[0].copy()
    turned[:3, 3] = 0
    rest = rest_anatomy(motion.rig)
    joints = transforms.apply(turned, _joints(feet, motion.rig, rest.heads, rest.tails))
    sole = float(joints[:, SOLE, 2].min())
    upright = unit((joints[:, HIP] - joints[:, HEEL]).mean(axis=0))[2] > 0.7
    if not (upright and _SOLE_THICKNESSES[0] < sole / leg < _SOLE_THICKNESSES[1]):
        return RestStance()
    floors = (0.0, float(np.median(motion.to_world[:, 2, 3])))
    return RestStance(sole, floors, tip=float(joints[:, TIP, 2].min()))


def _with_targets(obj: bpy.types.Object, bones: set[str]) -> Rig:
    """These bones and whatever their constraints read, among which are their controls."""
    acting = constraints.acting_on(obj)
    while True:
        rig = read_rig(obj, sorted(bones))
        read = (constraints.targets_of(c) for name in rig.names for c in acting.get(name, ()))
        more = {bone for targets in read for target, bone in targets if target == obj and bone}
        if more <= bones:
            return rig
        bones = bones | more


def _joints(feet: Sequence[Foot], rig: Rig, heads: Floats, tails: Floats) -> Floats:
    padded = [(*foot.joints, *[foot.joints[-1]] * 3)[:5] for foot in feet]
    rows = [[rig.index[bone] + len(rig.names) * tail for bone, tail in foot] for foot in padded]
    return np.concatenate([heads, tails], axis=-2)[..., rows, :]


def _foot(anatomy: Anatomy, limb: Limb) -> Foot:
    upper, lower = anatomy.names[limb.upper], anatomy.names[limb.lower]
    joints = [(upper, False), (lower, False)]
    if limb.end is None:
        return Foot(lower, upper, lower, None, None, (*joints, (lower, True)))
    line = [limb.end]
    while len(line) < 3 and (onward := anatomy.toe_of(line[-1])) is not None:
        line.append(onward)
    end, *toes = names = [anatomy.names[bone] for bone in line]
    joints += [(name, False) for name in names]
    return Foot(end, upper, lower, end, toes[0] if toes else None, tuple(joints))


def _chosen_foot(obj: bpy.types.Object, anatomy: Anatomy, named: list[Limb], bone: int) -> Foot:
    """A foot or hand; a toe for its foot; a shin for its knee; an IK control for its foot."""
    line, name = anatomy.lineage(bone), anatomy.names[bone]
    limb = next((limb for limb in named if limb.end in line or limb.lower == bone), None)
    limb = limb or anatomy.limb_ending_in(bone)
    if limb is None:
        ends = (anatomy.limb_ending_in(child) for child in anatomy.children[bone])
        limb = next(filter(None, ends), None) or anatomy.limb_without_end(bone)
    if limb is None:
        limb = _limb_near(anatomy, _distinct(obj, anatomy, named), bone)
    if limb is None:
        raise PosewrightError(
            f"'{name}' is not at the end of a limb of two bones. Choose a foot, a hand, or a shin "
            "for its knee."
        )
    foot = _foot(anatomy, limb)
    if limb.lower == bone and limb.end is not None:
        return dataclasses.replace(foot, name=name, joints=foot.joints[:HEEL])
    return foot


def _limb_near(anatomy: Anatomy, limbs: list[Limb], bone: int) -> Limb | None:
    gaps = {limb: length(_ankle(anatomy, limb) - anatomy.heads[bone]) for limb in limbs}
    near = [limb for limb in limbs if gaps[limb] < _span(anatomy, limb) / 4]
    return min(near, key=lambda limb: float(gaps[limb]), default=None)


def _ankle(anatomy: Anatomy, limb: Limb) -> Floats:
    ankle: Floats = anatomy.tails[limb.lower] if limb.end is None else anatomy.heads[limb.end]
    return ankle


def _span(anatomy: Anatomy, limb: Limb) -> float:
    return float(length(_ankle(anatomy, limb) - anatomy.heads[limb.upper]))


def _distinct(obj: Any, anatomy: Anatomy, limbs: list[Limb]) -> list[Limb]:
    """Of the copies of a limb in a control rig, the one that the skin follows."""

    def preference(limb: Limb) -> tuple[bool, bool, bool]:
        lower = obj.data.bones[anatomy.names[limb.lower]]
        attached = limb.end is not None and limb.lower in anatomy.lineage(limb.end)
        return not lower.name.startswith("ORG-"), not attached, not lower.use_deform

    kept: list[Limb] = []
    for limb in sorted(limbs, key=preference):
        gaps = [length(_ankle(anatomy, limb) - _ankle(anatomy, other)) for other in kept]
        twins = [
            other
            for other, gap in zip(kept, gaps, strict=True)
            if gap < _SAME_ANKLE * _span(anatomy, limb) and preference(other) != preference(limb)
        ]
        if not twins:
            kept.append(limb)
    return kept


def _by_shape(obj: bpy.types.Object, anatomy: Anatomy, motion: Motion) -> list[Foot]:
    limbs = anatomy.standing_limbs(motion.heads()[..., 2], motion.tails()[..., 2])
    return [_foot(anatomy, limb) for limb in _distinct(obj, anatomy, limbs)]


def _weight_bearing(limbs: list[Foot], legs: set[str], motion: Motion) -> list[Foot]:
    """The legs, and arms that are a quadruped's forelegs: as often as not down by the feet."""
    gait = gait_of(limbs, motion)
    is_leg = np.array([limb.lower in legs for limb in limbs])
    above_feet = gait.soles - gait.soles[:, is_leg].min(axis=1, keepdims=True)
    below_shoulder = gait.joints[:, :, HIP, 2] - gait.soles
    bears = (above_feet < 0.4 * gait.leg) & (below_shoulder > 0.4 * gait.leg)
    # The hands of a short-legged biped hang as low, but from shoulders that are over its hips.
    roots = gait.joints[:, :, HIP]
    trunks = unit(roots - roots[:, is_leg].mean(axis=1, keepdims=True))
    bears &= unit(trunks[:, ~is_leg].sum(axis=1))[:, 2:] < _UPRIGHT_TRUNK
    kept = is_leg | (bears[:, ~is_leg].any(axis=1).mean() > 0.5)
    return [limb for limb, keep in zip(limbs, kept, strict=True) if keep]


def _as_stiff(foot: Foot, motion: Motion) -> Foot | None:
    """A foot that only tilts with its shin was never posed: it has a heel and a tip, but no toe."""
    if foot.end is None or foot.is_knee:
        return None
    tip = foot.joints[TOE] if foot.toe else (foot.end, True)
    stiff = dataclasses.replace(foot, joints=(*foot.joints[:TOE], foot.joints[HEEL], tip))
    gait = gait_of([stiff], motion)
    knee, heel, tips = (gait.joints[:, 0, joint] for joint in (KNEE, HEEL, TIP))
    along = unit(tips - heel)
    cosines = (along * unit(heel - knee)).sum(axis=1)
    is_foot = abs(cosines[0]) < _SQUARE_FOOT and gait.segments[0, 0, -1] < gait.leg / 2
    is_stiff = np.ptp(cosines) < _STIFF_ANKLE and np.ptp(along[:, 2]) > _LEANING_SHIN
    return stiff if is_foot and is_stiff else None


def _with_usable_tails(foot: Foot, motion: Motion) -> Foot:
    """With no bone for a toe or its tip, the last tail stands in if it lies along the floor."""
    if foot.end is None or len(foot.joints) not in (HEEL + 1, TOE + 1):
        return foot
    longer = dataclasses.replace(foot, joints=(*foot.joints, (foot.joints[-1][0], True)))
    gait, last = gait_of([longer], motion), len(foot.joints)
    low = gait.joints[:, 0, HEEL, 2] <= np.median(gait.joints[:, 0, HEEL, 2])
    tail = gait.joints[low, 0, last] - gait.joints[low, 0, last - 1]
    size, slope = np.median(length(tail)) / gait.leg, np.median(unit(tail)[:, 2])
    slopes = _TOE_SLOPES if last == TOE else _TIP_SLOPES
    usable = _TOE_LENGTHS[0] < size < _TOE_LENGTHS[1] and slopes[0] < slope < slopes[1]
    return longer if usable else foot
