"""Rotation curves: reading them, finding all that depends on their mode, and rewriting them."""
