"""Finding the legs and arms of a skeleton, by the names of its bones or by its shape."""

import dataclasses
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from .arrays import Floats

Kind = Literal["leg", "arm"]

_END_WORDS: dict[Kind, set[str]] = {
    "leg": {"foot", "ankle", "paw", "hoof"},
    "arm": {"hand", "wrist"},
}
_LOWER_WORDS: dict[Kind, set[str]] = {
    "leg": {"shin", "calf", "knee", "leg", "lowerleg", "tibia"},
    "arm": {"forearm", "elbow", "arm", "lowerarm"},
}
_WHOLE_WORDS = {"leg", "arm"}
_SEGMENT_WORDS = {"thigh", "upper", "shin", "calf", "forearm"}
_TOE_WORDS = {"toe", "toes", "toebase", "ball", "middle"}
_TWIST_WORDS = {"twist", "roll"}
_HELPER_WORDS = {"ik", "pole", "target", "ctrl", "mch", "vis", "tweak", "heel", *_TWIST_WORDS}

_SHORTEST_SEGMENT = 0.05  # of the skeleton's size
_MOST_UNEVEN = 3.0  # one segment of a limb over the other
_SAME_PLACE = 1e-3  # of the skeleton's size
_NEAR_THE_GROUND = 0.2  # of the figure's height


@dataclasses.dataclass(frozen=True)
class Limb:
    """Bone indices. The heads of `upper`, `lower` and `end` are the hip, knee and ankle."""

    kind: Kind
    upper: int
    lower: int
    end: int | None
    """The foot or hand, which need not hang from `lower`. None if the limb stops at a tail."""


