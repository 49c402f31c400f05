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
_RULER_HEIGHT = 23
_BAR_LOOKS = {"TOE": (0.5, 1.0), "HEEL": (1.0, 0.5)}  # opacity and height
_CORNERS = 16
_WITHOUT_TOE = 0.04  # of the rig's largest dimension
# Half the length and half the width, in distances from heel to toe.
_PRINT_SIZES = {"HEEL": (0.3, 0.27), "TOE": (0.55, 0.36)}


def _feet() -> list[tuple[str, Colour, dict[str, list[Any]]]]:
    """Each foot with its colour, and its plants by part."""
    rig = bpy.context.object
    clip = plants_of(rig) if rig and rig.type == "ARMATURE" else None
    by_foot: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {"TOE": [], "HEEL": []})
    for plant in clip.plants if clip else ():
        by_foot[plant.foot.bone][plant.part].append(plant)
    return [
        (foot, _COLOURS[number % len(_COLOURS)], by_foot[foot])
        for number, foot in enumerate(sorted(by_foot))
    ]


def _faded(colour: Colour, alpha: float) -> Colour:
    return (*colour[:3], alpha)


def _draw_bars() -> None:
    """A row a foot: the toe as a pale bar, and the heel as a solid one along its lower half."""
    context: Any = bpy.context
    feet = _feet()
    active = active_plant(context.object) if feet else None
    room = context.region.height - _RULER_HEIGHT * overlays.ui_scale()
    # The default timeline is too low for any row, so there the bars move down to its very foot.
    first = _FIRST_ROW if overlays.row_bottom(_FIRST_ROW + len(feet)) <= room else -1
    for row, (foot, colour, parts) in enumerate(reversed(feet), start=first):
        for part, plants in parts.items():
            alpha, height = _BAR_LOOKS[part]
            overlays.draw_bars(
                ((p.first, p.last) for p in plants), _faded(colour, alpha), row, height
            )
            if active and active in plants:
                lit = _faded(overlays.WHITE, alpha)
                overlays.draw_bars([(active.first, active.last)], lit, row, height)
        overlays.draw_label(foot, (6, overlays.row_bottom(row) + 1), size=9)


def _draw_footprints() -> None:
    for _, colour, parts in _feet():
        for part, plants in parts.items():
            if plants:
                _draw_prints(plants, part, colour)


def _draw_prints(plants: list[Any], part: str, colour: Colour) -> None:
    import numpy as np

    scene: Any = bpy.context.scene
    centres = np.array([plant.location[:] for plant in plants])[:, None]
    rims = centres + _ovals(np.array([plant.heading[:] for plant in plants]), part)
    edges = np.stack([rims, np.roll(rims, 1, axis=1)], axis=2)
    fans = np.concatenate([edges, np.broadcast_to(centres, rims.shape)[:, :, None]], axis=2)
    now = np.array([plant.first <= scene.frame_current <= plant.last for plant in plants])
    overlays.draw_triangles(fans[~now], _faded(colour, 0.15))
    overlays.draw_triangles(fans[now], _faded(colour, 0.5))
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
