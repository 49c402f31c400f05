"""How Interpolate knows its own keys, and what the animator's were like before it ran.

The marks are on the keys, in the numbers that only Back and Elastic easing use, so they follow a
key that is moved, and survive copying the action and renaming the bone. A key that Interpolate
added holds its own value there: once the animator changes it, it is the animator's. A key whose
handles it changed holds the number of a row in a table on the action.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Bools, Floats, Ints
from .. import curves
from ..actions import Clip
from ..curves import HANDLE, INTERPOLATION, KEY_TYPE, SAME_FRAME, Keys

Recipe = tuple[float, float]
"""How a span was rebuilt: a method's number, counted from 1, and a tolerance in radians."""
NO_RECIPE: Recipe = (0.0, 0.0)

_TABLE = "posewright_inbetweens"
_PLAIN_FIELDS = ("interpolation", "handle_left_type", "handle_right_type", "back", "period")
_LEFT, _RIGHT, _RECIPE = slice(5, 7), slice(7, 9), slice(9, 11)
_COLUMNS = 11
_SET_BY_HAND = np.isin(np.arange(max(HANDLE.values()) + 1), (HANDLE["FREE"], HANDLE["ALIGNED"]))

# Marks are consecutive float32 values so near the default of Back that they are harmless there.
_ADDED = 1.7109375
_UNIT = 2.0**-23


def _added_keys(co: Floats, types: np.ndarray, back: Floats, period: Floats) -> Bools:
    """Which keys Interpolate added, and nobody has changed since."""
    return (back == _ADDED) & (period == co[:, 1]) & (types == KEY_TYPE["GENERATED"])


def _edited_keys(keys: Keys) -> Bools:
    """Which keys Interpolate added, and the animator then changed."""
    return (keys.back == _ADDED) & ~_added_keys(keys.co, keys.type, keys.back, keys.period)


def has_marks(curve: bpy.types.FCurve) -> bool:
    back = curves.read_field(curve, "back")
    return bool(((back >= _ADDED) & (back < _ADDED + 2**16 * _UNIT)).any())


def animator_frames(curve: bpy.types.FCurve) -> Floats:
    """The frames of a curve's keys, without those that Interpolate added."""
    co, back = curves.read_field(curve, "co"), curves.read_field(curve, "back")
    if not (back == _ADDED).any():
        return co[:, 0]
    types, period = curves.read_field(curve, "type"), curves.read_field(curve, "period")
    return co[~_added_keys(co, types, back, period), 0]


class OwnKeys(NamedTuple):
    """A rotation's curves as the animator left them."""

    channels: list[Keys]
    frames: Floats
    """Those on which any channel has a key."""
    recipes: Floats
    """Of each span between `frames`."""


