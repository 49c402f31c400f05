"""Arrangements of fields that several panels use."""

from typing import Any


def draw_optional(layout: Any, heading: str, data: Any, switch: str, value: str) -> Any:
    """A checkbox, and beside it the value that it brings into force."""
    row = layout.row(heading=heading, align=True)
    row.prop(data, switch, text="")
    field = row.row()
    field.active = getattr(data, switch)
    field.prop(data, value, text="")
    return row
