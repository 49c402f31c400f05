import bpy


class PosewrightFollowThrough(bpy.types.PropertyGroup):
    pass


CLASSES = (PosewrightFollowThrough,)
