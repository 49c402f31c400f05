"""Follow Through and Settle."""

from . import operators, panels

CLASSES = (*operators.CLASSES, *panels.CLASSES)
