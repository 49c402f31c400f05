"""Where the NLA mixes a rotation's numbers, so that other numbers would mix to another pose."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.rotation import euler, modes
from ...core.rotation.flips import Flip
from .. import actions, channels, curves
from ..actions import Clip
from ..top_layer import top_layer
from .tracks import Obstacle, Track, present_values, rotation_path


class Layer(NamedTuple):
    """A strip, or the active action."""

    name: str
    clip: Clip
    level: int
    """Strips on one track have the same."""
    blend: str
    fades: bool
    muted: bool
    plays: bool
    holds: bool
    """Whether it has an effect on every frame."""


def layers_of(obj: bpy.types.Object) -> list[Layer]:
    """The NLA strips from the bottom up, then the active action."""
    animation = obj.animation_data
    if animation is None:
        return []
    tracks, playing = animation.nla_tracks, actions.playing_strips(obj)
    found: list[Layer] = []
    for level, track in enumerate(tracks):
        plays = any(strip in playing for strip in track.strips)
        found += _strip_layers(list(track.strips), level, track.mute, plays)
    top = top_layer(obj)
    if clip := top.clip:
        blend = top.blend if tracks else "REPLACE"
        fades = bool(tracks) and top.influence < 1.0
        found.append(
            Layer(clip.name, clip, len(tracks), blend, fades, muted=False, plays=True, holds=True)
        )
    return found


def _strip_layers(strips: list[Any], level: int, muted: bool, plays: bool) -> Iterator[Layer]:
    for at, strip in enumerate(strips):
        fades = strip.blend_in > 0.0 or strip.blend_out > 0.0
        if strip.use_animated_influence:
            influence = strip.fcurves.find("influence")
            keyed = curves.read_field(influence, "co")[:, 1] if influence else []
            fades = min(keyed, default=strip.influence) < 1.0
        fades |= any(other.type == "TRANSITION" for other in strips[max(at - 1, 0) : at + 2])
        state = muted or strip.mute, plays and not strip.mute
        for inner in _strip_layers(list(strip.strips), level, *state):
            blend = inner.blend if strip.blend_type == "REPLACE" else strip.blend_type
            yield inner._replace(blend=blend, fades=fades or inner.fades, holds=False)
        if clip := actions.clip_of(strip):
            holds = strip.extrapolation == "HOLD" and len(strips) == 1
            yield Layer(strip.name, clip, level, strip.blend_type, fades, *state, holds)


def keyed_axes(owner: channels.Owner, clip: Clip) -> set[int]:
    """The channels of the owner's rotation that a clip plays."""
    found = (clip.find(rotation_path(owner), index) for index in range(4))
    return {curve.array_index for curve in found if curve and curves.plays(curve)}


def check_conversion(
    layers: list[Layer], owner: channels.Owner, mode: str, tracks: Mapping[Clip, Track]
) -> int:
    """How many layers turn the owner at once. Raises `Obstacle` if `mode` mixes them otherwise."""
    axes = {clip: keyed_axes(owner, clip) for clip in tracks}
    layers = [layer for layer in layers if axes.get(layer.clip)]
    _check_gaps(layers, owner, axes)
    both = {owner.rotation_mode, mode}
    # The blends under which a layer at rest does nothing, in both modes.
    adding = set() if "AXIS_ANGLE" in both else {"COMBINE"}
    adding |= {"ADD", "SUBTRACT"} if both <= set(euler.ORDERS) else set()

    below: list[Layer] = []
    for _, on_one_track in itertools.groupby(layers, key=lambda layer: layer.level):
        above = []
        for layer in on_one_track:
            turns = tracks[layer.clip].turning_axes
            if not turns and (layer.blend in adding or (layer.blend == "REPLACE" and not below)):
                continue  # A layer that leaves the bone at rest does so in any mode.
            # Turns about one and the same axis add up alike as angles and as quaternions.
            together = turns.union(*(tracks[lower.clip].turning_axes for lower in below))
            combines = layer.blend in adding & {"COMBINE"} and (not below or len(together) == 1)
            if layer.fades or not (layer.blend == "REPLACE" or combines):
                how = "partial influence" if layer.fades else layer.blend.title()
                raise Obstacle(
                    f"the NLA mixes '{layer.name}' in ({how}), and that looks different in "
                    "another mode. Bake the layers into one action first"
                )
            shows_through = any(not axes[lower.clip] <= axes[layer.clip] for lower in below)
            if layer.plays and shows_through and not combines:
                raise Obstacle(
                    f"'{layer.name}' keys some axes and takes the rest from NLA layers "
                    "below. Key all axes, or bake the layers into one action first"
                )
            above += [layer] if layer.plays else []
        below += above
    return 1 + len({layer.level for layer in below[1:] if layer.blend == "COMBINE"})


def _check_gaps(layers: list[Layer], owner: channels.Owner, axes: Mapping[Clip, set[int]]) -> None:
    """Between strips, the channels that any of them keys go back to rest."""
    playing = [layer for layer in layers if layer.plays]
    if playing and not any(layer.holds for layer in playing):
        turned = present_values(owner) - modes.rest_values(owner.rotation_mode)
        turned[[axis for layer in playing for axis in axes[layer.clip]]] = 0.0
        if np.abs(turned).max() > 1e-6:
            raise Obstacle(
                "it is turned on an axis that its NLA strips do not key, and would lose that "
                "between strips. Key all axes first"
            )


def spoils_repair(layers: list[Layer], clip: Clip, owner: channels.Owner, flip: Flip) -> bool:
    """Whether the NLA would mix other poses from `clip` once the flip is undone."""
    keying = [layer for layer in layers if keyed_axes(owner, layer.clip)]
    # Not `plays`: a file's clips are repaired one by one, with the NLA switched off meanwhile.
    others = [layer for layer in keying if layer.clip != clip and not layer.muted]
    return any(_mixes_differently(own, others, owner, flip) for own in keying if own.clip == clip)


def _mixes_differently(own: Layer, others: list[Layer], owner: channels.Owner, flip: Flip) -> bool:
    above = [layer for layer in others if layer.level > own.level]
    below = [layer for layer in others if layer.level < own.level]
    if any(layer.fades and layer.blend == "REPLACE" for layer in above) or own.fades:
        return True
    blends = {layer.blend for layer in (own, *above)}
    if owner.rotation_mode == "QUATERNION":
        return not blends <= {"REPLACE", "COMBINE"}
    if (flip.scale > 0.0).all():
        return "MULTIPLY" in blends  # Whole turns are still whole turns in a sum.
    # The other angles of a pose only give that pose if all three come from this clip.
    if not (above or below):
        return own.blend == "MULTIPLY"
    is_partial = any(len(keyed_axes(owner, layer.clip)) < 3 for layer in (own, *above))
    return is_partial or blends != {"REPLACE"}
