"""Blender data to arrays and back: rigs, stored settings, sampling, actions and files."""
