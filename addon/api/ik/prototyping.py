"""For trying things out: a rig as a core skeleton, and the solvers side by side."""

import dataclasses
import math
import time
from collections.abc import Iterable

import bpy

from ...core import ik
from ...core.steps import Steps, span
from ...scene import chains, channels, sampling, timing
from ...scene.goals import reaching, stages, stored
from ...scene.lineage import Lineage
from ..job import job
from ..report import Report


@dataclasses.dataclass(kw_only=True)
class SolverResult:
    solver: str
    met: bool
    miss: float
    """The worst of any goal, in scene units."""
    angle: float
    """Likewise in degrees."""
    iterations: float
    """On average for a frame, for the limb that needed most."""
    seconds: float


@dataclasses.dataclass(kw_only=True)
class ComparisonReport(Report):
    solvers: list[SolverResult]

    def summary(self) -> str:
        if met := [result for result in self.solvers if result.met]:
            fastest = min(met, key=lambda result: result.seconds)
            return f"{len(met)} of {len(self.solvers)} meet every goal; {fastest.solver} is fastest"
        closest = min(self.solvers, key=lambda result: (result.miss, result.angle))
        return f"No solver meets every goal; {closest.solver} comes closest"

    def details(self) -> list[str]:
        return [
            f"{result.solver}: miss {result.miss:.2g} and {result.angle:.2g}°, "
            f"{result.iterations:.3g} iterations, {result.seconds * 1000:.1f} ms"
            for result in self.solvers
        ]


@job
def compare_solvers(
    rig: bpy.types.Object,
    *,
    frames: timing.FrameRange | None = None,
    bones: Iterable[str] | None = None,
) -> Steps[ComparisonReport]:
    """Try every solver on the rig's goals, on this pose or over `frames`. Nothing changes."""
    plan = stages.plan_goals(*stored.read_goals(rig, bones))
    if frames is None:
        inputs = reaching.current_inputs(plan)
    else:
        inputs = yield from span(reaching.sample_inputs(plan, timing.frames_of(rig, frames)), 0, 0)
    results = {}
    # The first solve also builds what all of them share, so it is run again.
    names = (*ik.SOLVERS, next(iter(ik.SOLVERS)))
    for number, name in enumerate(names):
        started = time.process_time()
        solving = reaching.reach(plan, inputs, name, is_clip=frames is not None)
        _, outcomes = yield from span(solving, number / len(names), (number + 1) / len(names))
        results[name] = SolverResult(
            solver=name,
            met=all(outcome.met.all() for outcome in outcomes),
            miss=max(float(outcome.distance.max()) for outcome in outcomes),
            angle=math.degrees(max(outcome.angle.max() for outcome in outcomes)),
            iterations=max(float(outcome.iterations.mean()) for outcome in outcomes),
            seconds=time.process_time() - started,
        )
    return ComparisonReport(solvers=list(results.values()))


def skeleton_of(
    rig: bpy.types.Object, *, bones: Iterable[str] | None = None
) -> tuple[ik.Skeleton, ik.Pose]:
    """The rig, or some of its bones, as a core skeleton in the world, and its current pose.

    Joints are named after the bones and have their limits. Bones that keys cannot turn are fixed.
    """
    lineage = Lineage(rig)
    names = [bone.name for bone in channels.choose_bones(rig, "*" if bones is None else bones)]
    plan = chains.plan_chains(lineage, [n for n in names if not lineage.obstacle(n)], names)
    placed = plan.place(sampling.current_motion(plan.rig, plan.ignored))
    links = placed.skeleton
    return links.with_links(links.rotations[0], links.offsets[0], links.lengths[0]), placed.start[0]
