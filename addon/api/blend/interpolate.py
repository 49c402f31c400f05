"""Interpolate: in-betweens that follow slerp or squad, and clearing them again."""

import math
from collections import defaultdict
from collections.abc import Iterable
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
from ...scene.blend.inbetweens import RESTORE, KeyedRotation, Plan, Recipe, is_cyclic, scratch_curve
from ...scene.rig import require_armature
from ..job import job
from ..report import Report, counted
from .reports import choice, named

_FINEST_TOLERANCE = 0.001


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

    The action is changed in place, and `clear_inbetweens` changes it back.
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
    return (yield from _rebuild(obj, RESTORE, frames, bones))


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
    by_channel = {
        (each.data_path, each.array_index): each for each in clip.curves() if not each.is_empty
    }
    originals, driven = marks.Originals(clip.action), actions.driven_paths(obj)
    plans: list[Plan] = []
    skipped = defaultdict(list)
    with scratch_curve(obj) as scratch:
        for done, owner in enumerate(owners):
            yield done / len(owners)
            prop = channels.rotation_property(owner.rotation_mode)
            path = channels.data_path(owner, prop)
            found = [by_channel.get((path, index)) for index in range(len(getattr(owner, prop)))]
            existing = [curve for curve in found if curve is not None]
            is_marked = any(map(marks.has_marks, existing))
            if not is_marked and (recipe == RESTORE or not (existing or bones is not None)):
                continue
            if reason := _obstacle(existing, path in driven, is_marked, recipe):
                skipped[reason].append(owner.name)
                continue
            plan = KeyedRotation(owner, found, originals, scratch).plan(recipe, within)
            if len(plan.spins):
                spin = f"{owner.name} from frame {plan.spins[0]:g}"
                skipped["Left alone, as the shortest way would lose a spin"].append(spin)
            if plan.spans or plan.removed > 0:
                plans.append(plan)
            elif recipe != RESTORE and not len(plan.spins):
                skipped["No two keys in this range with a frame between them"].append(owner.name)

    if plans:
        clip = actions.clip_to_write(obj, "Interpolated", overwrite=True)
        originals.save(clip.action)
        for plan in plans:
            plan.write(clip)
        obj.update_tag(refresh={"TIME"})
    skipped["Curves of bones that the rig lacks"] = actions.missing_bones(obj, clip)
    return InterpolateReport(
        method=METHODS[int(recipe[0]) - 1].lower() if recipe != RESTORE else None,
        action=clip.name,
        added={plan.owner.name: plan.added for plan in plans},
        errors={plan.owner.name: math.degrees(plan.error) for plan in plans if recipe != RESTORE},
        removed=max(sum(plan.removed for plan in plans), 0),
        notes=[note for reason, names in skipped.items() for note in named(reason, names)],
    )


def _keyed_clip(obj: bpy.types.Object) -> Clip:
    if obj.type == "ARMATURE":
        require_armature(obj)
    actions.require_editable(obj)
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
    if recipe == RESTORE:
        return None
    if is_driven or not all(map(curves.plays, found)):
        return "Muted or driven curves"
    if not is_marked:
        frames = np.unique(np.concatenate([[], *map(marks.animator_frames, found)]))
        if len(frames) < 2:
            return "Fewer than two rotation keys"
        if not has_inbetweens(frames).any():
            return "Keyed on every frame"
    cycles = {
        curve.range()[:] if is_cyclic([curve]) else None
        for curve in found
        if len(curve.keyframe_points) > 1
    }
    return "Channels that repeat at different lengths" if len(cycles) > 1 else None
