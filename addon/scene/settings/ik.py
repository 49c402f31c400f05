import bpy


class PosewrightIk(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightIk,)
