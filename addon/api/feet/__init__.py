"""Locking feet, and finding and editing the plants that it works from."""

from ...scene.feet.stored import Plant
from .editing import add_foot, add_plant, find_plants, remove_foot, remove_plant, trim_plant
from .locking import lock_feet
from .reports import FeetReport, FootResult, PlantsReport

__all__ = [
    "FeetReport",
    "FootResult",
    "Plant",
    "PlantsReport",
    "add_foot",
    "add_plant",
    "find_plants",
    "lock_feet",
    "remove_foot",
    "remove_plant",
    "trim_plant",
]
