"""IK goals: the list, Solve and Bake."""

from . import operators, panels

CLASSES = (*operators.CLASSES, *panels.CLASSES)
