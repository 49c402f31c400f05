"""CPU time and memory, which other work on the machine disturbs less than the wall clock."""

import gc
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

# A child's peak memory starts at its parent's, so a small process has to start it.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 1 if sys.platform == "darwin" else 1024
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)
"""


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The CPU seconds of one call, and what it returned."""
    gc.collect()
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def cpu_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The CPU seconds of the quickest of several calls."""
    return min(timed(work)[0] for _ in range(repeats))


def peak_memory(work: Callable[[], object]) -> int:
    """The most bytes that Python and NumPy held for one call. Blender's own are not seen."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def command_cost(arguments: Sequence[str]) -> tuple[float, int]:
    """The CPU seconds and peak resident bytes of a `posewright` command, start-up included."""
    command = [sys.executable, "-m", "posewright", *arguments]
    run = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True, check=True
    )
    status, seconds, peak = run.stdout.split()
    if status not in ("0", "1"):
        raise RuntimeError(f"posewright {' '.join(arguments)} failed:\n{run.stderr}")
    return float(seconds), int(peak)


def duration(seconds: float) -> str:
    """`12.3 us`, `456 ms`, `7.89 s`."""
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
