"""BVH text to test with, made without Blender."""

import numpy as np

HIERARCHY = """\
HIERARCHY
ROOT Hips
{
\tOFFSET 1.5 90.0 -2.0
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
\tJOINT Spine
\t{
\t\tOFFSET 0.0 10.0 1.0
\t\tCHANNELS 3 Yrotation Xrotation Zrotation
\t\tJOINT Tête
\t\t{
\t\t\tOFFSET 0.0 50.0 0.0
\t\t\tCHANNELS 3 Zrotation Yrotation Xrotation
\t\t\tEnd Site
\t\t\t{
\t\t\t\tOFFSET 0.0 0.0 0.0
\t\t\t}
\t\t}
\t}
\tJOINT Leg
\t{
\t\tOFFSET 9.0 -5.0 0.0
\t\tCHANNELS 3 Zrotation Xrotation Yrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 0.0 -85.0 0.0
\t\t}
\t}
}
"""


def motion(frames=30):
    """Gentle waves, far from gimbal lock: (frames, 15)."""
    values = 25 * np.sin(np.arange(frames)[:, None] / 9 + np.arange(15))
    values[:, 1] += 90
    return values


def bvh_text(values=None):
    values = motion() if values is None else values
    rows = "".join(" ".join(f"{value:.5f}" for value in row) + "\n" for row in values)
    return f"{HIERARCHY}MOTION\nFrames: {len(values)}\nFrame Time: 0.0083333\n{rows}"


def write_bvh(path, values=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(bvh_text(values), encoding="utf-8")
    return path


def read_motion(path):
    return np.loadtxt(path.read_text("utf-8").partition("Frame Time")[2].splitlines()[1:])
