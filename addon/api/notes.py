"""Notes that several jobs give."""

import bpy

from ..scene import actions
from .report import listed


def missing_bones(obj: bpy.types.Object, clip: actions.Clip) -> list[str]:
    """The note on curves whose bones are gone, if there are any. Jobs keep those curves."""
    names = listed(actions.missing_bones(obj, clip))
    return [f"'{clip.name}' has curves of bones that do not exist: {names}."] if names else []
