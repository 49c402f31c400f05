"""Noticing that a limb's IK/FK switch keeps a control from moving the skin."""

from collections.abc import Sequence
from typing import Any

from ..lineage import Lineage
from .stored import Goal

_SWITCH = "IK_FK"


def in_ik(goals: Sequence[Goal], lineage: Lineage) -> list[tuple[str, str]]:
    """Each goal on an FK control whose Rigify limb is in IK, with the bone that has the switch."""
    obj: Any = lineage.obj
    switches = [bone for bone in obj.pose.bones if bone.get(_SWITCH, 1.0) < 1.0]
    # Rigify keeps the switch of `upper_arm_fk.L` and the rest of its limb on `upper_arm_parent.L`.
    return [
        (goal.bone, switch.name)
        for goal in goals
        for switch in switches
        if switch.name.replace("_parent", "_fk") in lineage.line(goal.bone)
    ]
