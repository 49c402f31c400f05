"""Planning the keys of one rotation with its in-betweens rebuilt, or restored."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.blending import inbetweens
from ...core.blending.inbetweens import Piece
from .. import actions, channels, curves, splicing
from ..actions import Clip
from ..curves import HANDLE, INTERPOLATION, SAME_FRAME, Keys
from . import marks
from .bones import require_usable
from .marks import NO_RECIPE, Recipe


@contextlib.contextmanager
def scratch_curve(obj: bpy.types.Object) -> Iterator[bpy.types.FCurve]:
    """A curve on which Blender can work out handles without touching the user's action."""
    clip = actions.new_clip(obj, "Posewright")
    try:
        yield clip.ensure("location", 0, None)
    finally:
        bpy.data.actions.remove(clip.action)


@dataclass
class Plan:
    """The new keys of each channel of a rotation. A channel with none has no curve."""

    owner: channels.Owner
    prop: str
    keys: list[Keys]
    values: Floats
    """What a channel holds when it has no curve."""
    is_cyclic: bool
    spans: int
    """How many spans between keys were rebuilt or restored."""
    added: int
    removed: int
    error: float
    spins: Floats
    """The frames on which the spins start that were left alone."""
    steps: Floats
    """Those on which the steps start that were kept."""
    was_stepped: bool
    """Whether any span that is rebuilt was a step."""

    def write(self, clip: Clip) -> None:
        path = channels.data_path(self.owner, self.prop)
        for index, keys in enumerate(self.keys):
            curve = clip.find(path, index)
            if len(keys):
                if curve is None:
                    curve = clip.ensure(path, index, channels.group_name(self.owner))
                    if self.is_cyclic:
                        curve.modifiers.new("CYCLES")
                curves.write_keys(curve, keys)
            elif curve is not None:
                clip.remove(curve)
                getattr(self.owner, self.prop)[index] = self.values[index]


class KeyedRotation:
    """A rotation's curves as the animator left them, and the pose on each frame that has a key."""

    def __init__(
        self,
        owner: channels.Owner,
        found: list[Any],
        originals: marks.Originals,
        scratch: bpy.types.FCurve,
    ) -> None:
        """`found` has each channel's curve, or None."""
        self.owner, self.mode = owner, owner.rotation_mode
        self.prop = channels.rotation_property(self.mode)
        self._found, self._originals, self._scratch = found, originals, scratch
        self._unkeyed = np.array(getattr(owner, self.prop)[:])
        none = Keys.at(np.empty(0), np.empty(0))
        self._present = [none if curve is None else curves.read_keys(curve) for curve in found]
        self._keys, self.frames, self._recipes = originals.own_keys(self._present)
        self.values = np.stack([self._channel(index) for index in range(len(found))], axis=1)
        self._stepped = self._stepped_spans()

    def is_still(self) -> bool:
        """Whether it holds one pose throughout, as most controls of a rig keyed whole do."""
        require_usable(self.owner, self.prop, self.frames, self.values)
        return all(
            (points[:, 1] == keys.values[:1]).all()
            for keys in self._present
            for points in (keys.co, keys.handle_left, keys.handle_right)
        )

    def has_inbetweens(self, within: tuple[float, float]) -> bool:
        """Whether the animator's own curves move between any two keys `within` a range."""
        moves = np.diff(self.values, axis=0).any(axis=1) & ~self._stepped
        return bool(
            (moves & self._spans_within(within) & inbetweens.has_inbetweens(self.frames)).any()
        )

    def plan(self, recipe: Recipe, within: tuple[float, float], *, keeps_steps: bool) -> Plan:
        """Apply `recipe` to the spans `within` a range. The others keep the recipe they had."""
        frames, chosen = self.frames, self._spans_within(within)
        has_room = inbetweens.has_inbetweens(frames)
        recipes = self._recipes.copy()
        recipes[chosen] = recipe
        spins = steps = np.zeros(len(recipes), dtype=bool)
        if recipes.any():
            require_usable(self.owner, self.prop, frames, self.values)
            steps = self._stepped & ~self._recipes.any(axis=1) & (keeps_steps | ~chosen)
            spins = inbetweens.find_spins(frames, self.values, self.mode) & ~steps
        recipes[spins | steps | ~has_room] = NO_RECIPE
        pieces = self._fit(recipes, spins | steps)
        asked = chosen & has_room & (recipe != NO_RECIPE)
        keys = [self._rebuilt(index, pieces, recipes) for index in range(len(self._keys))]
        count = [sum(map(len, each)) for each in (keys, self._present, self._keys)]
        return Plan(
            self.owner,
            self.prop,
            keys,
            self._unkeyed,
            is_cyclic(self._found),
            spans=int(
                (self._recipes if recipe == NO_RECIPE else recipes)[chosen].any(axis=1).sum()
            ),
            added=count[0] - count[2],
            removed=count[1] - count[0],
            error=max((piece.keys.error for piece in pieces), default=0.0),
            spins=frames[:-1][spins & asked],
            steps=frames[:-1][steps & asked],
            was_stepped=bool((self._stepped & asked & ~steps).any()),
        )

    def _spans_within(self, within: tuple[float, float]) -> Bools:
        frames = self.frames
        return (frames[:-1] > within[0] - SAME_FRAME) & (frames[1:] < within[1] + SAME_FRAME)

    def _stepped_spans(self) -> Bools:
        """The spans over which the rotation changes, and all at once."""
        moves = np.diff(self.values, axis=0) != 0.0
        glides = moves.copy()
        for index, keys in enumerate(self._keys):
            if len(keys):
                starts = np.searchsorted(keys.frames, self.frames[:-1] + SAME_FRAME) - 1
                glides[:, index] &= keys.interpolation[starts] != INTERPOLATION["CONSTANT"]
        return moves.any(axis=1) & ~glides.any(axis=1)

    def _channel(self, index: int) -> Floats:
        keys = self._keys[index]
        if len(keys) == len(self.frames):
            return keys.values
        if not len(keys):
            if len(self._present[index]):
                self._unkeyed[index] = self._present[index].values[0]
            return np.full(len(self.frames), self._unkeyed[index])
        return curves.sample(self._on_scratch(index), self.frames)

    def _on_scratch(self, index: int) -> bpy.types.FCurve:
        if curve := self._found[index]:
            self._scratch.extrapolation = curve.extrapolation
            self._scratch.auto_smoothing = curve.auto_smoothing
        for modifier in self._scratch.modifiers[:]:
            self._scratch.modifiers.remove(modifier)
        if is_cyclic(self._found):
            self._scratch.modifiers.new("CYCLES")
        curves.write_keys(self._scratch, self._keys[index])
        return self._scratch

    def _fit(self, recipes: Floats, breaks: Bools) -> list[Piece]:
        pieces: list[Piece] = []
        for method, tolerance in np.unique(recipes[recipes.any(axis=1)], axis=0):
            pieces += inbetweens.fit_inbetweens(
                self.frames,
                self.values,
                self.mode,
                (recipes == (method, tolerance)).all(axis=1),
                inbetweens.METHODS[int(method) - 1],
                tolerance,
                breaks=breaks,
                cyclic=is_cyclic(self._found),
            )
        return sorted(pieces, key=lambda piece: piece.first)

    def _rebuilt(self, index: int, pieces: list[Piece], recipes: Floats) -> Keys:
        original = self._keys[index]
        held = self._unkeyed[index]
        is_still = all(np.abs(piece.keys.values[:, index] - held).max() < 1e-7 for piece in pieces)
        if not pieces or (is_still and not len(original)):
            return original
        spans = recipes.any(axis=1)
        base = self._with_every_key(index, spans)
        keys = _laid_over(base, pieces, self.frames, index)
        touched = np.isin(base.frames, self._own_frames(base, _ends_of(spans)))
        if not touched.all():
            splicing.write_keeping_handles(self._scratch, keys, base[~touched])
        keys.co = keys.co.astype(np.float32).astype(np.float64)
        starts = np.searchsorted(self.frames, original.frames + SAME_FRAME) - 1
        self._originals.mark(keys, original, np.vstack([recipes, NO_RECIPE])[starts])
        return keys

    def _with_every_key(self, index: int, spans: Bools) -> Keys:
        """A channel's keys, with one at both ends of each of `spans`, and its shape as it was."""
        ends = _ends_of(spans)
        if not len(self._keys[index]):
            return Keys.at(self.frames[ends], self.values[ends, index])
        curve = self._on_scratch(index)
        if len(self._keys[index]) == len(self.frames):
            return curves.read_keys(curve)
        for first, last in inbetweens.runs(spans):
            splicing.cut(curve, self.frames[first], keeps_earlier=True)
            splicing.cut(curve, self.frames[last], keeps_earlier=False)
        keys = curves.read_keys(curve)
        missing = ends & (np.abs(self._own_frames(keys, slice(None)) - self.frames) > SAME_FRAME)
        return Keys.joined([keys, Keys.at(self.frames[missing], self.values[missing, index])])

    def _own_frames(self, keys: Keys, which: Bools | slice) -> Floats:
        return keys.frames[_rows_at(keys, self.frames[which])]


