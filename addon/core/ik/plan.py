"""How a set of goals splits into groups that share no joint, and what each is made of.

A plan depends on which bones the goals are on, not on their targets, so it is worked out once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .factors import Ball, factorise
from .gaps import SecondLimits
from .limbs import Limb, Limbs, freedom
from .mechanism import Mechanism, movers
from .skeleton import Skeleton

# Each level of importance weighs this much of the one above, until they conflict.
_LEVEL_RATIO = 0.3
_LIGHTEST = 0.02


class Outline(NamedTuple):
    """What a plan needs to know of a goal."""

    kind: str
    """One of "position", "orientation", "pole", "pole angle" and "custom"."""
    joints: tuple[int, ...]
    at_head: bool
    level: tuple[int, int]
    """The lower, the more important."""
    angular: bool


@dataclass(frozen=True, eq=False)
class Group:
    mechanism: Mechanism
    goals: Ints
    """Its position goals, then its orientation goals, then the others."""
    positions: int
    orientations: int
    capsules: Ints
    levels: Ints
    """Of each goal, counted from 0 for the most important."""
    weights: Floats
    angular: Bools
    limbs: Limbs
    limb_roots: Ints
    """For each position goal, the factor that its limb hangs from."""
    limits: SecondLimits | None

    @property
    def is_free_chain(self) -> bool:
        """Whether it is only one position goal, on three or more balls with no stiffness."""
        coordinates = self.mechanism.coordinates
        return (
            len(self.goals) == self.positions == 1
            and len(coordinates.free_balls) == len(coordinates.factors) > 2
            and not len(self.capsules)
            and bool((coordinates.ball_scales == 1.0).all())
        )


def plan(
    skeleton: Skeleton, outlines: tuple[Outline, ...], capsules: tuple[int, ...]
) -> list[Group]:
    """The groups for these goals, and for capsules on these joints."""
    key = "plan", outlines, capsules
    return skeleton.remember(key, lambda: _plan(skeleton, outlines, capsules))


def _plan(skeleton: Skeleton, outlines: Sequence[Outline], capsules: Sequence[int]) -> list[Group]:
    needs = [outline.joints for outline in outlines] + [(joint,) for joint in capsules]
    parts: list[tuple[set[int], list[int]]] = []
    for index, bones in enumerate(needs):
        joints, members = {mover for bone in bones for mover in movers(skeleton, bone)}, [index]
        for other in [part for part in parts if part[0] & joints]:
            parts.remove(other)
            joints, members = joints | other[0], members + other[1]
        if joints:
            parts.append((joints, sorted(members)))
        elif index < len(outlines):
            # A goal that nothing moves is still measured. The root above it is then fixed too.
            parts.append(({skeleton.chain(bones[0])[0]}, members))

    busy = set().union(*(joints for joints, _ in parts))
    idle = {
        index
        for index, joint in enumerate(skeleton.joints)
        if index not in busy and not all(isinstance(f, Ball) for f in factorise(joint).factors)
    }
    if idle:
        parts.append((idle, []))
    return [_group(skeleton, outlines, tuple(sorted(joints)), members) for joints, members in parts]


def _group(
    skeleton: Skeleton, outlines: Sequence[Outline], joints: tuple[int, ...], members: list[int]
) -> Group:
    mechanism = Mechanism.of(skeleton, joints)
    order = {"position": 0, "orientation": 1}
    goals = sorted(
        (m for m in members if m < len(outlines)), key=lambda g: order.get(outlines[g].kind, 2)
    )
    own = [outlines[goal] for goal in goals]
    kinds = [outline.kind for outline in own]
    ranking = sorted({outline.level for outline in own})
    levels = np.array([ranking.index(outline.level) for outline in own], dtype=np.intp)
    limbs = [_limb(skeleton, mechanism, own, n) for n in range(kinds.count("position"))]
    last = mechanism.coordinates.last_factors
    limits = SecondLimits(mechanism.coordinates)
    return Group(
        mechanism,
        np.array(goals, dtype=np.intp),
        kinds.count("position"),
        kinds.count("orientation"),
        np.array([m - len(outlines) for m in members if m >= len(outlines)], dtype=np.intp),
        levels,
        np.maximum(_LEVEL_RATIO**levels, _LIGHTEST)[:, None],
        np.array([outline.angular for outline in own], dtype=bool)[:, None],
        Limbs(skeleton, mechanism, limbs),
        np.array([last[limb.joints[0]] if limb.joints else -1 for limb in limbs], dtype=np.intp),
        limits if len(limits.joints) else None,
    )


def _limb(skeleton: Skeleton, mechanism: Mechanism, own: list[Outline], position: int) -> Limb:
    goal, places = own[position], mechanism.joints.tolist()
    bone = goal.joints[0]
    above = movers(skeleton, bone)
    others = [o.joints[0] for n, o in enumerate(own) if o.kind == "position" and n != position]
    # Joints shared with another goal belong to neither limb, unless that goal is below this one.
    shared = {
        j for o in others if bone not in skeleton.chain(o)[:-1] for j in _turning(skeleton, own, o)
    }
    chain = [j for j in above if j not in shared and skeleton.joints[j].turns]

    wrist = None
    turned = [o.joints[0] for o in own if o.kind == "orientation"]
    matches = [n for n, joint in enumerate(turned) if movers(skeleton, joint) == above]
    if (
        matches
        and chain
        and chain[-1] == above[-1]
        and freedom(mechanism, places.index(chain[-1])) == 3
    ):
        wrist = places.index(chain.pop()), matches[0]
    elif chain and chain[-1] == bone and goal.at_head:
        chain.pop()

    terms = len({o.kind for o in own} & {"position", "orientation"})
    pole, faces_axis = None, False
    for number, other in enumerate(o for o in own if o.kind not in ("position", "orientation")):
        if other.kind.startswith("pole") and other.joints[1] in skeleton.chain(bone)[-2:]:
            below = [joint for joint in chain if other.joints[0] in skeleton.chain(joint)]
            if below and below[0] == other.joints[0]:
                chain, pole, faces_axis = below, terms + number, other.kind == "pole angle"
    alone = bool(chain) and chain[0] == above[0] and not others
    alone &= not any(skeleton.joints[joint].movable for joint in above)
    return Limb(tuple(map(places.index, chain)), position, alone, pole, faces_axis, wrist)


def _turning(skeleton: Skeleton, own: list[Outline], bone: int) -> tuple[int, ...]:
    """The joints whose turning moves the position goal on `bone`."""
    at_head = all(o.at_head for o in own if o.kind == "position" and o.joints[0] == bone)
    return tuple(joint for joint in movers(skeleton, bone) if joint != bone or not at_head)
