import bpy


class PosewrightColliders(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightColliders,)
