"""Draw the path of a bone's tip, from above: `python -m demo.blend_paths OUT.png`."""

import sys

import bpy
import matplotlib.pyplot as plt
import numpy as np

from posewright import api
from tests.blender import rigs

KEYS = {1: (30, 80, -80), 13: (40, -10, 10), 25: (50, -140, 140), 37: (25, 150, -150)}
FRAMES = np.arange(1, 37.1, 0.25)


def tip_path(method: str | None) -> np.ndarray:
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = rigs.chain([(0, 0, 0), (0, 1, 0)])
    bone = rig.pose.bones[0]
    bone.rotation_mode = "YXZ"
    rigs.key(bone, "rotation_euler", {frame: np.radians(key) for frame, key in KEYS.items()})
    if method:
        api.interpolate_rotations(rig, method)
    return rigs.play(rig, FRAMES)[:, 0, :2, 1]


def draw(axes: plt.Axes, title: str, path: np.ndarray, colour: str) -> None:
    axes.add_patch(plt.Circle((0, 0), 1, facecolor="#f1f3f5", edgecolor="#ced4da"))
    axes.plot(*path.T, color=colour, linewidth=1.5)
    axes.plot(*path[FRAMES % 1 == 0].T, ".", color=colour, markersize=7)
    for frame in KEYS:
        [key] = path[np.isclose(FRAMES, frame)]
        axes.plot(*key, "D", color="#ffc93c", markeredgecolor="#343a40", markersize=8)
        axes.annotate(str(frame), key + 0.14 * key / np.linalg.norm(key), ha="center", va="center")
    axes.set(title=title, xlim=(-1.1, 1.1), ylim=(-1.05, 1.1), aspect="equal")
    axes.axis("off")


def main(output: str) -> None:
    figure, panels = plt.subplots(1, 3, figsize=(9.6, 3.6), layout="constrained")
    draw(panels[0], "Euler curves", tip_path(None), "#d9480f")
    draw(panels[1], "Slerp", tip_path("slerp"), "#1971c2")
    draw(panels[2], "Squad", tip_path("squad"), "#2b8a3e")
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
