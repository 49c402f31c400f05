"""What Blender plays, as arrays: from the curves where that is exact, else by evaluating."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.rotation import modes
from ..core.steps import Steps, finish
from ..errors import PosewrightError
from . import actions, capacity, channels, constraints, curves, from_curves, posing, scratch
from .motion import Motion
from .rig import Rig


class Place(NamedTuple):
    """An object, or a bone of one."""

    obj: bpy.types.Object
    bone: str = ""

    def __str__(self) -> str:
        return self.bone or self.obj.name


def sample_motion(
    rig: Rig, frames: Floats, ignored: constraints.Ignored = (), player: Any = None
) -> Steps[Motion]:
    """The rig over scene `frames`, as if the `ignored` constraints were off.

    `player` is a stand-in to read in place of the rig's own object. The scene is not disturbed.
    """
    obj = player or rig.obj
    capacity.check_size(rig.obj.name, len(frames), len(rig.names))
    is_plain = are_plain(rig, ignored)
    if is_plain and not actions.is_layered(obj):
        [to_world] = yield from sample_places([Place(obj)], frames)
        values = from_curves.bone_channels(obj, rig.names, frames)
        motion = Motion(rig, frames, to_world, rig.forward(*values), *values, is_plain)
    else:
        motion = yield from _evaluate_motion(rig, obj, frames, ignored, is_plain)
    motion.require_finite()
    return motion


def sample_places(places: Sequence[Place], frames: Floats) -> Steps[list[Floats]]:
    """The world matrices (frames, 4, 4) of objects, or of their bones."""
    found: dict[Place, Floats] = {}
    for place in places:
        if not place.bone and from_curves.is_plain_object(place.obj):
            found[place] = from_curves.object_matrices(place.obj, frames)
    others = [place for place in dict.fromkeys(places) if place not in found]
    found |= {place: np.empty((len(frames), 4, 4)) for place in others}

    def read(row: int, evaluated: scratch.Evaluated) -> None:
        for place in others:
            found[place][row] = world_matrix(Place(evaluated[place.obj], place.bone))

    if others:
        yield from scratch.each_frame([place.obj for place in others], frames, read)
    return [found[place] for place in places]


def sample_values(obj: Any, paths: Sequence[str], frames: Floats) -> list[Floats]:
    """The values (frames,) of single numbers or switches of an object, by data path."""
    changing = constraints.changing_paths(obj)
    found = {path: np.full(len(frames), float(obj.path_resolve(path))) for path in paths}
    varying = [path for path in paths if path in changing]

    def read(row: int, evaluated: scratch.Evaluated) -> None:
        for path in varying:
            found[path][row] = evaluated[obj].path_resolve(path)

    if varying and (actions.is_layered(obj) or actions.driven_paths(obj) & set(varying)):
        finish(scratch.each_frame([obj], frames, read))
    elif varying:
        playing = from_curves.playing_curves(obj)
        found |= {path: curves.sample(playing[path, 0], frames) for path in varying}
    return [found[path] for path in paths]


def sample_channels(
    obj: bpy.types.Object, wanted: Sequence[tuple[str | None, str]], frames: Floats
) -> list[Floats]:
    """Raw channels (frames, size), each asked for by bone (None for the object) and property."""

    def owner(holder: bpy.types.Object, bone: str | None) -> channels.Owner:
        return holder if bone is None else channels.pose_bone(holder, bone)

    if not actions.is_layered(obj):
        playing = from_curves.playing_curves(obj)
        return [curves.sample_channel(playing, owner(obj, b), prop, frames) for b, prop in wanted]
    found = [np.empty((len(frames), len(getattr(owner(obj, b), prop)))) for b, prop in wanted]

    def read(row: int, evaluated: scratch.Evaluated) -> None:
        for values, (bone, prop) in zip(found, wanted, strict=True):
            values[row] = getattr(owner(evaluated[obj], bone), prop)[:]

    finish(scratch.each_frame([obj], frames, read))
    return found


def current_motion(rig: Rig, ignored: constraints.Ignored = (), graph: Any = None) -> Motion:
    """The pose as it stands, unkeyed changes included, as a motion of one frame.

    A handler passes its own dependency `graph`.
    """
    is_plain = are_plain(rig, ignored)
    with constraints.muted(rig.obj, () if is_plain else ignored):
        if graph is not None:
            graph.update()
        return _motion_in(graph or bpy.context.evaluated_depsgraph_get(), rig, is_plain)


def _motion_in(graph: Any, rig: Rig, is_plain: bool) -> Motion:
    evaluated = rig.obj.evaluated_get(graph)
    values = _to_transforms(rig, [v[None] for v in posing.read_channels(evaluated, rig.rows)])
    motion = Motion(
        rig,
        np.array([graph.scene_eval.frame_current_final]),
        world_matrix(Place(evaluated))[None],
        rig.forward(*values) if is_plain else posing.read_matrices(evaluated, rig.rows)[None],
        *values,
        is_plain,
    )
    motion.require_finite()
    return motion


def play(rig: Rig, frames: Floats) -> Motion:
    """`sample_motion` for callers that show no progress."""
    return finish(sample_motion(rig, frames))


def world_matrix(place: Place) -> Floats:
    matrix = np.array(place.obj.matrix_world, dtype=np.float64)
    if place.bone:
        return matrix @ np.array(channels.pose_bone(place.obj, place.bone).matrix)
    return matrix


def are_plain(rig: Rig, ignored: constraints.Ignored = ()) -> bool:
    """Whether no constraint or driver has a say in where these bones are."""
    touched = set(constraints.acting_on(rig.obj, ignored))
    for path in actions.driven_paths(rig.obj):
        bone, prop = channels.split_path(path)
        if bone is not None and prop in channels.TRANSFORM_PROPERTIES:
            touched.add(bone)
    return touched.isdisjoint(rig.names)


def _evaluate_motion(
    rig: Rig, obj: bpy.types.Object, frames: Floats, ignored: constraints.Ignored, is_plain: bool
) -> Steps[Motion]:
    shape = (len(frames), len(rig.names))
    to_world, matrices = np.empty((len(frames), 4, 4)), np.empty((*shape, 4, 4))
    raw = [np.empty((*shape, size)) for size in posing.CHANNEL_SIZES]

    def read(row: int, evaluated: scratch.Evaluated) -> None:
        played = evaluated[obj]
        to_world[row] = world_matrix(Place(played))
        matrices[row] = posing.read_matrices(played, rig.rows)
        for array, values in zip(raw, posing.read_channels(played, rig.rows), strict=True):
            array[row] = values
        if row == 0:
            _require_working_drivers(played, rig)

    yield from scratch.each_frame([obj], frames, read, ignored)
    return Motion(rig, frames, to_world, matrices, *_to_transforms(rig, raw), is_plain)


def _to_transforms(rig: Rig, raw: list[Floats]) -> tuple[Floats, Floats, Floats]:
    """Locations, quaternions and scales from all five transform channels."""
    values = dict(zip(channels.TRANSFORM_PROPERTIES, raw, strict=True))
    rotations = np.empty(values["rotation_quaternion"].shape)
    for mode in set(rig.rotation_modes):
        bones = np.array(rig.rotation_modes) == mode
        channel = values[channels.rotation_property(mode)]
        rotations[:, bones] = modes.to_quaternion(channel[:, bones], mode)
    return values["location"], rotations, values["scale"]


def _require_working_drivers(evaluated: bpy.types.Object, rig: Rig) -> None:
    if not bpy.app.autoexec_fail or evaluated.animation_data is None:
        return
    for curve in evaluated.animation_data.drivers:
        driver: Any = curve.driver
        bone, _ = channels.split_path(curve.data_path)
        is_blocked = not (curve.mute or driver.is_valid or driver.is_simple_expression)
        if is_blocked and driver.type == "SCRIPTED" and (bone is None or bone in rig.index):
            raise PosewrightError(
                f"The driver on {curve.data_path} of '{rig.obj.name}' needs Python scripts, which "
                "are off. Open the file in Blender with scripts allowed, or bake that driver."
            )
