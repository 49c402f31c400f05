"""Reading and writing animation files through Blender's importers and exporters.

`paths` needs no Blender, so that the command line can plan a run without it.
"""
