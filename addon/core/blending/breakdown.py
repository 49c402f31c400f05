"""A rotation between two keys, on the squad curve through them and their neighbours."""

import numpy as np

from ..arrays import Floats
from ..rotation.slerp import slerp
from ..rotation.squad import Squad


class SquadBreakdown:
    """`times`, (4, curves), and `keys`, (4, curves, 4), lie two on each side of the breakdown.

    An outer key at the time of its inner one is missing, and the turn carries on steadily there.
    """

    def __init__(self, times: Floats, keys: Floats, long_way: bool) -> None:
        self._ends = keys[1], keys[2], long_way
        # A key halfway round makes both halves of the long way short.
        inner = np.linspace(0.0, 1.0, 3 if long_way else 2)
        steady = np.concatenate([[-inner[1]], inner, [1.0 + inner[1]]])[:, None]
        knots = times[1] + steady * (times[2] - times[1])
        poses = slerp(keys[1], keys[2], steady, long_way)
        for outer, beside in ((0, 1), (-1, -2)):
            exists = times[outer] != times[beside]
            knots[outer, exists], poses[outer, exists] = times[outer, exists], keys[outer, exists]
        self._curve = Squad(knots, poses)
        self._segments = len(inner) - 1

    def __call__(self, t: float) -> Floats:
        """The rotations a fraction `t` along. Beyond the two keys they overshoot as slerp does."""
        if 0.0 <= t <= 1.0:
            return self._curve.along(1.0 + t * self._segments)
        start, end, long_way = self._ends
        return slerp(start, end, t, long_way)
