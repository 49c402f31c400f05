"""Interpolate: in-betweens that follow slerp or squad, and clearing them again."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...core.blending.inbetweens import METHODS, has_inbetweens
from ...core.steps import Steps
from ...errors import PosewrightError
from ...scene import actions, capacity, channels, curves, timing
from ...scene.actions import Clip
from ...scene.blend import marks
from ...scene.blend.bones import require_animatable
from ...scene.blend.inbetweens import KeyedRotation, Plan, is_cyclic, scratch_curve
from ...scene.blend.marks import NO_RECIPE, Recipe
from ...scene.rotations.usage import played_by_others
from ..arguments import choice
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted
from .reports import named

_FINEST_TOLERANCE = 0.001
_TOO_FEW_KEYS = "Fewer than two rotation keys"


@dataclass(kw_only=True)
class InterpolateReport(Report):
    method: str | None
    """None for Clear."""
    action: str
    added: dict[str, int] = field(default_factory=dict)
    """For each bone that was rebuilt or restored, the generated keys that its curves now have."""
    errors: dict[str, float] = field(default_factory=dict)
    """Each bone's largest angle off the path on a whole frame, in degrees."""
    removed: int = 0
    """How many keys fewer there are than before."""

    def summary(self) -> str:
        bones = counted(len(self.added), "rotation")
        if not self.added:
            return "No in-betweens to rebuild" if self.method else "No in-betweens to clear"
        if self.method is None:
            return f"Restored {bones} and removed {counted(self.removed, 'key')}"
        keys, error = counted(sum(self.added.values()), "key"), max(self.errors.values())
        return f"Rebuilt {bones} by {self.method} to within {error:.2f}°, adding {keys}"

    def details(self) -> list[str]:
        return [
            f"{name}: {counted(self.added[name], 'key')}, {error:.3f}°"
            for name, error in sorted(self.errors.items(), key=lambda item: -item[1])
        ]


@job
def interpolate_rotations(
    obj: bpy.types.Object,
    method: str = "slerp",
    *,
    frames: tuple[float, float] | None = None,
    bones: Iterable[str] | None = None,
    tolerance: float = 0.1,
) -> Steps[InterpolateReport]:
    """Make rotations follow slerp or squad between the keys in `frames`, to `tolerance` degrees.

    The action is changed in place, and `clear_inbetweens` changes it back. One that is linked,
    or that another object plays too, is copied first. A stepped key keeps its step, unless all that
    is asked for is stepped, as it is in blocking.
    """
    method = choice("method", method, METHODS)
    if not _FINEST_TOLERANCE <= tolerance < math.inf:
        raise PosewrightError(
            f"The tolerance is {tolerance}°. Give {_FINEST_TOLERANCE}° or more: "
            "keys cannot be stored more finely."
        )
    recipe = (METHODS.index(method) + 1.0, math.radians(tolerance))
    return (yield from _rebuild(obj, recipe, frames, bones))


@job
def clear_inbetweens(
    obj: bpy.types.Object,
    *,
    frames: tuple[float, float] | None = None,
    bones: Iterable[str] | None = None,
) -> Steps[InterpolateReport]:
    """Remove the keys that `interpolate_rotations` added, and restore the others' handles."""
    return (yield from _rebuild(obj, NO_RECIPE, frames, bones))