def is_cyclic(found: list[Any]) -> bool:
    return any(
        modifier.type == "CYCLES"
        for curve in found
        if curve is not None
        for modifier in curves.active_modifiers(curve)
    )


def _ends_of(spans: Bools) -> Bools:
    return np.append(spans, False) | np.append(False, spans)


def _rows_at(keys: Keys, frames: Floats) -> Any:
    return np.minimum(np.searchsorted(keys.frames, frames - SAME_FRAME), len(keys) - 1)


def _laid_over(base: Keys, pieces: list[Piece], frames: Floats, index: int) -> Keys:
    """`base` with the fitted keys added, and the fit's handles on the inner side of its own."""
    keys = base[np.arange(len(base))]
    added = []
    for piece in pieces:
        fit = piece.keys
        new = Keys.at(fit.frames, fit.values[:, index], "BEZIER")
        new.handle_left, new.handle_right = fit.handles(index)
        kinds = np.where(fit.smooth, HANDLE["ALIGNED"], HANDLE["FREE"])
        kinds[[0, -1]] = HANDLE["FREE"]
        new.handle_left_type[:] = new.handle_right_type[:] = kinds

        own = _rows_at(keys, frames[piece.first : piece.last + 1])
        fitted = np.flatnonzero(~fit.added)
        meets = np.abs(keys.frames[own] - fit.frames[fitted]) < SAME_FRAME
        keys.handle_left_type[own] = keys.handle_right_type[own] = kinds[fitted]
        keys.handle_right[own[:-1]] = new.handle_right[fitted[:-1]]
        keys.handle_left[own[1:]] = new.handle_left[fitted[1:]]
        keys.interpolation[own[:-1]] = INTERPOLATION["BEZIER"]
        if not meets[0]:
            keys.interpolation[own[0]] = INTERPOLATION["CONSTANT"]
        if not meets[-1]:
            keys.handle_left[own[-1]] = keys.co[own[-1]]
            new.interpolation[-1] = INTERPOLATION["CONSTANT"]
        added.append(new[np.delete(np.arange(len(new)), fitted[meets])])
    return Keys.joined([keys, *added])
