"""What Live needs to take its solution back. It is on the bone so that undo keeps it in step."""

from bpy.props import FloatVectorProperty

CLASSES = ()
BONE_PROPERTIES = {
    # The location and the three rotation channels before the solve, then after it.
    "posewright_live": FloatVectorProperty(size=28, options={"HIDDEN"}),
}