def _rebuild(
    obj: bpy.types.Object,
    recipe: Recipe,
    frames: tuple[float, float] | None,
    bones: Iterable[str] | None,
) -> Steps[InterpolateReport]:
    clip = _keyed_clip(obj)
    within = _action_range(obj, clip, frames)
    owners: list[Any] = (
        [obj, *channels.pose_bones(obj)] if bones is None else channels.choose_bones(obj, bones)
    )
    originals, driven = marks.Originals(clip.action), actions.driven_paths(obj)
    skipped: dict[str, list[str]] = defaultdict(list)
    plans: list[Plan] = []
    with scratch_curve(obj) as scratch:
        rotations: list[KeyedRotation] = []
        for owner, found in _rotation_curves(clip, owners):
            yield 0.2 * len(rotations) / len(owners)
            existing = [curve for curve in found if curve is not None]
            is_marked = any(map(marks.has_marks, existing))
            if not is_marked and (recipe == NO_RECIPE or not (existing or bones is not None)):
                continue
            is_driven = any(curve.data_path in driven for curve in existing)
            if reason := _obstacle(existing, is_driven, is_marked, recipe):
                skipped[reason].append(owner.name)
                continue
            rotation = KeyedRotation(owner, found, originals, scratch)
            if is_marked or not rotation.is_still():
                rotations.append(rotation)
        is_blocking = not any(rotation.has_inbetweens(within) for rotation in rotations)
        for done, rotation in enumerate(rotations):
            yield 0.2 + 0.8 * done / len(rotations)
            plan = rotation.plan(recipe, within, keeps_steps=not is_blocking)
            if plan.spans or plan.removed > 0:
                plans.append(plan)
            for reason, name in _left_alone(plan, recipe):
                skipped[reason].append(name)

    notes = []
    if is_blocking and recipe != NO_RECIPE and any(plan.was_stepped for plan in plans):
        notes.append(
            "The rotations were all stepped and now flow. Locations and scales are as before."
        )
    if plans:
        source, clip = clip, _write(obj, clip, plans, originals)
        if clip != source:
            notes.append(
                f"'{source.name}' is linked or shared, so the copy '{clip.name}' was changed."
            )
    # On a whole rig, most controls are expected to have too few keys.
    notes += named(_TOO_FEW_KEYS, skipped.pop(_TOO_FEW_KEYS, []), most=3)
    notes += missing_bones(obj, clip)
    return InterpolateReport(
        method=METHODS[int(recipe[0]) - 1].lower() if recipe != NO_RECIPE else None,
        action=clip.name,
        added={plan.owner.name: plan.added for plan in plans},
        errors={plan.owner.name: math.degrees(plan.error) for plan in plans if recipe != NO_RECIPE},
        removed=max(sum(plan.removed for plan in plans), 0),
        notes=notes + [note for reason, names in skipped.items() for note in named(reason, names)],
    )


def _rotation_curves(clip: Clip, owners: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Each owner, and for each channel of its rotation the curve or None."""
    keyed = {
        (each.data_path, each.array_index): each for each in clip.curves() if not each.is_empty
    }
    for owner in owners:
        prop = channels.rotation_property(owner.rotation_mode)
        path = channels.data_path(owner, prop)
        yield owner, [keyed.get((path, index)) for index in range(len(getattr(owner, prop)))]


def _left_alone(plan: Plan, recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each reason why spans were not rebuilt, and where it first applies."""
    starts = {
        "Left alone, as the shortest way would lose a spin": plan.spins,
        "Kept as a step, as other keys are not stepped": plan.steps,
    }
    for reason, frames in starts.items():
        if len(frames):
            yield reason, f"{plan.owner.name} from frame {frames[0]:g}"
    if recipe != NO_RECIPE and not (plan.spans or len(plan.spins) or len(plan.steps)):
        yield "No two keys in this range with a frame between them", plan.owner.name


def _write(
    obj: bpy.types.Object, clip: Clip, plans: list[Plan], originals: marks.Originals
) -> Clip:
    is_shared = clip in played_by_others(obj)
    clip = actions.clip_to_write(obj, "Interpolated", overwrite=not is_shared)
    originals.save(clip.action)
    for plan in plans:
        plan.write(clip)
    obj.update_tag(refresh={"TIME"})
    return clip


def _keyed_clip(obj: bpy.types.Object) -> Clip:
    require_animatable(obj)
    clip = actions.active_clip(obj)
    if clip is None or clip.key_range() is None:
        raise PosewrightError(f"'{obj.name}' has no keys. Assign an action, or key two poses.")
    return clip


def _action_range(
    obj: bpy.types.Object, clip: Clip, frames: tuple[float, float] | None
) -> tuple[float, float]:
    if frames is None:
        first, last = clip.key_range() or (0.0, 0.0)
        capacity.check_size(obj.name, int(last - first))
        return first, last
    timing.frames_of(obj, (frames[0], frames[1]))  # type: ignore[arg-type]
    first, last = np.sort(timing.to_action_time(obj, np.array(frames, dtype=np.float64)))
    return first, last


def _obstacle(found: list[Any], is_driven: bool, is_marked: bool, recipe: Recipe) -> str | None:
    """Why a rotation with these curves is to be left alone, if it is."""
    if any(curve.lock or (curve.group and curve.group.lock) for curve in found):
        return "Locked curves"
    if recipe == NO_RECIPE:
        return None
    if is_driven or not all(map(curves.plays, found)):
        return "Muted or driven curves"
    if not is_marked:
        frames = np.unique(np.concatenate([[], *map(marks.animator_frames, found)]))
        if len(frames) < 2:
            return _TOO_FEW_KEYS
        if not has_inbetweens(frames).any():
            return "Keyed on every frame"
    cycles = {
        curve.range()[:] if is_cyclic([curve]) else None
        for curve in found
        if len(curve.keyframe_points) > 1
    }
    return "Channels that repeat at different lengths" if len(cycles) > 1 else None
