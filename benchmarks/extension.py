"""What the add-on costs when no job runs: enabling it, and playback with it on."""

import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

import posewright
from demo.character import walking_character

from .harness import Row, cpu_time

FRAMES = 500
NOISE = 0.95

_ENABLE = """
import os, time, bpy
start = time.process_time()
import posewright
posewright.register()
print(time.process_time() - start, flush=True)
os._exit(0)
"""


def rows(rng: np.random.Generator) -> Iterator[Row]:
    runs = [subprocess.check_output([sys.executable, "-c", _ENABLE]) for _ in range(3)]
    seconds = min(float(output.split()[-1]) for output in runs)
    yield Row("Enabling the add-on, in a new Blender", seconds, "a budget", 0.1, 1)

    walking_character(FRAMES, slide=rng.uniform(1.0, 1.2), skin=False)
    on, off = [], []
    for _ in range(3):
        on.append(cpu_time(_play))
        posewright.unregister()
        off.append(cpu_time(_play))
        posewright.register()
    work = f"Playing {FRAMES} frames with the add-on idle"
    yield Row(work, min(on), "add-on off", min(off), NOISE, "the target allows for noise")


def _play() -> None:
    scene: Any = bpy.context.scene
    for frame in range(FRAMES):
        scene.frame_set(frame)
