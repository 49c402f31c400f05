"""How many workers a machine can hold, and the cap on each. Windows has neither figure."""

import os
import sys

GB = 2**30

_BLENDER_BYTES = GB // 2
_BYTES_PER_FILE_BYTE = 40
"""Blender's importers hold a file as Python objects, at about this many times its size."""


def usable_bytes() -> int:
    """Three quarters of the machine's memory."""
    if sys.platform == "win32":
        return 8 * GB
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") * 3 // 4


def default_jobs(file_sizes: list[int]) -> int:
    """A worker for each core, or as many as could hold the largest files at once."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    free, jobs = usable_bytes(), 0
    for size in sorted(file_sizes, reverse=True)[:cores]:
        free -= _BLENDER_BYTES + _BYTES_PER_FILE_BYTE * size
        if free < 0:
            break
        jobs += 1
    return max(jobs, 1)


def cap(limit: int) -> None:
    """Make allocations fail once this process holds `limit` bytes."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
