import bpy
from bpy.props import BoolProperty, EnumProperty

from .overrides import OVERRIDABLE

PIN_KINDS = (
    ("BOTH", "Fully Pinned", "Hold the bone's position and rotation, like a planted foot"),
    ("POSITION", "Position", "Hold the bone's handle in place, and let the bone turn about it"),
    ("ROTATION", "Rotation", "Keep the bone facing the same way, wherever it goes"),
    ("NONE", "Not Pinned", "Let the bone follow its parent"),
)


class PosewrightDrag(bpy.types.PropertyGroup):
    guess_hinges: BoolProperty(
        name="Natural Knees and Elbows",
        description="While dragging, treat knees and elbows that have no limits as hinges",
        default=True,
        options=set(),
        override=OVERRIDABLE,
    )


CLASSES = (PosewrightDrag,)

BONE_PROPERTIES = {
    "posewright_pin": EnumProperty(
        name="Pin",
        description="What stays as it is while other bones are dragged",
        items=PIN_KINDS,
        default="NONE",
        options=set(),
        override=OVERRIDABLE,
    ),
    "posewright_handle": EnumProperty(
        name="Handle",
        description="The point of the bone that is dragged and pinned",
        items=(
            ("AUTO", "Automatic", "The head of a hand, a foot or the hips; otherwise the far end"),
            ("HEAD", "Head", "The joint that the bone turns about"),
            ("TAIL", "Tail", "The bone's tip"),
        ),
        options=set(),
        override=OVERRIDABLE,
    ),
}