class Originals:
    """The table of an action. A row holds a key's settings, and the recipe of the span after it."""

    def __init__(self, action: bpy.types.Action) -> None:
        stored = np.array(action.get(_TABLE, ()), dtype=np.float64).reshape(-1, _COLUMNS)
        self._rows = {tuple(row): index for index, row in enumerate(stored.tolist())}
        self._stored = stored

    def save(self, action: bpy.types.Action) -> None:
        if self._rows:
            action[_TABLE] = [value for row in self._rows for value in row]

    def own_keys(self, present: list[Keys]) -> OwnKeys:
        """Take Interpolate's work out of the keys that the channels of a rotation have now."""
        adopted = np.concatenate([keys.frames[_edited_keys(keys)] for keys in present])
        restored = [self.restored(keys, adopted) for keys in present]
        every = np.concatenate([keys.frames for keys, _ in restored])
        frames = np.unique(every)
        frames = frames[np.diff(frames, prepend=-np.inf) > SAME_FRAME]
        # A key put into a span since then splits it into two with the same recipe.
        recipes = np.concatenate([own for _, own in restored])
        known = np.flatnonzero(~np.isnan(recipes[:, 0]))
        known = known[np.lexsort((recipes[known, 0], every[known]))]
        latest = np.searchsorted(every[known], frames[:-1] + SAME_FRAME)
        return OwnKeys(
            [keys for keys, _ in restored], frames, np.vstack([NO_RECIPE, recipes[known]])[latest]
        )

    def restored(self, keys: Keys, adopted: Floats) -> tuple[Keys, Floats]:
        """`keys` as they were before Interpolate, and each one's recipe.

        Added keys on the frames `adopted` stay, as ordinary keys. Those, and keys put among the
        added ones since, have no recipe of their own: it is NaN.
        """
        is_added = _added_keys(keys.co, keys.type, keys.back, keys.period)
        stays = ~is_added | np.isin(keys.frames, adopted)
        keys, leads_added = keys[stays], np.append(is_added, False)[1:][stays]
        fresh = keys.back == _ADDED
        plain = Keys.at(keys.frames[fresh], keys.values[fresh], "BEZIER", "KEYFRAME")
        for name in _PLAIN_FIELDS:
            getattr(keys, name)[fresh] = getattr(plain, name)
        keys.type[fresh & (keys.type == KEY_TYPE["GENERATED"])] = KEY_TYPE["KEYFRAME"]

        in_back, in_period = self._row_numbers(keys.back), self._row_numbers(keys.period)
        numbers = np.where(in_back >= 0, in_back, in_period)
        marked = numbers >= 0
        rows = self._stored[numbers[marked]]
        for name, column in zip(_PLAIN_FIELDS, rows.T, strict=False):
            getattr(keys, name)[marked] = column
        keys.handle_left[marked] = keys.co[marked] + rows[:, _LEFT]
        keys.handle_right[marked] = keys.co[marked] + rows[:, _RIGHT]
        recipes = np.zeros((len(keys), 2))
        recipes[marked] = rows[:, _RECIPE]
        recipes[fresh | (leads_added & ~marked)] = np.nan
        return keys, recipes

    def mark(self, keys: Keys, original: Keys, recipes: Floats) -> None:
        """Mark how `keys` differ from `original`, which has a recipe for each key."""
        is_added = ~np.isin(keys.frames, original.frames)
        keys.type[is_added] = KEY_TYPE["GENERATED"]
        keys.back[is_added], keys.period[is_added] = _ADDED, keys.values[is_added]

        before = _describe(original)
        rows = np.column_stack([before, recipes])
        kept = np.flatnonzero(~is_added)
        changed = recipes.any(axis=1) | (_describe(keys[kept]) != before).any(axis=1)
        numbers = [
            self._rows.setdefault(tuple(row), len(self._rows)) for row in rows[changed].tolist()
        ]
        marks, marked = _ADDED + _UNIT * (np.array(numbers) + 1.0), kept[changed]
        uses_back = keys.interpolation[marked] == INTERPOLATION["BACK"]
        keys.back[marked[~uses_back]] = marks[~uses_back]
        keys.period[marked[uses_back]] = marks[uses_back]

    def _row_numbers(self, marks: Floats) -> Ints:
        numbers = (marks - _ADDED) / _UNIT - 1.0
        return np.where((numbers >= 0) & (numbers < len(self._stored)), numbers, -1).astype(np.intp)


@contextlib.contextmanager
def carried_over(clip: Clip, old_path: str, new_path: str) -> Iterator[None]:
    """Keep a rotation's in-betweens known as such while another job rewrites its curves."""
    found = {index: curve for index in range(4) if (curve := clip.find(old_path, index))}
    if not any(map(has_marks, found.values())):
        yield
        return
    before = {index: curves.read_keys(curve) for index, curve in found.items()}
    originals = Originals(clip.action)
    own = originals.own_keys(list(before.values()))
    yield
    for index in range(4):
        if curve := clip.find(new_path, index):
            keys, old = curves.read_keys(curve), before.get(index)
            if old_path != new_path or old is None or not np.array_equal(keys.co, old.co):
                _mark_again(keys, own, originals)
                curves.write_keys(curve, keys)
    originals.save(clip.action)


def _mark_again(keys: Keys, own: OwnKeys, originals: Originals) -> None:
    """Handles set by hand mean nothing to rewritten values, so they come back as automatic."""
    spans = np.searchsorted(own.frames, keys.frames + SAME_FRAME) - 1
    recipes = np.vstack([own.recipes, NO_RECIPE])[spans]
    is_rebuilt = recipes.any(axis=1)
    stays = ~is_rebuilt | (np.abs(keys.frames - own.frames[spans]) < SAME_FRAME)
    original, _ = originals.restored(keys[stays], keys.frames)
    starts, ends = is_rebuilt[stays], np.append(False, is_rebuilt[:-1])[stays]
    source = Keys.joined(own.channels)
    source = source[np.searchsorted(source.frames, original.frames[starts] - SAME_FRAME)]
    for name in ("interpolation", "back", "period"):
        getattr(original, name)[starts] = getattr(source, name)
    for name in ("easing", "amplitude"):
        getattr(keys, name)[stays & is_rebuilt] = getattr(source, name)
    for kinds in (original.handle_left_type, original.handle_right_type):
        kinds[(starts | ends) & _SET_BY_HAND[kinds]] = HANDLE["AUTO_CLAMPED"]
    originals.mark(keys, original, recipes[stays])


def _describe(keys: Keys) -> Floats:
    """Keys as rows of the table. Handles that Blender works out are left at zero."""
    by_hand = _SET_BY_HAND | (len(keys) == 1)  # It works out none for a lone key.
    left = (keys.handle_left - keys.co) * by_hand[keys.handle_left_type, None]
    right = (keys.handle_right - keys.co) * by_hand[keys.handle_right_type, None]
    return np.column_stack([*(getattr(keys, name) for name in _PLAIN_FIELDS), left, right])
