"""Blender's pole angle, in the core's terms.

Blender swivels the limb before it bends it, so the angle is measured on the FK pose. The core
measures on the result. The two agree for an axis in the plane of the bend, so that axis is made to
face a pole that has been swivelled by the difference.
"""

import numpy as np

from ...core import linear, transforms
from ...core.arrays import Floats
from ...core.rotation import quaternion
from ..motion import Motion
from .stored import Goal

_STRAIGHT = 1e-4


def in_bend_plane(
    goal: Goal, motion: Motion, target: Floats, pole: Floats, angle: Floats
) -> tuple[Floats, Floats]:
    """The pole's position and the pole angle on each frame, for the core."""
    root, end = motion.world(goal.chain[-1]), motion.world(goal.bone)
    length = motion.rig.lengths[motion.rig.index[goal.bone]]
    start = root[:, :3, 3]
    line = linear.unit(end[:, :3, 3] + end[:, :3, 1] * length * goal.along - start)
    axes = transforms.rotation_part(root[:, :3, :3])
    # The core's frame of a mirrored bone has every axis reversed.
    mirror = np.sign(linear.dot(axes[:, :, 1], root[:, :3, 1]))
    angle = angle + np.pi * (mirror < 0)
    x, z = (-mirror * linear.dot(line, axes[:, :, axis]) for axis in (0, 2))
    in_plane = np.where(np.hypot(x, z) > _STRAIGHT, np.arctan2(z, x), angle)

    def across(turn: Floats) -> Floats:
        side = axes[:, :, 0] * np.cos(turn)[:, None] + axes[:, :, 2] * np.sin(turn)[:, None]
        return side - line * linear.dot(side, line)[:, None]

    given, chosen = across(angle), across(in_plane)
    swivel = np.arctan2(linear.dot(linear.cross(given, chosen), line), linear.dot(given, chosen))
    turn = quaternion.from_rotvec(linear.unit(target - start) * swivel[:, None])
    return start + quaternion.rotate(turn, pole - start), in_plane
