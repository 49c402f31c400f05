"""The pose under the mixer's preview. It is kept in the file, so that undo brings it back too."""

import base64

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import posing, settings

_SPLITS = np.cumsum(posing.CHANNEL_SIZES)[:-1]


def is_showing(obj: bpy.types.Object) -> bool:
    return bool(settings.stored(obj).blend.preview)


def remember(obj: bpy.types.Object, beneath: list[Floats]) -> None:
    """Note that the present pose is a preview over the channels `beneath`."""
    both = np.stack([np.hstack(beneath), np.hstack(posing.read_channels(obj))])
    settings.editable(obj).blend.preview = base64.b64encode(both.astype("<f4").tobytes()).decode()


def pose_beneath(obj: bpy.types.Object) -> list[Floats]:
    """The channels without the preview. What the user or playback has set since stays."""
    present = posing.read_channels(obj)
    stored = np.frombuffer(base64.b64decode(settings.stored(obj).blend.preview), "<f4")
    shape = (2, len(present[0]), sum(posing.CHANNEL_SIZES))
    if stored.size != np.prod(shape):
        return present
    beneath, shown = (np.split(each, _SPLITS, axis=1) for each in stored.reshape(shape))
    return [
        np.where((now == then).all(axis=1, keepdims=True), under, now)
        for now, then, under in zip(present, shown, beneath, strict=True)
    ]


def end(obj: bpy.types.Object) -> None:
    mixer = settings.editable(obj).blend
    mixer.poses.foreach_set("weight", [0.0] * len(mixer.poses))  # Calls no listener.
    mixer.preview = ""
