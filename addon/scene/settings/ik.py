"""Stored goals. Each lives on its pose bone, so it and its keys follow the bone's renaming."""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..live import switch
from .overrides import OVERRIDABLE
from .references import PosewrightReference

# The numbers are what a file stores.
GOAL_KINDS = (
    ("POSITION", "Position", "Put the bone's head or tail on the target", 0),
    ("POSE", "Position and Rotation", "Put the bone on the target, and turn it to match", 1),
    ("ROTATION", "Rotation", "Turn the bone to match the target", 2),
    ("AIM", "Aim", "Point the bone at the target", 3),
    ("BALANCE", "Balance", "Keep the whole rig's centre of mass straight above the target", 4),
)
GOAL_POINTS = (
    ("HEAD", "Head", "The start of the bone", 0),
    ("TAIL", "Tail", "The end of the bone", 1),
)
SOLVERS = (
    ("newton", "Newton", "Exact curvature: the surest out of reach and on straight limbs", 0),
    ("bfgs", "BFGS", "Curvature learnt from the steps taken", 1),
    ("broyden", "Broyden", "Rank-one updates", 2),
    ("dogleg", "Dogleg", "Powell's trust-region method", 3),
    ("gauss-newton", "Gauss-Newton", "Damped root finding on the Jacobian", 4),
)


def _evaluate_again(goal: Any, _context: Any) -> None:
    """So that Live follows a change made from Python."""
    goal.id_data.update_tag()


_SETTING: dict[str, Any] = {"options": set(), "override": OVERRIDABLE, "update": _evaluate_again}


class PosewrightGoal(bpy.types.PropertyGroup):
    kind: EnumProperty(name="Goal", items=GOAL_KINDS, **_SETTING)
    point: EnumProperty(name="Point", items=GOAL_POINTS, default="TAIL", **_SETTING)
    target: PointerProperty(type=PosewrightReference, override=OVERRIDABLE)
    pole: PointerProperty(type=PosewrightReference, override=OVERRIDABLE)
    use_pole_angle: BoolProperty(
        name="Use Pole Angle",
        description="Face the pole with the first bone's X axis, as an IK constraint does, "
        "and not with the knee or elbow",
        **_SETTING,
    )
    pole_angle: FloatProperty(
        name="Pole Angle",
        subtype="ANGLE",
        min=-math.pi,
        max=math.pi,
        **_SETTING,
    )
    chain_length: IntProperty(
        name="Chain Length",
        description="How many bones turn to reach the target. 0 finds the whole limb",
        min=0,
        soft_max=20,
        **_SETTING,
    )
    move_root: BoolProperty(
        name="Move First Bone",
        description="Let the first bone of the chain move as well as turn",
        **_SETTING,
    )
    softness: FloatProperty(
        name="Softness",
        description="Over this last distance before full reach, the limb straightens gradually",
        subtype="DISTANCE",
        min=0.0,
        **_SETTING,
    )
    constraint: StringProperty(
        name="Constraint",
        description="The IK constraint that this goal stands for, and that baking mutes",
        override=OVERRIDABLE,
    )


class PosewrightIk(bpy.types.PropertyGroup):
    solver: EnumProperty(name="Solver", items=SOLVERS, options=set(), override=OVERRIDABLE)
    live: BoolProperty(
        name="Live",
        description="Solve the goals as targets move and during playback, without changing keys",
        update=lambda self, _: switch.switched(self.id_data),
        options=set(),
        override=OVERRIDABLE,
    )


CLASSES = (PosewrightGoal, PosewrightIk)
BONE_PROPERTIES = {
    # Reading a group creates it, so a flag says which bones have one.
    "posewright_has_goal": BoolProperty(options={"HIDDEN"}, override=OVERRIDABLE),
    "posewright_goal": PointerProperty(type=PosewrightGoal, override=OVERRIDABLE),
    # Blender cannot key a property inside a group on a bone.
    "posewright_influence": FloatProperty(
        name="Influence",
        description="How far the bone goes from its own animation to the target",
        subtype="FACTOR",
        default=1.0,
        min=0.0,
        max=1.0,
        update=_evaluate_again,
        override=OVERRIDABLE,
    ),
}
