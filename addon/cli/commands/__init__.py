"""The commands. Each module here defines one, as `COMMAND`."""

import functools
import importlib
import pkgutil

from ..command import Command


@functools.cache
def commands() -> dict[str, Command]:
    """Every command, by name."""
    modules = (f".{module.name}" for module in pkgutil.iter_modules(__path__))
    found = (importlib.import_module(module, __name__).COMMAND for module in modules)
    return {command.name: command for command in found}
