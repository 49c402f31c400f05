"""Chains of rigid links that are carried by an animation and react to it."""

from .clip import Simulated, settle, simulate
from .drive import Drive
from .material import SIDES, Material

__all__ = ["SIDES", "Drive", "Material", "Simulated", "settle", "simulate"]
