import bpy


class PosewrightBlend(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightBlend,)
