"""An armature's limbs, and the joint limits that suit them."""

import numpy as np

from ..core import transforms
from ..core.anatomy import Anatomy, Limb, words
from ..core.arrays import Bools, Floats
from ..core.limits import Suggestion, suggest_limits
from ..core.rotation import quaternion
from . import channels, constraints
from .lineage import Lineage
from .motion import Motion
from .rig import Rig


def suggest(rig: Rig, motion: Motion | None = None) -> list[Suggestion]:
    """Limits for the bones of a whole rig that an animator turns. A motion makes them surer."""
    posable = _posable(rig)
    limbs = _limbs(rig, posable)
    if not limbs:
        return []
    at_rest = np.broadcast_to(quaternion.IDENTITY, (1, len(rig.names), 4))
    turns = at_rest if motion is None else _turns(motion, posable)
    rests = transforms.rotation_part(rig.rest[:, :3, :3])
    return suggest_limits(rest_anatomy(rig), limbs, posable, rests, turns, _up(rig))


def posable_limbs(rig: Rig) -> list[Limb]:
    """The arms and legs that an animator turns: on a control rig, the FK controls."""
    return _limbs(rig, _posable(rig))


def rest_anatomy(rig: Rig) -> Anatomy:
    heads = rig.rest[:, :3, 3]
    return Anatomy(rig.names, rig.parents, heads, heads + rig.rest[:, :3, 1] * rig.lengths[:, None])


def _posable(rig: Rig) -> Bools:
    """Which bones take keys. One under an IK constraint does, once that is baked."""
    bones = channels.pose_bones(rig.obj)
    ik = {(bone.name, c.name) for bone in bones for c in bone.constraints if c.type == "IK"}
    lineage = Lineage(rig.obj, ik)
    return np.array([not (lineage.obstacle(name) or "tweak" in words(name)) for name in rig.names])


def _limbs(rig: Rig, posable: Bools) -> list[Limb]:
    anatomy, up = rest_anatomy(rig), _up(rig)
    limbs = anatomy.named_limbs() or anatomy.standing_limbs(
        (anatomy.heads @ up)[None], (anatomy.tails @ up)[None]
    )
    return [limb for limb in limbs if posable[limb.upper] and posable[limb.lower]]


def _up(rig: Rig) -> Floats:
    """The world's Z in armature space."""
    up = np.array(rig.obj.matrix_world, dtype=np.float64)[2, :3]
    return up / (np.linalg.norm(up) or 1.0)


def _turns(motion: Motion, posable: Bools) -> Floats:
    """Each bone's rotation from rest, with what constraints such as IK add to its channels."""
    rig, turns = motion.rig, motion.rotations.copy()
    for name in constraints.acting_on(rig.obj):
        bone = rig.index[name]
        if posable[bone] and (parent := rig.parents[bone]) >= 0:
            unturned = motion.matrices[:, parent, :3, :3] @ rig.offsets[bone, :3, :3]
            before, after = map(
                transforms.rotation_part, (unturned, motion.matrices[:, bone, :3, :3])
            )
            turns[:, bone] = quaternion.from_matrix(before.swapaxes(1, 2) @ after)
    return turns
