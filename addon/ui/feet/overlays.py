"""The active rig's plants: bars on the timeline, and footprints in the viewport."""

from collections import defaultdict
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...scene.settings.feet import active_plant, plants_of
from ..common import overlays
from ..common.overlays import Colour

_COLOURS = (overlays.BLUE, overlays.AMBER, overlays.GREEN, (0.9, 0.5, 0.9, 1.0))
_FIRST_ROW = 1
_CORNERS = 16
_WITHOUT_TOE = 0.04  # of the rig's largest dimension
# Half the length and half the width, in distances from heel to toe.
_PRINT_SIZES = {"HEEL": (0.3, 0.27), "TOE": (0.55, 0.36)}


def _groups() -> list[tuple[str, str, Colour, list[Any]]]:
    """The plants of each foot and part, with the foot's colour."""
    rig = bpy.context.object
    clip = plants_of(rig) if rig and rig.type == "ARMATURE" else None
    by_foot: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for plant in clip.plants if clip else ():
        by_foot[plant.foot.bone][plant.part].append(plant)
    return [
        (foot, part, _COLOURS[number % len(_COLOURS)], plants)
        for number, foot in enumerate(sorted(by_foot))
        for part, plants in sorted(by_foot[foot].items())
    ]


def _faded(colour: Colour, alpha: float) -> Colour:
    return (*colour[:3], alpha)


def _draw_bars() -> None:
    groups = _groups()
    active = active_plant(bpy.context.object) if groups else None
    for row, (foot, part, colour, plants) in enumerate(reversed(groups), start=_FIRST_ROW):
        spans = [(plant.first, plant.last) for plant in plants]
        overlays.draw_bars(spans, _faded(colour, 0.75 if part == "TOE" else 0.5), row)
        if active in plants:
            overlays.draw_bars([(active.first, active.last)], overlays.WHITE, row, height=0.3)
        overlays.draw_label(f"{foot} {part.lower()}", (6, overlays.row_bottom(row) + 1), size=9)


def _draw_footprints() -> None:
    import numpy as np

    context: Any = bpy.context
    frame = context.scene.frame_current
    for _, part, colour, plants in _groups():
        centres = np.array([plant.location[:] for plant in plants])[:, None]
        rims = centres + _ovals(np.array([plant.heading[:] for plant in plants]), part)
        edges = np.stack([rims, np.roll(rims, 1, axis=1)], axis=2)
        fans = np.concatenate([edges, np.broadcast_to(centres, rims.shape)[:, :, None]], axis=2)
        now = np.array([plant.first <= frame <= plant.last for plant in plants])
        overlays.draw_triangles(fans[~now], _faded(colour, 0.15))
        overlays.draw_triangles(fans[now], _faded(colour, 0.6))
        overlays.draw_lines(edges, colour, 1.5)


def _ovals(headings: Any, part: str) -> Any:
    """(plants, corners, 3) from the middle of each print."""
    import numpy as np

    rig: Any = bpy.context.object
    headings[~headings.any(axis=1)] = (0, 2 * _WITHOUT_TOE * max(rig.dimensions), 0)
    angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)[:, None]
    along, across = _PRINT_SIZES[part]
    sideways = np.cross(headings, (0, 0, 1))
    return along * np.cos(angles) * headings[:, None] + across * np.sin(angles) * sideways[:, None]


_OVERLAYS = (overlays.timeline_overlay(_draw_bars), overlays.Overlay(_draw_footprints))


def _is_shown(_: Any) -> bool:
    return _OVERLAYS[0].is_shown


def _show(_: Any, shown: bool) -> None:
    for overlay in _OVERLAYS:
        overlay.show(shown)


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.posewright_show_plants = BoolProperty(
        name="Show Plants",
        description="Draw plants as bars on the timeline and as footprints in the viewport",
        get=_is_shown,
        set=_show,
    )


def unregister() -> None:
    _show(None, False)
    manager: Any = bpy.types.WindowManager
    del manager.posewright_show_plants
