"""Operators, panels, gizmos and overlays: a package for each job.

Each package lists its `CLASSES`, and has `register` and `unregister` if it adds anything else.
"""

import bpy

from . import blend, colliders, common, drag, feet, follow_through, gimbal, ik, limits, live

# Blender stacks panels in the order in which they are registered.
_PACKAGES = (common, drag, ik, live, limits, gimbal, blend, feet, follow_through, colliders)


def register() -> None:
    for package in _PACKAGES:
        for cls in package.CLASSES:
            bpy.utils.register_class(cls)
        if hasattr(package, "register"):
            package.register()


def unregister() -> None:
    for package in reversed(_PACKAGES):
        if hasattr(package, "unregister"):
            package.unregister()
        for cls in reversed(package.CLASSES):
            bpy.utils.unregister_class(cls)
