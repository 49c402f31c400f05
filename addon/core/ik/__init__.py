"""Inverse kinematics on trees of limited joints, for one pose, many poses or a clip."""

from ..optimize import METHODS as SOLVERS
from .aim import Aim
from .balance import Balance
from .clip import solve_clip, solve_clip_steps
from .goals import CustomGoal, Goal, Orientation, Point, Position
from .joints import EulerLimits, Hinge, Joint
from .kinematics import Frames, forward
from .linearization import Linearization, linearize
from .pole import Pole
from .pose import project, solve_pose
from .skeleton import Pose, Skeleton
from .solution import Solution

__all__ = [
    "SOLVERS",
    "Aim",
    "Balance",
    "CustomGoal",
    "EulerLimits",
    "Frames",
    "Goal",
    "Hinge",
    "Joint",
    "Linearization",
    "Orientation",
    "Point",
    "Pole",
    "Pose",
    "Position",
    "Skeleton",
    "Solution",
    "forward",
    "linearize",
    "project",
    "solve_clip",
    "solve_clip_steps",
    "solve_pose",
]
