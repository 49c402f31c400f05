"""Inverse kinematics on trees of limited joints, for one pose, many poses or a clip."""

from .aim import Aim
from .balance import Balance
from .goals import CustomGoal, Goal, Orientation, Point, Position
from .joints import EulerLimits, Hinge, Joint
from .kinematics import Frames, forward
from .pole import Pole
from .skeleton import Pose, Skeleton
from .solution import Solution

__all__ = [
    "Aim",
    "Balance",
    "CustomGoal",
    "EulerLimits",
    "Frames",
    "Goal",
    "Hinge",
    "Joint",
    "Orientation",
    "Point",
    "Pole",
    "Pose",
    "Position",
    "Skeleton",
    "Solution",
    "forward",
]