def words(name: str) -> set[str]:
    """The lower-case words in a bone's name: `b_LeftFoot01` has b, left and foot."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


@dataclasses.dataclass(frozen=True, eq=False)
class Anatomy:
    """A skeleton in any one pose, such as its rest pose. Tails are trusted only on leaves."""

    names: Sequence[str]
    parents: Sequence[int]
    """-1 for a root."""
    heads: Floats
    tails: Floats

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    @cached_property
    def size(self) -> float:
        """The diagonal of the skeleton's bounds. Importers make up tails of any length."""
        of_heads, of_all = (
            float(np.linalg.norm(np.ptp(points, axis=0)))
            for points in (self.heads, np.concatenate([self.heads, self.tails]))
        )
        return min(of_all, 2 * of_heads)

    def lineage(self, bone: int) -> list[int]:
        """The bone, its parent, and so on to the root."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = int(self.parents[bone])
        return line

    def named_limbs(self) -> list[Limb]:
        """Every limb whose foot, hand, shin or forearm is named so, in English.

        A control rig has several for each of the character's: one in each set of bones.
        """
        limbs: list[Limb] = []
        for kind, end_words in _END_WORDS.items():
            ends = [
                bone
                for bone in self._named(end_words)
                if not any(self._is_named(above, end_words) for above in self.lineage(bone)[1:])
            ]
            attached = {end: self.limb_ending_in(end, kind) for end in ends}
            limbs += [limb for limb in attached.values() if limb]
            loose = [end for end, limb in attached.items() if not limb]
            claimed = {bone for limb in limbs for bone in self.lineage(limb.lower)}
            for lower in self._last_named(_LOWER_WORDS[kind]):
                if claimed.isdisjoint([lower, self.parents[lower]]):
                    limbs += filter(None, [self._limb_of_lower(lower, loose, kind)])
        return limbs

    def limb_ending_in(self, end: int, kind: Kind = "leg") -> Limb | None:
        """The two long bones above a foot or hand, if there are two."""
        joints = self._joints_above(end)
        if len(joints) < 2 or not self._is_limb(self.heads[[joints[1], joints[0], end]]):
            return None
        return Limb(kind, joints[1], joints[0], end)

    def limb_without_end(self, lower: int, kind: Kind = "leg") -> Limb | None:
        """The limb that stops at this bone's tail, if the bone above is a match for it."""
        joints = self._joints_above(lower)[:1]
        if not joints or not self._is_limb(
            np.vstack([self.heads[[*joints, lower]], self.tails[lower]])
        ):
            return None
        return Limb(kind, joints[0], lower, None)

    def toe_of(self, bone: int) -> int | None:
        """The child that carries on from a foot, hand or toe."""
        onward = [
            child
            for child in self.children[bone]
            if not words(self.names[child]) & _HELPER_WORDS and self._apart(child, bone)
        ]
        named = [child for child in onward if words(self.names[child]) & _TOE_WORDS]
        return max(named or onward, key=lambda child: self._distance(child, bone), default=None)

    def standing_limbs(self, head_heights: Floats, tail_heights: Floats) -> list[Limb]:
        """The limbs that reach the ground, whatever their names. Heights are (frames, bones)."""
        leaves = [bone for bone, children in enumerate(self.children) if not children]
        found: dict[Limb, float] = {}
        for leaf in leaves:
            if limb := self._longest_pair_above(leaf):
                limb = next((known for known in found if known.lower == limb.lower), limb)
                heights = tail_heights if limb.end is None else head_heights
                low = float(np.quantile(heights[:, leaf], 0.25))
                found[limb] = min(low, found.get(limb, low))
        if not found:
            return []
        ground = min(found.values())
        top = float(np.median(head_heights.max(axis=1)))
        low_limbs = [
            limb
            for limb, low in found.items()
            if low - ground <= _NEAR_THE_GROUND * (top - ground)
            and np.median(head_heights[:, limb.upper]) > low
        ]
        # Legs come in pairs, and a tail that drags does not.
        paired = [a for a in low_limbs if any(self._are_twins(a, b) for b in low_limbs)]
        return paired or low_limbs

    def _longest_pair_above(self, leaf: int) -> Limb | None:
        branch = self._branch(leaf)
        joints = [bone for bone, above in pairwise(branch) if self._apart(bone, above)]
        ends = [limb for end in joints if (limb := self.limb_ending_in(end))]
        # A leaf's tail is often made up, so it stands in for the ankle only as a last resort.
        limbs = [limb for limb in ends if limb.upper in branch] or [
            limb for limb in [self.limb_without_end(leaf)] if limb and limb.upper in branch
        ]
        return max(limbs, key=lambda limb: float(self._lengths(limb).prod()), default=None)

    def _branch(self, leaf: int) -> list[int]:
        """The bones from a leaf up to the trunk. Toes and helpers do not make a trunk."""
        line = self.lineage(leaf)
        for count, (below, bone) in enumerate(pairwise(line), start=1):
            others = [self._reach(child, bone) for child in self.children[bone] if child != below]
            if max(others, default=0.0) > 3 * _SHORTEST_SEGMENT * self.size:
                return line[:count]
        return line

    def _reach(self, bone: int, origin: int) -> float:
        onward = (self._reach(child, origin) for child in self.children[bone])
        return max(self._distance(bone, origin), *onward, 0.0)

    def _lengths(self, limb: Limb) -> Floats:
        ankle = self.tails[limb.lower] if limb.end is None else self.heads[limb.end]
        return _segment_lengths(np.vstack([self.heads[[limb.upper, limb.lower]], ankle]))

    def _are_twins(self, a: Limb, b: Limb) -> bool:
        return a.upper != b.upper and np.allclose(
            self._lengths(a), self._lengths(b), rtol=0.2, atol=0
        )

    def _is_limb(self, joints: Floats) -> bool:
        short, long = np.sort(_segment_lengths(joints))
        return bool(short > _SHORTEST_SEGMENT * self.size and long < _MOST_UNEVEN * short)

    def _joints_above(self, bone: int) -> list[int]:
        """Ancestors, without twist bones and the helpers that sit on another bone's head."""
        joints = [bone]
        for above in self.lineage(bone)[1:]:
            if self._apart(above, joints[-1]) and not self._is_twist(above):
                joints.append(above)
        return joints[1:]

    def _is_twist(self, bone: int) -> bool:
        name, parent = self.names[bone], self.parents[bone]
        continues = parent >= 0 and re.fullmatch(re.escape(self.names[parent]) + r"\.\d+", name)
        return bool(words(name) & _TWIST_WORDS or (continues and words(name) & _SEGMENT_WORDS))

    def _limb_of_lower(self, lower: int, loose_ends: Sequence[int], kind: Kind) -> Limb | None:
        child = self.toe_of(lower)
        attached = None if child is None else self.limb_ending_in(child, kind)
        if attached and attached.lower == lower:
            return attached
        return self._loose_limb(lower, loose_ends, kind) or self.limb_without_end(lower, kind)

    def _loose_limb(self, lower: int, ends: Sequence[int], kind: Kind) -> Limb | None:
        """The limb whose foot sits at its end without hanging from it."""
        for upper in self._joints_above(lower)[:1]:
            for end in sorted(ends, key=lambda end: self._distance(end, lower)):
                if self._is_limb(self.heads[[upper, lower, end]]):
                    return Limb(kind, upper, lower, end)
        return None

    def _last_named(self, wanted: set[str]) -> list[int]:
        """Of thigh and shin, which may both be called leg, the shin."""
        named = self._named(wanted)
        return [
            bone
            for bone in named
            if not set(self.children[bone]).intersection(named)
            and (self.parents[bone] in named or self._words[bone] & wanted - _WHOLE_WORDS)
        ]

    def _named(self, wanted: set[str]) -> list[int]:
        return [bone for bone in range(len(self.names)) if self._is_named(bone, wanted)]

    def _is_named(self, bone: int, wanted: set[str]) -> bool:
        found = self._words[bone]
        return bool(found & wanted) and not found & _HELPER_WORDS and not self._is_twist(bone)

    @cached_property
    def _words(self) -> list[set[str]]:
        # Some rigs run the side into the name: lfoot, rshin.
        own = [words(name) for name in self.names]
        return [found | {re.sub("^(left|right|l|r)", "", w) for w in found} for found in own]

    def _apart(self, a: int, b: int) -> bool:
        return self._distance(a, b) > _SAME_PLACE * self.size

    def _distance(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self.heads[a] - self.heads[b]))


def _segment_lengths(joints: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(np.diff(joints, axis=0), axis=1)
    return lengths
