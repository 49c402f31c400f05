"""The Arm, Tail and Body problems, and a judge that shares no code with the solver.

Bones point along Y. Targets are the tails and rotations of the goal bones in random legal poses.
Robotics libraries read a ball's limits as a box on R = Rx Rz Ry, and Blender as a swing ellipse
and a twist, so poses are drawn that are legal both ways.
"""

import dataclasses
import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from posewright.core import ik
from posewright.core.arrays import Bools, Floats, Ints

POSITION_TOLERANCE = 1e-4
"""As a share of the longest chain."""
ANGLE_TOLERANCE = 1e-3
LIMIT_TOLERANCE = 1e-5

Degrees = tuple[float, float] | None


class Bone(NamedTuple):
    name: str
    parent: str | None
    length: float
    x: Degrees = None
    """The range about this axis; None if it is locked."""
    y: Degrees = None
    z: Degrees = None
    offset: tuple[float, float, float] | None = None
    """The head in the parent's space, if it is not at the parent's tail."""
    tilt: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The rest rotation, as a rotation vector in degrees."""


class Targets(NamedTuple):
    positions: Floats
    """(n, goals, 3)"""
    rotations: Floats
    """(n, goals, 4), as w, x, y, z."""


@dataclass(frozen=True)
class Problem:
    name: str
    bones: tuple[Bone, ...]
    goal_names: tuple[str, ...]
    oriented: bool
    """Whether the goals have orientations as well as positions."""

    @functools.cached_property
    def parents(self) -> Ints:
        names = [bone.name for bone in self.bones]
        return np.array([-1 if b.parent is None else names.index(b.parent) for b in self.bones])

    @functools.cached_property
    def goals(self) -> Ints:
        return np.array([[bone.name for bone in self.bones].index(n) for n in self.goal_names])

    @functools.cached_property
    def lengths(self) -> Floats:
        return np.array([bone.length for bone in self.bones])

    @functools.cached_property
    def offsets(self) -> Floats:
        tails = [(0.0, self.lengths[p] if p >= 0 else 0.0, 0.0) for p in self.parents]
        return np.array([b.offset or tail for b, tail in zip(self.bones, tails, strict=True)])

    @functools.cached_property
    def rest(self) -> Floats:
        return _quaternions(Rotation.from_rotvec([bone.tilt for bone in self.bones], degrees=True))

    @functools.cached_property
    def limits(self) -> Floats:
        """(bones, 3, 2) in radians: 0 to 0 for a locked axis, and a full turn for a free one."""
        return np.radians([[r or (0.0, 0.0) for r in (b.x, b.y, b.z)] for b in self.bones])

    @functools.cached_property
    def start_angles(self) -> Floats:
        """(bones, 3): slightly bent about X."""
        angles = np.zeros((len(self.bones), 3))
        lower, upper = self.limits[:, 0].T
        angles[:, 0] = np.clip(np.where(upper >= -lower, 0.1, -0.1), lower, upper)
        return angles

    @functools.cached_property
    def start(self) -> Floats:
        return from_angles(self.start_angles)

    @functools.cached_property
    def size(self) -> float:
        """The length of the longest chain."""
        depths = np.zeros(len(self.bones))
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                depths[bone] = depths[parent] + np.linalg.norm(self.offsets[bone])
        return float((depths + self.lengths)[self.goals].max())

    @functools.cached_property
    def skeleton(self) -> ik.Skeleton:
        return ik.Skeleton(
            ik.Joint(
                bone.name,
                bone.parent,
                bone.length,
                offset=offset,
                rotation=rest,
                axes="".join(a for a, r in zip("XYZ", (bone.x, bone.y, bone.z), strict=True) if r),
                limit_x=tuple(limits[0]),
                limit_y=tuple(limits[1]),
                limit_z=tuple(limits[2]),
            )
            for bone, offset, rest, limits in zip(
                self.bones, self.offsets, self.rest, self.limits, strict=True
            )
        )

    def on_one_root(self) -> "Problem":
        """The same problem, with every chain hung from one more bone, which is locked."""
        hung = (
            bone if bone.parent else bone._replace(parent="root", offset=tuple(offset))
            for bone, offset in zip(self.bones, self.offsets, strict=True)
        )
        return dataclasses.replace(self, bones=(Bone("root", None, 0.1), *hung))

    def draw_poses(self, rng: np.random.Generator, count: int) -> Floats:
        """Local rotations (count, bones, 4), uniform over the angles that are legal both ways."""
        poses = np.empty((count, len(self.bones), 4))
        for bone, limits in enumerate(self.limits):
            missing = np.arange(count)
            while len(missing):
                poses[missing, bone] = from_angles(rng.uniform(*limits.T, (len(missing), 3)))
                missing = missing[~_within_swing_and_twist(poses[missing, bone], limits)]
        return poses

    def draw(self, rng: np.random.Generator, count: int) -> Targets:
        return self.reached(self.draw_poses(rng, count))

    def reached(self, poses: Floats) -> Targets:
        """Where the goal bones are, for local rotations (n, bones, 4)."""
        heads, turns = [], []
        for bone, parent in enumerate(self.parents):
            local = _rotation(self.rest[bone]) * _rotation(poses[:, bone])
            offset = self.offsets[bone]
            heads.append(offset if parent < 0 else heads[parent] + turns[parent].apply(offset))
            turns.append(local if parent < 0 else turns[parent] * local)
        tails = [heads[g] + turns[g].apply([0.0, self.lengths[g], 0.0]) for g in self.goals]
        rotations = [_quaternions(turns[goal]) for goal in self.goals]
        return Targets(np.stack(tails, axis=1), np.stack(rotations, axis=1))

    def solved(self, poses: Floats, targets: Targets, euler_box: bool = False) -> Bools:
        """Whether each pose meets its goals within the limits, read Blender's way or as a box."""
        reached = self.reached(poses)
        distances = np.linalg.norm(reached.positions - targets.positions, axis=-1)
        good = (distances <= POSITION_TOLERANCE * self.size).all(axis=1)
        if self.oriented:
            cosines = np.abs((reached.rotations * targets.rotations).sum(axis=-1))
            good &= (cosines >= np.cos(ANGLE_TOLERANCE / 2.0)).all(axis=1)
        within = _within_box if euler_box else _within_swing_and_twist
        for bone, limits in enumerate(self.limits):
            good &= within(poses[:, bone], limits)
        return good

    def ik_goals(self, targets: Targets) -> list[ik.Goal]:
        goals: list[ik.Goal] = []
        for number, name in enumerate(self.goal_names):
            goals.append(ik.Position(name, targets.positions[..., number, :]))
            if self.oriented:
                goals.append(ik.Orientation(name, targets.rotations[..., number, :]))
        return goals

    def solve(self, targets: Targets) -> Floats:
        """Posewright's answer, with its default settings."""
        solution = ik.solve_pose(self.skeleton, self.ik_goals(targets), ik.Pose(self.start))
        return solution.pose.rotations


