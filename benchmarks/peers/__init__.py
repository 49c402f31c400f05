"""Peers that run in an environment of their own, with neither bpy nor Posewright in it."""
