"""What keeps settings on a library override from being lost when the file is opened again."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
INSERTABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}


def make_comparable(obj: Any, bone_properties: Iterable[str]) -> None:
    """Create every group of settings on an override and on the object that it overrides.

    Blender 5 compares a group field by field only if both have it. Otherwise it records the group
    as replaced whole, which it cannot apply on loading.
    """
    override = obj.override_library
    if override is None or override.reference is None or not obj.is_editable:
        return
    whole = set()
    for side in (override.reference, obj):
        holders = [(side, ["posewright"])]
        holders += [
            (bone, list(bone_properties)) for bone in (side.pose.bones if side.pose else ())
        ]
        whole |= {path for holder, names in holders for path in _groups(holder, names)}
    for recorded in [entry for entry in override.properties if entry.rna_path in whole]:
        override.properties.remove(recorded)
    override.operations_update()


def _groups(holder: Any, names: Iterable[str], prefix: str | None = None) -> Iterator[str]:
    """The data paths of these properties that are groups, and of groups within them."""
    for name in names:
        group = getattr(holder, name)  # Reading a group creates it.
        if name != "rna_type" and isinstance(group, bpy.types.PropertyGroup):
            path = holder.path_from_id(name) if prefix is None else f"{prefix}.{name}"
            yield path
            inner = [p.identifier for p in group.bl_rna.properties if p.type == "POINTER"]
            yield from _groups(group, inner, path)
