"""Timing a job through every way in, at two sizes and on real clips."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .outside import ROOT
from .tables import times
from .timing import command_cost, duration, peak_memory, timed

DATA = Path(os.environ.get("POSEWRIGHT_DATA", ROOT.parent / "shared" / "data"))
GROWTH_LIMIT = 12
JOB_HEADINGS = (
    *("Job", "Input", "Core", "api", "Operator", "Command"),
    *("api memory", "Command memory", f"Within {GROWTH_LIMIT}x"),
)
_CPU_BUDGET = 0.5
"""Seconds after which a measurement is not repeated."""

Costs = list[float | None]
Work = Callable[[], object]


@dataclass(frozen=True)
class Job:
    """How to set a job up and run it. Every measurement starts from a newly opened file."""

    name: str
    scene: Callable[[int, np.random.Generator], Any]
    """Builds an input of the given size in an empty scene, and returns the object to work on."""
    api: Callable[[Any], object]
    operator: Callable[[Any], object] | None = None
    """Calls `bpy.ops`. The object is active; an armature is in Pose Mode, all bones selected."""
    command: Sequence[str] = ()
    """The arguments but for the input and `-o`, such as `("convert", "--to", "best")`."""
    writes: bool = True
    """Whether the command takes `-o`."""
    core: Callable[[int, np.random.Generator], Work] | None = None
    """Makes arrays of the given size, and returns the call to time."""
    size: int = 250
    unit: str = "frames"
    clips: Sequence[str] = ()
    """Real clips to run on too, where they are present."""
    prepare_clip: Callable[[Any], object] | None = None
    """Stores what the job needs on a real clip's armature, such as goals."""


def open_clip(name: str) -> Any:
    """Open a real clip in place of the current file, and return its armature."""

    from posewright import api

    return api.open_file(DATA / name).rig


def job_lines(job: Job, rng: np.random.Generator) -> Iterator[list[str]]:
    """The job's lines of the table under `JOB_HEADINGS`."""
    import bpy

    costs = []
    for size in (job.size, 10 * job.size):
        bpy.ops.wm.read_homefile(use_empty=True)
        core = _quickest(partial(job.core, size, rng)) if job.core else None
        costs.append([core, *_costs(job, job.scene(size, rng))])
        yield [job.name, f"{size:,} {job.unit}", *_cells(costs[-1]), ""]

    growth = [large / small if small and large else 0 for small, large in zip(*costs, strict=True)]
    met = "yes" if max(growth) <= GROWTH_LIMIT else "**no**"
    yield [job.name, "growth", *(times(ratio) if ratio else "" for ratio in growth), met]

    for name in job.clips if DATA.is_dir() else ():
        rig = open_clip(name)
        if job.prepare_clip:
            job.prepare_clip(rig)
        yield [job.name, f"`{name}`", *_cells([None, *_costs(job, rig)]), ""]


def _costs(job: Job, obj: Any) -> Costs:
    """Seconds through api, operator and command, then bytes through api and command."""
    import bpy

    with tempfile.TemporaryDirectory() as folder:
        saved, name = f"{folder}/input.blend", obj.name
        bpy.ops.wm.save_as_mainfile(filepath=saved, copy=True)

        def fresh(run: Callable[[Any], object]) -> Work:
            return partial(run, _reopen(saved, name))

        api = _quickest(partial(fresh, job.api))
        operator = _quickest(partial(fresh, job.operator)) if job.operator else None
        output = ["-o", f"{folder}/output.blend"] if job.writes else []
        command, resident = (
            command_cost([*job.command, saved, *output]) if job.command else (None, None)
        )
        return [api, operator, command, peak_memory(fresh(job.api)), resident]


def _reopen(path: str, name: str) -> Any:
    import bpy

    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    obj = bpy.data.objects[name]
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    if obj.type == "ARMATURE":
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
    return obj


def _quickest(set_up: Callable[[], Work]) -> float:
    """The best of two to five runs, so that first-use imports do not count."""
    runs: list[float] = []
    while len(runs) < 2 or (len(runs) < 5 and sum(runs) < _CPU_BUDGET):
        runs.append(timed(set_up())[0])
    return min(runs)


def _cells(costs: Costs) -> list[str]:
    seconds = [duration(cost) if cost else "" for cost in costs[:4]]
    return seconds + [f"{cost / 1e6:,.1f} MB" if cost else "" for cost in costs[4:]]
