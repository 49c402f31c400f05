"""Running tasks in Blender processes of their own, here or on a cluster."""
