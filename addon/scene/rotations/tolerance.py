"""Share one tolerance among rotations whose errors add up, as they do along a chain."""

from collections import defaultdict
from collections.abc import Mapping

import bpy
import numpy as np

from .. import actions, channels
from ..lineage import Lineage

_NEGLIGIBLE = 1e-7


def objects_in_line(obj: bpy.types.Object) -> int:
    """The most objects with animated rotation, counting this one, in a line of parents."""

    def count_from(lowest: bpy.types.Object | None) -> int:
        if lowest is None:
            return 0
        return count_from(lowest.parent) + (lowest == obj or _turns(lowest))

    return max(map(count_from, (obj, *obj.children_recursive)))


def _turns(obj: bpy.types.Object) -> bool:
    clips = filter(None, map(actions.clip_of, (obj.animation_data, *actions.nla_strips(obj))))
    return any(
        channels.split_path(curve.data_path)[1] in channels.ROTATION_PROPERTIES
        for clip in clips
        for curve in clip.curves()
    )


class Chains:
    """For each tip of a rig, the rotations that have a say in it. None stands for the object."""

    def __init__(self, obj: bpy.types.Object, errors: Mapping[str | None, float]) -> None:
        inexact = {name for name, error in errors.items() if error > _NEGLIGIBLE}
        self._chains = {frozenset([name]) for name in inexact}
        if len(inexact) > 1:
            lineage, bones = Lineage(obj), channels.pose_bones(obj)
            self._chains = {
                frozenset(inexact.intersection([None, *lineage.sources(obj, tip.name)]))
                for tip in set(bones) - {bone.parent for bone in bones}
            }

    def worst(self, errors: Mapping[str | None, float]) -> float:
        """The most that `errors` can add up to."""
        return max((sum(errors[name] for name in chain) for chain in self._chains), default=0.0)

    def caps(self, errors: Mapping[str | None, float], total: float) -> dict[str | None, float]:
        """The largest error that each may keep, if no chain is to add up to more than `total`.

        Small errors stay as they are, and the large ones share what those leave.
        """
        caps: dict[str | None, float] = defaultdict(lambda: total)
        for chain in filter(None, self._chains):
            rising = np.sort([errors[name] for name in chain])
            left = total - (np.cumsum(rising) - rising)
            cap = float((left / np.arange(len(rising), 0, -1)).max())
            for name in chain:
                caps[name] = min(caps[name], cap)
        return caps
