"""The animator's own pose, kept under the one that Live shows."""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from .. import channels, posing

_RECORD = "posewright_live"
_SOLVED_CHANNELS = 4
"""The location and the three kinds of rotation. A solve leaves the scale alone."""


def keep(obj: Any, before: list[Floats]) -> None:
    """Remember `before`, an earlier `read_channels`, on each bone that has changed since."""
    own, shown = (
        np.hstack(pose[:_SOLVED_CHANNELS]) for pose in (before, posing.read_channels(obj))
    )
    for row in np.flatnonzero((own != shown).any(axis=1)):
        setattr(obj.pose.bones[row], _RECORD, [*own[row], *shown[row]])


def restore(obj: Any) -> bool:
    """Put the animator's pose back, and say if Live was covering it.

    A value that the animator or the animation has set since the solve is their own, and stays.
    """
    bones = channels.pose_bones(obj)
    covered = [row for row, bone in enumerate(bones) if bone.is_property_set(_RECORD)]
    if not covered:
        return False
    pose = posing.read_channels(obj)
    values = np.hstack(pose[:_SOLVED_CHANNELS])
    for row in covered:
        own, shown = np.reshape(getattr(bones[row], _RECORD), (2, -1))
        values[row] = np.where(values[row] == shown, own, values[row])
        bones[row].property_unset(_RECORD)
    ends = np.cumsum(posing.CHANNEL_SIZES[: _SOLVED_CHANNELS - 1])
    posing.write_channels(obj, [*np.hsplit(values, ends), *pose[_SOLVED_CHANNELS:]])
    return True
