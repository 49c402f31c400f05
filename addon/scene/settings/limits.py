import bpy


class PosewrightLimits(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightLimits,)