def from_angles(angles: Floats) -> Floats:
    """Quaternions for angles (n, 3) about X, Y and Z, composed as Rx Rz Ry."""
    return _quaternions(Rotation.from_euler("XZY", angles[:, [0, 2, 1]]))


def _rotation(q: Floats) -> Rotation:
    return Rotation.from_quat(np.roll(q, -1, axis=-1))


def _quaternions(rotation: Rotation) -> Floats:
    return np.roll(rotation.as_quat(), 1, axis=-1)


def _between(angles: Floats, limits: Floats) -> Bools:
    off_middle = np.angle(np.exp(1j * (angles - limits.mean(axis=-1))))
    return np.abs(off_middle) <= np.ptp(limits, axis=-1) / 2.0 + LIMIT_TOLERANCE


def _within_box(q: Floats, limits: Floats) -> Bools:
    angles = _rotation(q).as_euler("XZY")[:, [0, 2, 1]]
    twins = angles * (1.0, 1.0, -1.0) + np.pi
    return _between(angles, limits).all(axis=1) | _between(twins, limits).all(axis=1)


def _within_swing_and_twist(q: Floats, limits: Floats) -> Bools:
    if not limits[2].any():
        return _within_box(q, limits)
    twist = 2.0 * np.arctan2(q[:, 2], q[:, 0])
    swing = _quaternions(_rotation(q) * Rotation.from_rotvec(np.outer(-twist, (0.0, 1.0, 0.0))))
    sines = swing[:, [1, 3]] * np.where(swing[:, :1] < 0.0, -1.0, 1.0)
    radii = np.sin(np.where(sines < 0.0, limits[[0, 2], 0], limits[[0, 2], 1]) / 2.0)
    return (((sines / radii) ** 2).sum(axis=1) <= 1.0 + LIMIT_TOLERANCE) & _between(
        twist, limits[1]
    )


def _both(degrees: float) -> Degrees:
    return -degrees, degrees


def _arm(side: str, parent: str | None) -> tuple[Bone, ...]:
    return (
        Bone(f"upper_arm{side}", parent, 0.30, _both(100), _both(90), _both(80)),
        Bone(f"forearm{side}", f"upper_arm{side}", 0.28, (0, 150)),
        Bone(f"hand{side}", f"forearm{side}", 0.10, _both(70), _both(90), _both(30)),
    )


def _side(side: str, sign: float) -> tuple[Bone, ...]:
    hip, out, down = (sign * 0.1, 0.0, 0.0), (0.0, 0.0, -sign * 90.0), (0.0, 0.0, 180.0)
    return (
        Bone(f"shoulder{side}", "chest", 0.15, _both(20), _both(10), _both(20), tilt=out),
        *_arm(side, f"shoulder{side}"),
        Bone(f"thigh{side}", None, 0.45, (-30, 110), _both(45), _both(45), hip, down),
        Bone(f"shin{side}", f"thigh{side}", 0.42, (-150, 0)),
        Bone(f"foot{side}", f"shin{side}", 0.15, _both(45), _both(20), _both(25), tilt=(90, 0, 0)),
    )


ARM = Problem("Arm", _arm("", None), ("hand",), oriented=True)

TAIL = Problem(
    "Tail",
    tuple(
        Bone(f"tail.{n}", f"tail.{n - 1}" if n else None, 0.05, _both(180), _both(180), _both(180))
        for n in range(20)
    ),
    ("tail.19",),
    oriented=False,
)

BODY = Problem(
    "Body",
    (
        Bone("waist", None, 0.12, _both(25), _both(20), _both(20)),
        Bone("spine", "waist", 0.12, _both(25), _both(20), _both(20)),
        Bone("ribs", "spine", 0.12, _both(25), _both(20), _both(20)),
        Bone("chest", "ribs", 0.14, _both(25), _both(20), _both(20)),
        Bone("neck", "chest", 0.10, _both(35), _both(40), _both(30)),
        Bone("head", "neck", 0.20, _both(35), _both(40), _both(30)),
        *_side(".L", 1.0),
        *_side(".R", -1.0),
    ),
    ("head", "hand.L", "hand.R", "foot.L", "foot.R"),
    oriented=True,
)
