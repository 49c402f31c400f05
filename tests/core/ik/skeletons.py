"""Small skeletons for the IK tests, and a reading of limits that owes nothing to the solver."""

import numpy as np
from scipy.spatial.transform import Rotation

from posewright.core import ik

DOWN = (np.sqrt(0.5), -np.sqrt(0.5), 0.0, 0.0)
"""Points a bone along -Z. A positive turn of the shin about X then puts the knee towards -Y."""


def degrees(lower, upper):
    return np.radians(lower), np.radians(upper)


def leg(thigh=None, scale=1.0, **shin):
    """Hip at (0, 0, 1), knee at (0, 0, 0.5) and ankle at the origin, perfectly straight."""
    hip = ik.Joint("thigh", None, 0.5 * scale, offset=(0, 0, scale), rotation=DOWN, **thigh or {})
    return ik.Skeleton([hip, ik.Joint("shin", "thigh", 0.5 * scale, **shin)])


def chain(*joints, length=0.3):
    """Bones named "0", "1" and so on, from the keywords of each."""
    return ik.Skeleton(
        ik.Joint(str(n), str(n - 1) if n else None, **{"length": length, **joint})
        for n, joint in enumerate(joints)
    )


def rotation(q):
    return Rotation.from_quat(np.roll(np.asarray(q, float), -1, axis=-1))


def quaternions(turn):
    return np.roll(turn.as_quat(), 1, axis=-1)


def about(axis, angle):
    """Quaternions for angles in degrees about "X", "Y" or "Z"."""
    return quaternions(
        Rotation.from_rotvec(np.multiply.outer(angle, np.eye(3)["XYZ".index(axis)]), degrees=True)
    )


def turned_degrees(q):
    return np.degrees(2.0 * np.arctan2(np.linalg.norm(q[..., 1:], axis=-1), np.abs(q[..., 0])))


def steps_degrees(rotations):
    """How far each joint turns from frame to frame."""
    cosines = np.abs((rotations[1:] * rotations[:-1]).sum(axis=-1))
    return np.degrees(2.0 * np.arccos(np.minimum(cosines, 1.0)))


def random_pose(rng, skeleton, *batch):
    return ik.Pose(rng.normal(size=(*batch, len(skeleton), 4)))


def legal_pose(rng, skeleton, *batch, spread=0.6):
    rotations = rng.normal(size=(*batch, len(skeleton), 4)) * spread + (1.0, 0.0, 0.0, 0.0)
    return ik.project(skeleton, ik.Pose(rotations), skeleton.rest_pose())


TILT = quaternions(Rotation.from_rotvec((0.4, -0.9, 0.7)))
CONE = {"limit_x": degrees(-30, 100), "limit_z": degrees(-45, 20), "limit_y": degrees(-60, 40)}
BOX = {"x": degrees(-40, 70), "y": degrees(-50, 30), "z": degrees(-20, 60)}

JOINT_KINDS = {
    "ball": {},
    "stiff ball": {"stiffness": (0.9, 0.0, 0.5)},
    "cone": CONE,
    "stiff cone": {**CONE, "stiffness": (0.7, 0.2, 0.0)},
    "tilted cone": {**CONE, "limit_axes": TILT},
    "half cone": {"limit_x": degrees(0, 120), "limit_z": degrees(-30, 30)},
    "cone without zero": {"limit_x": degrees(10, 120), "limit_z": degrees(-30, 30)},
    "lone limit": {"limit_z": degrees(-25, 50)},
    "twist limit": {"limit_y": degrees(-20, 20)},
    "swing": {"axes": "XZ"},
    "hinge": {"axes": "X"},
    "knee": {"axes": "Z", "limit_z": degrees(5, 150)},
    "twist": {"axes": "Y", "limit_y": degrees(90, 270)},
    "hinge and twist": {"axes": "XY", **CONE},
    "other hinge and twist": {"axes": "YZ", **CONE},
    "tilted hinge and twist": {"axes": "XY", **CONE, "limit_axes": TILT},
    "tilted hinge": {"axes": "X", **CONE, "limit_axes": TILT},
    "any hinge": {"hinge": ik.Hinge((1.0, 0.2, -2.0), degrees(-10, 130))},
    "box": {"euler": ik.EulerLimits("ZXY", **BOX)},
    "far box": {"euler": ik.EulerLimits("XYZ", x=degrees(90, 270), y=degrees(-40, 40))},
    "hinge in a box": {"axes": "X", **CONE, "euler": ik.EulerLimits("YXZ", **BOX)},
    "any hinge in a box": {"hinge": ik.Hinge((1, 0.3, 1)), "euler": ik.EulerLimits("XYZ", **BOX)},
    "cone in a box": {**CONE, "euler": ik.EulerLimits("XZY", **BOX)},
    "tilted cone in a box": {**CONE, "limit_axes": TILT, "euler": ik.EulerLimits("XZY", **BOX)},
    "swing in a box": {"axes": "XZ", "euler": ik.EulerLimits("XYZ", **BOX)},
}


def outside(angle, limit):
    if limit is None:
        return np.zeros(np.shape(angle))
    return np.abs(np.angle(np.exp(1j * (angle - np.mean(limit))))) - np.ptp(limit) / 2.0


def violation(joint, q):
    """About how many radians each of the rotations (n, 4) is outside the joint's limits."""
    turn, worst = rotation(q), [np.zeros(len(q))]
    if joint.euler is not None:
        order, box = joint.euler.order.lower(), joint.euler
        angles = turn.as_euler(order)
        sets = angles, angles * (1, -1, 1) + np.pi
        ranges = [getattr(box, letter) for letter in order]
        worst.append(
            np.min([np.max(list(map(outside, s.T, ranges)), axis=0) for s in sets], axis=0)
        )
    if joint.hinge is not None:
        axis = np.array(joint.hinge.axis) / np.linalg.norm(joint.hinge.axis)
        angle = turn.as_rotvec() @ axis
        worst += [np.linalg.norm(np.cross(turn.as_rotvec(), axis), axis=1)]
        return np.max([*worst, outside(angle, joint.hinge.limit)], axis=0)

    tilt = rotation(joint.limit_axes)
    turn = tilt.inv() * turn * tilt
    given = joint.limit_x, joint.limit_y, joint.limit_z
    x, y, z = (r if a in joint.axes else (0.0, 0.0) for a, r in zip("XYZ", given, strict=True))
    if "X" not in joint.axes or "Z" not in joint.axes:
        order, ranges = ("XZY", (x, z, y)) if "X" in joint.axes else ("ZXY", (z, x, y))
        return np.max(worst + list(map(outside, turn.as_euler(order).T, ranges)), axis=0)
    twist = 2.0 * np.arctan2(*quaternions(turn)[:, [2, 0]].T)
    swing = quaternions(turn * Rotation.from_rotvec(np.outer(-twist, (0, 1, 0))))
    sines = (swing[:, [1, 3]] * np.sign(swing[:, :1])).T
    worst += [outside(twist, y), *map(outside, 2.0 * np.arcsin(sines), (x, z))]
    if x and z and x[0] <= 0.0 <= x[1]:
        radii = [np.sin(np.where(s < -1e-9, *r) / 2) for s, r in zip(sines, (x, z), strict=True)]
        worst.append(0.3 * (np.hypot(*(sines / np.maximum(np.abs(radii), 1e-9))) - 1.0))
    return np.max(worst, axis=0)
