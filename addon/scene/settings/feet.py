import bpy


class PosewrightFeet(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightFeet,)
