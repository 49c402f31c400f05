"""A folder of clips through the command line: scaling with jobs, memory, and where time goes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
import psutil

from demo.character import walking_character
from posewright import api

from .harness import Row, cpu_time, duration, markdown_table

CLIPS = 200
FRAMES = 481


@dataclass
class Run:
    seconds: float
    """By the wall clock, which is what more jobs save."""
    cpu_seconds: float
    resident: list[int]
    """Bytes held by the command and its workers as each file finished."""
    failures: int


def rows(rng: np.random.Generator) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clip = _walk(folder / "walk.bvh", rng)
        (folder / "in").mkdir()
        for index in range(CLIPS):
            os.link(clip, folder / "in" / f"{index:03}.bvh")
        one, two = (_run(folder, jobs) for jobs in (1, 2))
    early, late = (max(part) / 2**20 for part in (two.resident[20:40], two.resident[-40:]))
    yield Row(
        f"`repair` on {CLIPS} BVH clips of {FRAMES} frames, 2 jobs, wall clock",
        two.seconds,
        "1 job",
        one.seconds,
        target=1.7,
        note=f"{early:.0f} MB in use over clips 21-40, {late:.0f} MB over the last 40; "
        f"CPU time {duration(two.cpu_seconds)} against {duration(one.cpu_seconds)}",
        correct=one.failures == two.failures == 0 and late < 1.1 * early,
    )


def tables(rng: np.random.Generator) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        shares = [_shares(Path(name, f"walk.{kind}"), rng) for kind in ("bvh", "fbx", "glb")]
    headings = ["`repair` on", "Blender's import", "Blender's export", "Posewright", "Our share"]
    yield markdown_table(headings, shares)


def _walk(path: Path, rng: np.random.Generator) -> Path:
    bpy.ops.wm.read_homefile(use_empty=True)
    walking_character(FRAMES, slide=rng.uniform(1.0, 1.2), skin=False)
    api.save_file(path)
    return path


def _run(folder: Path, jobs: int) -> Run:
    words = ["repair", "in", "-o", f"out{jobs}", "--jobs", str(jobs), "--json", "run.json"]
    resident = []
    start, cpu_start = time.perf_counter(), _children_cpu()
    with psutil.Popen(
        [sys.executable, "-m", "posewright", *words],
        cwd=folder,
        env=os.environ | {"XDG_CACHE_HOME": str(folder)},
        stdout=subprocess.PIPE,
        text=True,
    ) as command:
        for line in command.stdout:
            # Towards the end, workers leave.
            if line.startswith("ok") and len(resident) < CLIPS - 5:
                family = [command, *command.children()]
                resident.append(sum(process.memory_info().rss for process in family))
    seconds = time.perf_counter() - start
    files = json.loads((folder / "run.json").read_text())["files"]
    failures = sum(entry["status"] != "ok" for entry in files)
    return Run(seconds, _children_cpu() - cpu_start, resident, failures)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _shares(path: Path, rng: np.random.Generator) -> list[str]:
    """All that a worker does for a file, beside Blender's own operators with their defaults."""
    _walk(path, rng)
    output = path.with_stem("out")
    load, save = {
        ".bvh": (bpy.ops.import_anim.bvh, bpy.ops.export_anim.bvh),
        ".fbx": (bpy.ops.import_scene.fbx, bpy.ops.export_scene.fbx),
        ".glb": (bpy.ops.import_scene.gltf, bpy.ops.export_scene.gltf),
    }[path.suffix]
    frames = {"frame_start": 1, "frame_end": FRAMES} if path.suffix == ".bvh" else {}

    def stock_import() -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        load(filepath=str(path))

    def whole() -> None:
        api.repair_flips(api.open_file(path).rig)
        api.save_file(output)

    reading = cpu_time(stock_import)
    writing = cpu_time(lambda: save(filepath=str(output), **frames))
    total = cpu_time(whole)
    ours = total - reading - writing
    ours_text = duration(ours) if ours > 0 else f"{duration(-ours)} saved"
    work = f"{path.suffix}, {FRAMES} frames"
    return [work, duration(reading), duration(writing), ours_text, f"{max(ours, 0) / total:.0%}"]
