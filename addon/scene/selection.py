"""Which bones are selected."""

from typing import Any

from . import channels, versions


def select_only(obj: Any, name: str) -> None:
    """Make one bone the active and only selected one."""
    chosen = channels.pose_bone(obj, name)
    for bone in obj.pose.bones:
        versions.set_selected(bone, bone == chosen)
    obj.data.bones.active = chosen.bone
