"""Rotations for the blending tests, with SciPy as the judge."""

import numpy as np
from scipy.spatial.transform import Rotation

from posewright.core.rotation import modes
from posewright.scene.channels import rotation_property
from tests.blender import rigs


def one_bone(mode="QUATERNION"):
    """A bone whose own axes are the world's."""
    rig = rigs.chain([(0, 0, 0), (0, 1, 0)], ["bone"])
    rig.pose.bones[0].rotation_mode = mode
    return rig, rig.pose.bones[0]


def xyz(*degrees):
    return Rotation.from_euler("xyz", degrees, degrees=True)


def turn(degrees, axis=(0.48, -0.6, 0.64)):
    return Rotation.from_rotvec(np.multiply.outer(degrees, axis), degrees=True)


def pose(owner, rotation):
    values = modes.from_quaternion(np.roll(rotation.as_quat(), 1), owner.rotation_mode)
    setattr(owner, rotation_property(owner.rotation_mode), values)


def key_rotations(owner, rotations):
    for frame, rotation in rotations.items():
        pose(owner, rotation)
        owner.keyframe_insert(rotation_property(owner.rotation_mode), frame=frame)


def posed(owner):
    return Rotation.from_matrix(np.array(owner.matrix_basis.to_3x3().normalized()))


def played(obj, frames):
    """The world rotation of the first bone, or of an object."""
    return Rotation.from_matrix(rigs.play(obj, frames)[:, 0, :3, :3])


def assert_rotation(actual, expected, degrees=1e-3):
    assert np.degrees((actual.inv() * expected).magnitude()).max() < degrees
