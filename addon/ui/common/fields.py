"""Arrangements of fields and buttons that make the panels read alike.

A job's panel has its settings, then `draw_bake_options`, then `main_row`, then `draw_report`.
"""

from typing import Any

import bpy


def main_row(layout: Any) -> Any:
    """A tall row for the buttons that run a job."""
    row = layout.row(align=True)
    row.scale_y = 1.3
    return row


def draw_optional(layout: Any, heading: str, data: Any, switch: str, value: str) -> Any:
    """A checkbox, and beside it the value that it brings into force."""
    row = layout.row(heading=heading, align=True)
    row.prop(data, switch, text="")
    field = row.row()
    field.active = getattr(data, switch)
    field.prop(data, value, text="")
    return row


class ItemList(bpy.types.UIList):
    """A list with add and remove buttons beside it. Subclasses write `draw_row`."""

    add_operator: str
    remove_operator: str

    def draw_row(self, layout: Any, item: Any) -> None:
        raise NotImplementedError

    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: Any,
        active_data: Any,
        active_property: Any,
        index: Any = 0,
        flt_flag: Any = 0,
    ) -> None:
        self.draw_row(layout, item)

    @classmethod
    def show(
        cls, layout: Any, data: Any, items: str, active: str = "active_index", rows: int = 2
    ) -> Any:
        """Draw the collection `items` of `data`. Returns the column of buttons, for any more."""
        row = layout.row()
        row.template_list(cls.__name__, "", data, items, data, active, rows=rows)
        buttons = row.column(align=True)
        buttons.operator(cls.add_operator, text="", icon="ADD")
        buttons.operator(cls.remove_operator, text="", icon="REMOVE")
        return buttons
