"""How a rig's loose chains behave."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from .overrides import OVERRIDABLE

PRESETS = {
    "tail": {"stiffness": 0.3, "damping": 0.25, "gravity": 1.0, "friction": 0.4},
    "rope": {"stiffness": 0.0, "damping": 0.1, "gravity": 1.0, "friction": 0.6},
    "strap": {"stiffness": 0.15, "damping": 0.3, "gravity": 1.0, "friction": 0.4},
    "antenna": {"stiffness": 0.6, "damping": 0.08, "gravity": 0.3, "friction": 0.1},
}

RANGES = {
    "stiffness": (0.0, 1.0),
    "damping": (0.0, 1.0),
    "gravity": (-10.0, 10.0),
    "friction": (0.0, 10.0),
    "influence": (0.0, 1.0),
    "pre_roll": (0.0, 60.0),
    "radius": (0.0, 1e6),
    "metre": (1e-6, 1e6),
}

LOOPS = (
    ("AUTO", "Auto", "Loop if the animation is marked as cyclic, or moves on into its first pose"),
    ("ON", "On", "The last frame repeats the first, and so must the chains"),
    ("OFF", "Off", "The chains start from rest, and end wherever the animation leaves them"),
)

QUALITIES = (
    ("FAST", "Fast", "Box friction, refined from the step before"),
    ("EXACT", "Exact, 4 Sides", "A friction pyramid of 4 sides, solved exactly"),
    ("EXACT8", "Exact, 8 Sides", "A friction pyramid of 8 sides, solved exactly"),
)


def _number(setting: str, name: str, description: str, default: float, **look: object) -> object:
    least, most = RANGES[setting]
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=least,
        max=most,
        options=set(),
        override=OVERRIDABLE,
        **look,  # type: ignore[arg-type]
    )


def _switch(name: str, description: str) -> object:
    return BoolProperty(name=name, description=description, options=set(), override=OVERRIDABLE)


class PosewrightFollowThrough(bpy.types.PropertyGroup):
    stiffness: _number(
        "stiffness",
        "Stiffness",
        "The pull towards the keyed pose, from limp to rigid",
        PRESETS["tail"]["stiffness"],
        subtype="FACTOR",
    )
    damping: _number(
        "damping",
        "Damping",
        "How soon a swing dies away",
        PRESETS["tail"]["damping"],
        subtype="FACTOR",
    )
    gravity: _number(
        "gravity",
        "Gravity",
        "1 is normal, 0 is weightless, and less floats upwards",
        PRESETS["tail"]["gravity"],
        soft_min=0.0,
        soft_max=2.0,
    )
    friction: _number(
        "friction",
        "Friction",
        "The grip on colliders. At 1, a chain holds on a slope of 45 degrees",
        PRESETS["tail"]["friction"],
        soft_max=1.5,
    )
    influence: _number(
        "influence", "Influence", "How much of the simulation is keyed", 1.0, subtype="FACTOR"
    )
    pre_roll: _number(
        "pre_roll",
        "Pre-roll",
        "Seconds that the chains get to sink into place before the first frame",
        1.0,
        subtype="TIME_ABSOLUTE",
        soft_max=5.0,
    )
    loop: EnumProperty(name="Loop", items=LOOPS, options=set(), override=OVERRIDABLE)
    use_radius: _switch(
        "Set Radius",
        "Give the chains this radius. Otherwise bones keep theirs from the Colliders panel, and "
        "those without one get 2% of the length of their chain",
    )
    radius: _number(
        "radius",
        "Radius",
        "How far the bones stay from colliders",
        0.02,
        subtype="DISTANCE",
        step=1,
    )
    use_metre: _switch(
        "Set Scale", "Say how large the rig is. Otherwise it falls like a figure 1.6 metres tall"
    )
    metre: _number(
        "metre", "One Metre", "The scene units that stand for a metre. It scales gravity", 1.0
    )
    quality: EnumProperty(name="Quality", items=QUALITIES, options=set(), override=OVERRIDABLE)


CLASSES = (PosewrightFollowThrough,)
