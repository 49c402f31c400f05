"""Posing by pinning some bones and dragging another."""
