import bpy


class PosewrightGimbal(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightGimbal,)
