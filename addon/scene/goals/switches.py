"""Noticing that a limb's IK/FK switch keeps a control from moving the skin."""

from collections.abc import Iterable
from typing import Any

from ..lineage import Lineage

_SWITCH = "IK_FK"


def notes(bones: Iterable[str], lineage: Lineage) -> list[str]:
    """A line for each of these bones that is an FK control of a Rigify limb in IK."""
    obj: Any = lineage.obj
    holders = [bone.name for bone in obj.pose.bones if bone.get(_SWITCH, 1.0) < 1.0]
    # Rigify keeps the switch of `upper_arm_fk.L` and the rest of its limb on `upper_arm_parent.L`.
    return [
        f"The skin will not follow '{bone}', as its limb is in IK. Set IK-FK on '{holder}' to 1."
        for bone in bones
        for holder in holders
        if holder != (control := holder.replace("_parent", "_fk")) and control in lineage.line(bone)
    ]
