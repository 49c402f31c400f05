import bpy


class PosewrightDrag(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightDrag,)
