"""The closest pose to a target out of reach, for a chain of free joints: a straight line.

The optimiser takes many dear steps to settle there. But the line leaves each twist open, so it is
used only to finish: from far off, the twists would not be those for a target just within reach.
"""

import math

import numpy as np

from ..arrays import Bools, Floats
from ..rotation import quaternion
from . import components
from .mechanism import locate
from .objective import Objective
from .terms import Positions

_NEARLY_STRETCHED = math.radians(30.0)
"""The most that a chain may be bent, over all its joints."""


def stretch(objective: Objective, states: Floats) -> tuple[Floats, Bools]:
    """The states with nearly stretched chains laid straight, and which those are.

    The objective must be one position goal, at the end of a chain of free balls.
    """
    (term,), placed = objective.terms, objective.place(states)
    assert isinstance(term, Positions)
    heads = placed.world[:, 3]
    bones = np.diff(heads, axis=1, append=locate(placed, term.carriers, term.points))
    line, lengths = term.targets - heads[:, :1], components.length(bones)
    above = np.concatenate([line, bones[:, :-1]], axis=1)
    spans = components.length(above)
    laid = (spans[0] > lengths.sum(axis=0)) & (objective.weights[0] > 0.0)
    if laid.any():
        cosines = components.dot(bones, above) / np.maximum(lengths * spans, 1e-100)
        laid &= np.arccos(cosines.clip(-1.0, 1.0)).sum(axis=0) < _NEARLY_STRETCHED
        laid &= lengths.min(axis=0) > 1e-9 * objective.size
    if not laid.any():
        return states, laid
    turns = quaternion.between_vectors(bones.T, above.T).T.copy()
    turns[1:] = components.unrotate(placed.world, turns[1:])
    straight = components.multiply(placed.columns.reshape(turns.shape), turns)
    return np.where(laid, straight.reshape(placed.columns.shape), placed.columns).T, laid
