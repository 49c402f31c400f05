"""How far a goal is from met as the scene stands: quick enough for a panel to ask on each draw."""

import math
from typing import Any, NamedTuple

from .stored import PLACING, TURNING

_MET_SHARE = 2e-3
"""Of the bone's length."""
_MET_DEGREES = 0.2


class Miss(NamedTuple):
    distance: float | None
    degrees: float | None
    is_met: bool


def current_miss(bone: Any) -> Miss | None:
    """None where only a solve can tell, or where the goal has no target."""
    goal = bone.posewright_goal
    holder = goal.target.object
    if holder is None or goal.kind == "BALANCE":
        return None
    target = holder.matrix_world
    if holder.pose and goal.target.bone:
        if goal.target.bone not in holder.pose.bones:
            return None
        target = target @ holder.pose.bones[goal.target.bone].matrix
    to_world = bone.id_data.matrix_world
    head, tail = to_world @ bone.head, to_world @ bone.tail
    distance = degrees = None
    if goal.kind in PLACING:
        distance = (target.translation - (tail if goal.point == "TAIL" else head)).length
    if goal.kind in TURNING:
        turn = (to_world @ bone.matrix).to_quaternion().rotation_difference(target.to_quaternion())
        degrees = math.degrees(2 * math.atan2(math.hypot(*turn[1:]), abs(turn.w)))
    if goal.kind == "AIM":
        degrees = math.degrees((tail - head).angle(target.translation - head, 0.0))
    is_met = (distance or 0) <= _MET_SHARE * (tail - head).length and (degrees or 0) <= _MET_DEGREES
    return Miss(distance, degrees, is_met)
