"""Live goals: the stored goals, solved whenever Blender evaluates the scene.

Every solve starts from the animator's own pose, which `underlay` puts back first. So the result
depends on the frame and the scene alone, and never on an earlier solve.
"""
