"""Moving targets by their goals' influence and softness."""

import dataclasses

import numpy as np

from ..arrays import Floats
from . import components
from .mechanism import locate
from .objective import Objective
from .search import Search, Settings
from .task import Part
from .terms import Positions


def influenced(part: Part, settings: Settings) -> Objective:
    """With each target that has partial influence moved towards the pose without such goals."""
    objective, influences = part.objective, part.influences
    partial = (influences > 0.0) & (influences < 1.0)
    if not partial.any():
        return objective
    needed = (influences == 1.0) & partial.any(axis=0)
    states = part.start
    if needed.any():
        others = dataclasses.replace(objective, weights=objective.weights * needed)
        quick = dataclasses.replace(settings, restarts=0, history=False)
        states = Search(part.group, softened(part, others), states, quick).run().states
    return objective.eased(states, np.where(partial, 1.0 - influences, 0.0))


def softened(part: Part, objective: Objective) -> Objective:
    """With each target near full reach drawn in, so that its limb only tends towards straight."""
    if not part.softness.any():
        return objective
    term, roots = objective.terms[0], part.group.limb_roots
    assert isinstance(term, Positions)
    mechanism, at_pivot = objective.mechanism, np.zeros((3, len(roots), 1))
    pivots = locate(objective.place(part.start), roots, at_pivot)
    reach = mechanism.extent(objective.links, term.carriers, term.points)
    reach = reach - mechanism.extent(objective.links, roots, at_pivot)
    lines = term.targets - pivots
    distance = components.length(lines)
    lag = _lag(distance, reach, np.minimum(part.softness, reach) * (roots >= 0)[:, None])
    targets = term.targets - lines * (lag / np.maximum(distance, 1e-100))
    terms = [dataclasses.replace(term, targets=targets), *objective.terms[1:]]
    return dataclasses.replace(objective, terms=terms)


def _lag(distance: Floats, reach: Floats, softness: Floats) -> Floats:
    beyond = np.maximum(distance - (reach - softness), 0.0)
    eased = -softness * np.expm1(-beyond / np.maximum(softness, 1e-100))
    return np.where(softness > 0.0, beyond - eased, 0.0)
