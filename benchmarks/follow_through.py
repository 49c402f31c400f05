"""Follow-through, against the playback that it should outrun."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np

from posewright import api
from posewright.core import ik
from posewright.core.arrays import Floats
from posewright.core.contact.chains import Drive, Material, simulate
from posewright.core.contact.colliders import Plane
from posewright.core.rotation import quaternion
from posewright.core.steps import finish
from tests.blender import rigs

from .harness import Job, Row, duration, timed

_LINKS, _LINK_LENGTH, _FRAMES = 8, 0.12, 96


def _path(frames: int, rng: np.random.Generator) -> Floats:
    """A body that walks, sways and bobs, low enough for its chains to drag."""
    time = np.arange(frames) / 24
    phase = 2 * np.pi * (time + rng.random())
    return np.c_[0.2 * np.sin(phase), -0.8 * time, 0.3 + 0.05 * np.sin(2 * phase)]


def _directions(chains: int) -> Floats:
    angles = np.linspace(-1.0, 1.0, chains)
    return np.c_[np.sin(angles), np.cos(angles), 0 * angles]


def _scene(frames: int, rng: np.random.Generator, chains: int = 5) -> Any:
    bones = []
    for chain, direction in enumerate(_directions(chains)):
        points = np.outer(1 + np.arange(_LINKS + 1), _LINK_LENGTH * direction)
        names = [f"chain{chain}.{link}" for link in range(_LINKS)]
        bones += zip(names, points, points[1:], [None, *names], strict=False)
    rig = rigs.armature(bones)
    rigs.key(rig, "location", dict(enumerate(_path(frames, rng), start=1)))
    api.set_floor(rig, 0.0)
    return rig


def _core(frames: int, rng: np.random.Generator, chains: int = 5) -> Callable[[], object]:
    skeleton = ik.Skeleton(
        ik.Joint(f"{chain}.{link}", f"{chain}.{link - 1}", _LINK_LENGTH)
        if link
        else ik.Joint(f"{chain}.0", None, _LINK_LENGTH, rotation=aim)
        for chain, aim in enumerate(quaternion.between_vectors((0, 1, 0), _directions(chains)))
        for link in range(_LINKS)
    )
    is_root = np.less(skeleton.parents, 0)[:, None]
    carried = skeleton.with_links(offsets=skeleton.offsets + is_root * _path(frames, rng)[:, None])
    keyed = np.tile(quaternion.IDENTITY, (frames, len(skeleton), 1))
    drive = Drive(carried, keyed, 24.0, (Plane.floor(0.0),), 0.02)
    return lambda: finish(simulate(drive, Material(stiffness=0.3, damping=0.25), pre_roll=1.0))


def rows(rng: np.random.Generator) -> Iterator[Row]:
    def run(**options: Any) -> tuple[float, Any]:
        bpy.ops.wm.read_homefile(use_empty=True)
        return timed(partial(api.follow_through, _scene(_FRAMES, rng), "*", **options))

    for preset in ("tail", "rope"):
        (seconds, report), (exact, _) = run(preset=preset), run(preset=preset, quality="EXACT")
        depth = max(chain.depth / chain.length for chain in report.chains)
        contact = np.mean([chain.contact_frames for chain in report.chains]) / _FRAMES
        yield Row(
            f"Follow-through, 5 chains of 8 bones with floor friction, as a {preset}",
            seconds,
            f"{_FRAMES} frames at 24 fps",
            _FRAMES / 24,
            target=2,
            note=f"with pre-roll; on the floor on {contact:.0%} of frames, at most {depth:.2%} of "
            f"a chain deep; Exact takes {duration(exact)}",
            correct=bool(depth < 1e-3 and contact > 0.5),
        )


_WAYS_IN: dict[str, Any] = {
    "api": lambda rig: api.follow_through(rig, "*"),
    "operator": lambda rig: bpy.ops.posewright.follow_through(),
    "command": ("follow-through", "--bones", "*"),
}

JOBS = [
    Job("Follow Through", scene=_scene, core=_core, size=12, **_WAYS_IN),
    Job(
        "Follow Through",
        scene=lambda bones, rng: _scene(12, rng, bones // _LINKS),
        core=lambda bones, rng: _core(12, rng, bones // _LINKS),
        size=8,
        unit="bones",
        **_WAYS_IN,
    ),
]
