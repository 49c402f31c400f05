"""Change rotation modes without changing the motion."""

import dataclasses
import math

import bpy

from ...core.rotation import modes
from ...core.steps import Steps
from ...errors import PosewrightError
from ...scene import actions, timing
from ...scene.rotations.conversion import Converter, Plan, best_mode
from ...scene.rotations.tolerance import Chains, objects_in_line
from ...scene.rotations.tracks import Obstacle, bone_name, owners_of, scene_range
from ...scene.rotations.unkeyed import keeping_pose
from ..job import job
from ..notes import missing_bones
from ..report import Report, counted
from .wording import mode_label

_FINEST_TOLERANCE = 0.001  # Degrees. Keys are float32, so less cannot be promised.


@dataclasses.dataclass(frozen=True)
class Conversion:
    """One bone, or the object, over all its actions."""

    name: str
    old_mode: str
    new_mode: str
    actions: list[str]
    """Those that got new curves."""
    keys_added: int
    """Frames that have a key now and had none."""
    error: float
    """The largest change of its own rotation, in degrees, on any frame or original key."""

    def __str__(self) -> str:
        return (
            f"{self.name}: {mode_label(self.old_mode)} to {mode_label(self.new_mode)}, "
            f"{counted(self.keys_added, 'key')} added, within {self.error:.3f}°"
        )


@dataclasses.dataclass(kw_only=True)
class ConvertReport(Report):
    converted: list[Conversion]
    left_alone: dict[str, str]
    """Why each of these kept its mode."""
    error: float
    """The most, in degrees, by which any bone may have turned in the world."""

    def summary(self) -> str:
        left = f"; {len(self.left_alone)} left alone" if self.left_alone else ""
        if not self.converted:
            return f"Nothing converted{left}" if left else "No rotation needs converting"
        names = {name for conversion in self.converted for name in conversion.actions}
        added = sum(conversion.keys_added for conversion in self.converted)
        return (
            f"Converted {counted(len(self.converted), 'rotation')} in "
            f"{counted(len(names), 'action')} within {self.error:.3f}°, "
            f"adding {counted(added, 'key')}{left}"
        )

    def details(self) -> list[str]:
        return list(map(str, sorted(self.converted, key=lambda conversion: -conversion.error)))


@job
def convert_rotations(
    obj: bpy.types.Object,
    to: str = "best",
    *,
    bones: list[str] | None = None,
    tolerance: float = 0.1,
    frames: tuple[int, int] | None = None,
    bake: bool = False,
    include_object: bool = False,
) -> Steps[ConvertReport]:
    """Change rotation modes, and with them every action that the bones use.

    `to` is a rotation mode, or "best" to move each bone that comes near gimbal lock to its safest
    Euler order, or to quaternions if none is safe. No bone turns by more than `tolerance` degrees
    in the world. Without `bones`, all bones with animated rotation are converted, and the object
    if it has any; `include_object` converts the object in any case.

    A mode holds for all time, so `frames` only limits what "best" looks at. A bone whose playback
    would change is left alone, and the report says why. With `bake`, curve modifiers and
    extrapolation that the new mode cannot repeat become keys over the scene's range instead.
    """
    target = _target(to)
    if not _FINEST_TOLERANCE <= tolerance < math.inf:
        raise PosewrightError(f"The tolerance must be {_FINEST_TOLERANCE} degrees or more.")
    if frames is not None:
        timing.frames_of(obj, frames)
    actions.require_editable(obj)
    owners = owners_of(obj, bones)
    if include_object and bones is not None:
        owners.append(obj)
    converter = Converter(obj, scene_range(obj) if bake else None)
    allowed = math.radians(tolerance) / objects_in_line(obj)

    plans, left_alone = [], {}
    for done, owner in enumerate(owners):
        yield 0.5 * done / len(owners)
        if owner.rotation_mode == target:
            continue
        tracks = converter.tracks(owner)
        is_wanted = tracks or bones is not None or (include_object and owner == obj)
        mode = target or best_mode(owner, [track for _, track in tracks], frames)
        if is_wanted and mode != owner.rotation_mode:
            try:
                plans.append(converter.plan(owner, mode, tracks, allowed))
            except Obstacle as obstacle:
                left_alone[owner.name] = str(obstacle)
    error = yield from _tighten(converter, plans, allowed)

    notes = [f"'{name}' was left alone: {reason}." for name, reason in left_alone.items()]
    notes += dict.fromkeys(note for plan in plans for note in plan.notes)
    if frames and target and plans:
        notes.append("A rotation mode holds for all time, so every frame was converted.")
    converted = []
    if plans:
        with keeping_pose(obj):
            converted = [_apply(converter, plan) for plan in plans]
    for clip in dict.fromkeys(usage.clip for plan in plans for usage in plan.usages):
        notes += missing_bones(obj, clip)
    return ConvertReport(converted=converted, left_alone=left_alone, error=error, notes=notes)


def _target(to: str) -> str | None:
    """The mode asked for; None for the best."""
    name = str(to).upper()
    if name not in ("BEST", *modes.MODES):
        raise PosewrightError(
            f"'{to}' is not a rotation mode. Choose from best, {', '.join(modes.MODES)}."
        )
    return None if name == "BEST" else name


def _tighten(converter: Converter, plans: list[Plan], allowed: float) -> Steps[float]:
    """Plan again where errors add up to more than is allowed. Returns their new sum, in degrees."""
    errors = {bone_name(plan.owner): plan.error for plan in plans}
    chains = Chains(converter.obj, errors)
    caps = chains.caps(errors, allowed)
    for at, plan in enumerate(plans):
        name = bone_name(plan.owner)
        if plan.error > caps[name]:
            yield 0.5 + 0.5 * at / len(plans)
            plans[at] = converter.plan(plan.owner, plan.mode, plan.tracks, caps[name])
            errors[name] = plans[at].error
    return math.degrees(chains.worst(errors))


def _apply(converter: Converter, plan: Plan) -> Conversion:
    old_mode = plan.owner.rotation_mode
    converter.apply(plan)
    rekeyings = [rekeying for _, rekeying in plan.rekeyings]
    return Conversion(
        name=plan.owner.name,
        old_mode=old_mode,
        new_mode=plan.mode,
        actions=[usage.clip.name for usage, _ in plan.rekeyings],
        keys_added=sum(rekeying.added for rekeying in rekeyings),
        error=math.degrees(max((rekeying.keys.error for rekeying in rekeyings), default=0.0)),
    )
