"""Writing a bone's own range. `joints` reads it, with the other kinds of limit."""

from typing import Any

import numpy as np

from ..core.limits import JointRange
from ..core.rotation import euler, quaternion
from . import joints, settings

_FIELDS = ("use", "min", "max", "axes", "keep_off_axis", "preferred")


def has_range(bone: Any) -> bool:
    settings.register()
    return any(bone.posewright_range.use)


def has_blender_limits(bone: Any) -> bool:
    """Whether its rigger limited the bone, by an IK limit or lock or by a Limit Rotation."""
    switches = (f"{kind}_{axis}" for kind in ("use_ik_limit", "lock_ik") for axis in "xyz")
    return any(getattr(bone, switch) for switch in switches) or any(
        map(joints.is_joint_limit, bone.constraints)
    )


def write_range(bone: Any, new: JointRange, use: Any = (True, True, True)) -> None:
    own = _editable(bone)
    own.use = use
    own.min, own.max = new.bounds.T
    own.axes = euler.from_quaternion(quaternion.from_matrix(new.axes), "XYZ").round(6) + 0.0


def clear_range(bone: Any) -> None:
    own = _editable(bone)
    for field in _FIELDS:
        definition = own.bl_rna.properties[field]
        setattr(own, field, definition.default_array if definition.is_array else definition.default)


def mirror_range(source: Any, twin: Any, reflection: np.ndarray) -> None:
    """Give `twin` the mirror image of `source`'s range. `reflection` is between their spaces."""
    own = source.posewright_range
    axes, preferred = (euler.to_quaternion(turn[:], "XYZ") for turn in (own.axes, own.preferred))
    original = JointRange(quaternion.to_matrix(axes), np.transpose([own.min, own.max]))
    write_range(twin, original.mirrored(reflection), own.use[:])
    twin.posewright_range.keep_off_axis = own.keep_off_axis
    # A reflection also reverses an axis of rotation.
    preferred[1:] = -reflection @ preferred[1:]
    twin.posewright_range.preferred = euler.from_quaternion(preferred, "XYZ")


def _editable(bone: Any) -> Any:
    settings.editable(bone.id_data)
    bone.id_data.update_tag(refresh={"DATA"})  # For Live: setting a range does not.
    return bone.posewright_range
