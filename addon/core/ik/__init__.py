"""Inverse kinematics on trees of limited joints, for one pose, many poses or a clip.

A solve passes through the modules in this order:

1. `task` checks the arguments (`parsing`) and splits the goals into independent groups (`plan`).
2. A group's joints are a `mechanism`: a tree of simple `factors`, whose `coordinates` make every
   limit a bound on a step. Its goals (`terms`) and contacts (`gaps`) are an `objective`.
3. `search` bends the `limbs` in closed form, runs an optimiser of `core.optimize`, restarts what
   is stuck, and settles conflicts between goals.
4. For a clip, `tracking` runs such searches until neighbouring frames agree.
"""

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
