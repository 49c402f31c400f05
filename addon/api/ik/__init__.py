"""Inverse kinematics on an armature's stored goals."""

from .editing import add_goal, add_pole, goals_from_constraints, remove_goal
from .prototyping import compare_solvers, skeleton_of
from .solving import bake_ik, solve_pose

__all__ = [
    "add_goal",
    "add_pole",
    "bake_ik",
    "compare_solvers",
    "goals_from_constraints",
    "remove_goal",
    "skeleton_of",
    "solve_pose",
]
