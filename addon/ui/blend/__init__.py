"""Tween, the pose mixer, Interpolate, Crossfade, Make Loop and Offset."""

from . import clips, mixer, options, panels, tween

CLASSES: tuple[type, ...] = (
    *options.CLASSES,
    *tween.CLASSES,
    *mixer.CLASSES,
    *clips.CLASSES,
    *panels.CLASSES,
)


def register() -> None:
    options.register()
    mixer.register()


def unregister() -> None:
    mixer.unregister()
    options.unregister()
