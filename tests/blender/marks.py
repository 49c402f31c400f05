import bpy
import pytest

reads_blender_5 = pytest.mark.skipif(
    bpy.app.version < (4, 5), reason="this Blender cannot open a file from Blender 5"
)
