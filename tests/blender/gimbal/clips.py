"""Small animations for the gimbal tests, in degrees."""

import numpy as np

from tests.blender import rigs

CLIP = {1: (0, 0, 0), 13: (70, 50, -40), 25: (-30, 80, 100)}
OTHER = {1: (10, -20, 30), 9: (-60, 40, 0), 25: (20, 10, -90)}
FRAMES = range(1, 26)


def key(owner, degrees, interpolation=None):
    radians = {frame: np.radians(angles) for frame, angles in degrees.items()}
    rigs.key(owner, "rotation_euler", radians, interpolation)


def key_axis(owner, axis, degrees):
    for frame, angle in degrees.items():
        owner.rotation_euler[axis] = np.radians(angle)
        owner.keyframe_insert("rotation_euler", index=axis, frame=frame)


def animated(degrees=CLIP, mode="XYZ", interpolation=None, *, on_object=False, name="Rig"):
    """An object, and its only bone or itself, keyed with Euler angles."""
    obj = rigs.empty(name=name) if on_object else rigs.chain([(0, 0, 0), (0, 1, 0)], ["arm"], name)
    owner = obj if on_object else obj.pose.bones[0]
    owner.rotation_mode = mode
    key(owner, degrees, interpolation)
    return obj, owner


def turn(degrees, axis=(0, 0, 1)):
    half = np.radians(degrees) / 2
    return np.array([np.cos(half), *np.sin(half) * np.array(axis)])


def with_quaternions(keys):
    obj, owner = animated({}, "QUATERNION")
    rigs.key(owner, "rotation_quaternion", keys)
    return obj, owner


def steps(obj, frames):
    played = rigs.play(obj, frames)[:, 0]
    return rigs.degrees_between(played[1:], played[:-1])


def change(obj, before, frames=FRAMES):
    return rigs.degrees_between(rigs.play(obj, frames), before).max()


def keyed_degrees(obj, frame):
    curves = sorted(rigs.curves(obj), key=lambda curve: curve.array_index)
    return np.degrees([curve.evaluate(frame) for curve in curves])
