"""Foot plants: finding them in a clip, and working out the corrections that hold them still.

Z is up. Thresholds are in leg lengths and seconds, so they suit any rig and frame rate.
"""
