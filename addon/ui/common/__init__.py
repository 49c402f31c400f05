"""What every job's operators, panels and overlays share."""

from . import options, reports

CLASSES = (options.PosewrightBakeOptions,)


def register() -> None:
    options.register()
    reports.register()


def unregister() -> None:
    reports.unregister()
    options.unregister()
