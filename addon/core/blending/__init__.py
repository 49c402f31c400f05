"""Blending whole poses and clips: location, rotation and scale together."""
