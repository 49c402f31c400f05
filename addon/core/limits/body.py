"""The part that each bone plays in a body, and the range that such a joint usually has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..anatomy import Anatomy, Limb, words
from ..arrays import Bools, Floats
from .hinges import Evidence, find_hinge
from .ranges import JointRange, across, limb_axes, unit

_Degrees = tuple[tuple[float, float], float, tuple[float, float]]

# Degrees of bend (backward, forward), of twist either way, and of swing (inward, outward).
# They are generous: a limit is there to stop a broken pose, not an athletic one.
_USUAL: dict[str, _Degrees] = {
    "hip": ((-45, 130), 55, (-35, 75)),
    "shoulder": ((-65, 140), 90, (-115, 95)),
    "quadruped": ((-85, 85), 30, (-30, 45)),
    "ankle": ((-60, 45), 35, (-35, 35)),
    "wrist": ((-85, 85), 90, (-85, 85)),
    "paw": ((-90, 90), 30, (-30, 30)),
    "toe": ((-45, 70), 10, (-15, 15)),
    "collar": ((-30, 30), 15, (-30, 30)),
}
# Degrees of bend, twist and swing either way, shared among all the bones of the part.
_SHARED = {"spine": (100, 75, 65), "neck": (110, 130, 70)}
_LEAST_SHARE = 20
_HALF_TURN_AWAY = np.cos(np.radians(120.0) / 2)


@dataclass(frozen=True, eq=False)
class Suggestion:
    bone: int
    part: str
    """Such as "knee" or "spine"."""
    range: JointRange
    evidence: Evidence | None = None
    """For a hinge, what showed the way that it bends."""


def suggest_limits(
    anatomy: Anatomy,
    limbs: Sequence[Limb],
    posable: Bools,
    rests: Floats,
    turns: Floats,
    up: Floats,
) -> list[Suggestion]:
    """Ranges for the `posable` bones of limbs, spine and neck, each wide enough for the clip.

    `anatomy` is in the rest pose, `rests` (bones, 3, 3) are the bones' axes in it, and `turns`
    (frames, bones, 4) their rotations from it. `up` is against gravity, in the same space.
    """
    body = _Body(anatomy, limbs, posable, rests, turns, up)
    found: dict[int, Suggestion] = {}
    for suggestion in (*(s for limb in body.limbs for s in body.limb(limb)), *body.trunk()):
        if posable[suggestion.bone]:
            found.setdefault(suggestion.bone, suggestion)
    return [
        replace(suggestion, range=suggestion.range.widened(turns[:, bone]))
        for bone, suggestion in sorted(found.items())
        # A rest pose that the clip never comes near is no centre for a range.
        if suggestion.evidence or np.median(np.abs(turns[:, bone, 0])) > _HALF_TURN_AWAY
    ]


@dataclass(frozen=True, eq=False)
class _Body:
    anatomy: Anatomy
    found_limbs: Sequence[Limb]
    posable: Bools
    rests: Floats
    turns: Floats
    world_up: Floats

    @cached_property
    def limbs(self) -> list[Limb]:
        """Forelegs count as arms whatever they are called, since they have elbows."""
        legs = [limb for limb in self.found_limbs if limb.kind == "leg"]
        ahead = np.array([self.anatomy.heads[leg.upper] @ self.forward for leg in legs])
        if len(legs) < 4 or np.ptp(ahead) < 0.15 * self.anatomy.size:
            return list(self.found_limbs)
        front = [leg for leg, place in zip(legs, ahead, strict=True) if place > ahead.mean()]
        return [replace(limb, kind="arm") if limb in front else limb for limb in self.found_limbs]

    @cached_property
    def up(self) -> Floats:
        """Along the legs, so that a figure may lie on its side."""
        heads = self.anatomy.heads
        legs = [heads[leg.upper] - self._end(leg) for leg in self.found_limbs if leg.kind == "leg"]
        return unit(np.sum(legs, axis=0)) if legs else self.world_up

    @cached_property
    def forward(self) -> Floats:
        """From the sides' names, or else the toes, or else the way that Blender's figures face."""
        anatomy = self.anatomy
        left, toes = np.zeros(3), np.zeros(3)
        for limb in self.found_limbs:
            left += _side(anatomy.names[limb.upper]) * (anatomy.heads[limb.upper] - self.centre)
            if limb.kind == "leg" and limb.end is not None:
                toes += self._along(limb.end)
        guesses = [np.cross(left / anatomy.size, self.up), toes, *-np.eye(3)[1:]]
        level = across(np.array(guesses), self.up)
        return unit(next(guess for guess in level if np.linalg.norm(guess) > 0.02))

    @cached_property
    def centre(self) -> Floats:
        return self.anatomy.heads[[limb.upper for limb in self.found_limbs]].mean(axis=0)

    @cached_property
    def on_all_fours(self) -> bool:
        arms, legs = (self.anatomy.heads[self._uppers(kind)] for kind in ("arm", "leg"))
        if not len(arms) or not len(legs):
            return False
        back = arms.mean(axis=0) - legs.mean(axis=0)
        return bool(abs(back @ self.forward) > abs(back @ self.up))

    def limb(self, limb: Limb) -> Iterator[Suggestion]:
        heads, is_leg = self.anatomy.heads, limb.kind == "leg"
        upper = unit(heads[limb.lower] - heads[limb.upper])
        lower = unit(self._end(limb) - heads[limb.lower])
        # An arm that points forward bends upward, and such a leg downward.
        fold = self._towards(lower, self.forward) * (-1 if is_leg else 1)
        rest = self.rests[limb.lower]
        hinge, evidence = find_hinge(
            upper @ rest, lower @ rest, fold @ rest, self.turns[:, limb.lower]
        )
        yield Suggestion(limb.lower, "knee" if is_leg else "elbow", hinge, evidence)
        yield self._limb_root(limb, upper)

        if limb.end is not None and limb.lower in self.anatomy.lineage(limb.end):
            part = "paw" if self.on_all_fours else "ankle" if is_leg else "wrist"
            yield self._ball(limb.end, part, self._along(limb.end), self.up, _USUAL[part])
            if is_leg and (toe := self.anatomy.toe_of(limb.end)) is not None:
                usual = _USUAL["paw" if self.on_all_fours else "toe"]
                yield self._ball(toe, "toe", self._along(toe, self.forward), self.up, usual)

    def trunk(self) -> Iterator[Suggestion]:
        """The bones that carry the arms or the head. Those that carry the legs stay free."""
        anatomy = self.anatomy
        free = {bone for leg in self._uppers("leg") for bone in anatomy.lineage(leg)}
        arms = [anatomy.lineage(arm)[1:] for arm in self._uppers("arm")]
        carried = [bone for line in arms for bone in line if bone not in free]
        if not free:
            return
        collars = {line[0] for line in arms if line and carried.count(line[0]) == 1}
        for bone in collars:
            yield self._ball(bone, "collar", self._along(bone), self.forward, _USUAL["collar"])
        spine = {bone for bone in carried if carried.count(bone) > 1}
        heads = [bone for bone, name in enumerate(anatomy.names) if "head" in words(name)]
        lines = [anatomy.lineage(head) for head in heads if self.posable[head]]
        lines = [line for line in lines if not spine.isdisjoint(line)]
        to_head = min(lines, key=len) if lines else []
        neck = set(to_head) - spine - free
        for part, members in (("spine", spine), ("neck", neck)):
            bones = [bone for bone in members if self.posable[bone]]
            for bone in bones:
                bend, twist, swing = np.maximum(np.divide(_SHARED[part], len(bones)), _LEAST_SHARE)
                along = self.forward if self.on_all_fours else self.up
                usual = (-bend, bend), twist, (-swing, swing)
                yield self._ball(bone, part, along, self.forward, usual)

    def _limb_root(self, limb: Limb, along: Floats) -> Suggestion:
        part = "hip" if limb.kind == "leg" else "shoulder"
        bend, twist, swing = _USUAL["quadruped" if self.on_all_fours else part]
        left = np.cross(self.up, self.forward)
        outward = left if (self.anatomy.heads[limb.upper] - self.centre) @ left > 0 else -left
        if not self.on_all_fours:
            # The table is for a T-pose, and this rig may rest in an A-pose or in mid-stride.
            raised = np.degrees(np.arctan2(along @ outward, -along @ self.up))
            swing = _from_rest(swing, raised - (90 if part == "shoulder" else 0))
            bend = _from_rest(bend, np.degrees(np.arcsin(np.clip(along @ self.forward, -1, 1))))
        # Raising a limb sideways turns it one way on the left, the other way on the right.
        if outward @ left < 0:
            swing = -swing[1], -swing[0]
        return self._ball(limb.upper, part, along, self.forward, (bend, twist, swing))

    def _ball(
        self, bone: int, part: str, along: Floats, towards: Floats, usual: _Degrees
    ) -> Suggestion:
        """A range in which a positive bend takes the bone from `along` to `towards`."""
        bend, twist, swing = usual
        axes = limb_axes(along, np.cross(along, self._towards(along, towards)))
        bounds = np.radians([bend, (-twist, twist), swing])
        return Suggestion(bone, part, JointRange(self.rests[bone].T @ axes, bounds))

    def _towards(self, along: Floats, wanted: Floats) -> Floats:
        """`wanted`, unless the bone already points that way: then the other of up and forward."""
        return wanted if abs(along @ wanted) < 0.9 else self.up + self.forward - wanted

    def _along(self, bone: int, at_leaf: Floats | None = None) -> Floats:
        """Towards the next joint. Importers make up the tails of the bones that have none."""
        anatomy = self.anatomy
        onward = anatomy.toe_of(bone)
        if onward is not None:
            return unit(anatomy.heads[onward] - anatomy.heads[bone])
        return self.rests[bone][:, 1] if at_leaf is None else at_leaf

    def _end(self, limb: Limb) -> Floats:
        return self.anatomy.tails[limb.lower] if limb.end is None else self.anatomy.heads[limb.end]

    def _uppers(self, kind: str) -> list[int]:
        return [limb.upper for limb in self.limbs if limb.kind == kind]


def _from_rest(usual: tuple[float, float], at_rest: float) -> tuple[float, float]:
    return min(usual[0] - at_rest, -_LEAST_SHARE), max(usual[1] - at_rest, _LEAST_SHARE)


def _side(name: str) -> int:
    """1 for a bone on the left, -1 on the right, else 0."""
    found = words(name)
    return bool(found & {"left", "l"}) - bool(found & {"right", "r"})
