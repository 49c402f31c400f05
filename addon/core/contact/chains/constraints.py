"""Contacts and joint limits as conditions on a step of the joints."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...lcp import solve_lcp
from ...linear import apply, apply_transposed, cross, diagonal, dot, length, unit
from .impulses import solve_impulses
from .material import Material
from .placement import Placement
from .touch import Touches

SKIN = 2e-4
"""The depth, as a share of the chain's length, that counts as touching."""

_MARGIN = 0.01  # Contacts and limits nearer than this share of the length enter the problem.
_RECOVERY = 0.2  # of the depth within the skin, in each step
_SOFTNESS = 1e-6
_HEAD_ON_SOFTNESS = 0.3
_NO_LEVER = 1e-3


class Reactions(NamedTuple):
    """What the last step found, to start the next from. Impulses here are force times dt^2."""

    pushes: Floats
    """(chains, candidates)"""
    friction: Floats
    """(chains, candidates, 3)"""
    headings: Floats
    """(chains, candidates, 3): the way each contact slid, or would have but for friction."""
    stops: Floats
    """(chains, 2 * freedoms), at the joint limits."""

    @classmethod
    def none(cls, placement: Placement, touches: Touches) -> "Reactions":
        vectors = np.zeros(touches.points.shape)
        return cls(np.zeros(touches.arcs.shape), vectors, vectors, np.zeros(placement.room.shape))

    def scaled(self, factor: float) -> "Reactions":
        return Reactions(*(factor * field for field in self))


def constrained_step(
    carried: Placement,
    touches: Touches,
    depths: Floats,
    inverse_mass: Floats,
    free_step: Floats,
    last: Reactions,
    material: Material,
) -> tuple[Floats, Reactions, bool]:
    """`free_step` as contacts and limits change it, their reactions, and whether it was rescued.

    `depths` are those that the step starts with. Undoing them here would turn them into speed.
    """
    reach = carried.linkage.reach
    chains = np.arange(len(reach))[:, None]
    gaps = touches.gaps(carried) + depths - _RECOVERY * np.minimum(depths, SKIN * reach)
    points = carried.points(touches.links, touches.along)
    normal_rows = carried.rates(touches.links, points, touches.normals)
    free_gaps = np.minimum(gaps, gaps + apply(normal_rows, free_step))
    near = chains, _nearest(np.where(last.pushes > 0, 0.0, free_gaps / reach))
    free_room = carried.room + np.hstack([free_step, -free_step])
    stopped = _nearest(np.where(last.stops > 0, 0.0, np.minimum(carried.room, free_room)))
    found = last.scaled(0.0)
    contacts, limits = near[1].shape[1], stopped.shape[1]
    if not contacts + limits:
        return free_step, found, False

    offsets = (points - touches.points)[near]
    unhindered = offsets + carried.motion(free_step)[chains, touches.links[near], 3:]
    first, second = _tangents(touches.normals[near], last.headings[near] + 1e-6 * unhindered)
    tangent_rows = [carried.rates(touches.links[near], points[near], t) for t in (first, second)]
    limit_rows, room = _limit_rows(carried, stopped)
    rows = np.hstack([normal_rows[near], limit_rows, *tangent_rows])
    slack = np.hstack([np.minimum(gaps[near], 10 * reach), room])
    response = rows @ inverse_mass
    M = response @ rows.swapaxes(1, 2)
    _soften(M, slack / reach)
    q = np.hstack([slack, dot(offsets, first), dot(offsets, second)]) + apply(rows, free_step)

    start = [last.pushes[near], last.stops[chains, stopped]]
    start += [dot(last.friction[near], tangent) for tangent in (first, second)]
    impulses, rescued = solve_impulses(
        M, q, np.hstack(start), contacts, material.friction, material.sides, SKIN / 4 * reach
    )

    def on_tangents(values: Floats) -> Floats:
        along_first, along_second = np.split(values[:, contacts + limits :, None], 2, axis=1)
        return along_first * first + along_second * second

    found.pushes[near] = impulses[:, :contacts]
    found.stops[chains, stopped] = impulses[:, contacts : contacts + limits]
    found.friction[near] = on_tangents(impulses)
    held_back = apply(M[:, :, contacts + limits :], impulses[:, contacts + limits :])
    found.headings[near] = on_tangents(q + apply(M, impulses) - 0.1 * held_back)
    return free_step + apply_transposed(response, impulses), found, rescued


def escape_step(placement: Placement, touches: Touches, gaps: Floats, mass: Floats) -> Floats:
    """The least step that opens the negative `gaps`, without friction and within the limits."""
    linkage = placement.linkage
    chains = np.arange(len(gaps))[:, None]
    near = chains, _nearest(gaps / linkage.reach)
    links = touches.links[near]
    points = placement.points(links, touches.along[near])
    normal_rows = placement.rates(links, points, touches.normals[near])
    # A chain that meets a surface dead on has no reason to buckle either way, so it is given one.
    head_on = length(normal_rows) < _NO_LEVER * linkage.lengths[chains, links]
    aside = apply(placement.orientations[chains, links], np.array([0.05, 0.02, 0.1]))
    normal_rows += head_on[..., None] * placement.rates(links, points, aside)

    limit_rows, room = _limit_rows(placement, _nearest(placement.room - 0.3))
    rows = np.hstack([normal_rows, limit_rows])
    slack = np.hstack([np.minimum(gaps[near], 10 * linkage.reach), room])
    response = np.linalg.solve(mass, rows.swapaxes(1, 2))
    M = rows @ response
    _soften(M, slack / linkage.reach)
    result = solve_lcp(M, slack)
    return apply(response, result.z * result.solved[:, None])


def _nearest(gaps: Floats) -> Ints:
    """The same number of candidates from each chain: enough to hold all that are near."""
    count = (gaps < _MARGIN).sum(axis=1).max()
    return np.sort(np.argsort(gaps, axis=1, kind="stable")[:, :count], axis=1)


def _limit_rows(placement: Placement, stopped: Ints) -> tuple[Floats, Floats]:
    """Angles are scaled by the chain's length, to be distances like the other rows."""
    reach, identity = placement.linkage.reach, np.eye(placement.linkage.freedoms.shape[1])
    room = np.clip(np.take_along_axis(placement.room, stopped, axis=1), 0.0, 10.0)
    return np.vstack([identity, -identity])[stopped] * reach[..., None], room * reach


def _tangents(normals: Floats, headings: Floats) -> tuple[Floats, Floats]:
    """With one tangent along the slide, a box or a pyramid brakes as the true cone would."""
    across = cross(normals, headings)
    anywhere = cross(normals, np.eye(3)[np.abs(normals).argmin(axis=-1)])
    has_heading = length(across) > 1e-6 * length(headings)
    second = unit(np.where(has_heading[..., None], across, anywhere))
    return cross(second, normals), second


def _soften(M: Floats, gaps: Floats) -> None:
    """Let each row give a little, so that redundant and contradictory ones have a solution.

    A link pushed along its own length would need an endless turn, so deep rows give more.
    """
    give = diagonal(M)
    give += _SOFTNESS * give.max(axis=1, keepdims=True) + 1e-12
    give[:, : gaps.shape[1]] += _HEAD_ON_SOFTNESS * np.maximum(-gaps, 0.0)
