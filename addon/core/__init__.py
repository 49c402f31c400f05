"""The mathematics: NumPy arrays in, arrays out, and no Blender.

Values are float64, angles radians and quaternions w, x, y, z. Leading axes are batch axes.
"""
