"""Feet on a real rig: which bones they are, what moves them, and their stored plants."""
