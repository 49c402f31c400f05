"""An armature's limbs, and the joint limits that suit them."""

import numpy as np

from ..core import transforms
from ..core.anatomy import Anatomy, Limb
from ..core.arrays import Floats
from ..core.limits import Suggestion, suggest_limits
from ..core.rotation import quaternion
from . import channels, constraints
from .motion import Motion
from .rig import Rig

_MECHANISM = ("MCH-", "ORG-", "VIS_", "tweak_")
_COPIES_A_ROTATION = {"COPY_TRANSFORMS", "COPY_ROTATION"}


def suggest(rig: Rig, motion: Motion | None = None) -> list[Suggestion]:
    """Limits for the bones of a whole rig that an animator turns. A motion makes them surer."""
    limbs = posable_limbs(rig)
    if not limbs:
        return []
    at_rest = np.broadcast_to(quaternion.IDENTITY, (1, len(rig.names), 4))
    turns = at_rest if motion is None else _turns(motion)
    rests = transforms.rotation_part(rig.rest[:, :3, :3])
    posable = np.array([_is_posable(rig, bone) for bone in range(len(rig.names))])
    return suggest_limits(rest_anatomy(rig), limbs, posable, rests, turns, _up(rig))


def posable_limbs(rig: Rig) -> list[Limb]:
    """The arms and legs that an animator turns: on a control rig, the FK controls."""
    anatomy = rest_anatomy(rig)
    up = _up(rig)
    limbs = anatomy.named_limbs() or anatomy.standing_limbs(
        (anatomy.heads @ up)[None], (anatomy.tails @ up)[None]
    )
    return [limb for limb in limbs if _is_posable(rig, limb.upper) and _is_posable(rig, limb.lower)]


def rest_anatomy(rig: Rig) -> Anatomy:
    heads = rig.rest[:, :3, 3]
    return Anatomy(rig.names, rig.parents, heads, heads + rig.rest[:, :3, 1] * rig.lengths[:, None])


def _is_posable(rig: Rig, bone: int) -> bool:
    name = rig.names[bone]
    return not name.startswith(_MECHANISM) and not any(
        constraint.type in _COPIES_A_ROTATION and constraint.enabled and constraint.influence == 1
        for constraint in channels.pose_bone(rig.obj, name).constraints
    )


def _up(rig: Rig) -> Floats:
    """The world's Z in armature space."""
    up = np.array(rig.obj.matrix_world, dtype=np.float64)[2, :3]
    return up / (np.linalg.norm(up) or 1.0)


def _turns(motion: Motion) -> Floats:
    """Each bone's rotation from rest, with what constraints such as IK add to its channels."""
    rig, turns = motion.rig, motion.rotations.copy()
    for name in constraints.acting_on(rig.obj):
        bone = rig.index[name]
        if (parent := rig.parents[bone]) >= 0 and _is_posable(rig, bone):
            unturned = motion.matrices[:, parent, :3, :3] @ rig.offsets[bone, :3, :3]
            before, after = map(
                transforms.rotation_part, (unturned, motion.matrices[:, bone, :3, :3])
            )
            turns[:, bone] = quaternion.from_matrix(before.swapaxes(1, 2) @ after)
    return turns
