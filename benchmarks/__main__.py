"""Time Posewright beside its peers, and print the results as Markdown."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import secrets
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

import posewright
from posewright.cli.run.start_worker import load_blender_with_one_thread

from .harness import PeersMissing, markdown_table
from .harness.jobs import JOB_HEADINGS, job_lines
from .harness.tables import ROW_HEADINGS

PARTS = ("rows", "JOBS", "tables")


def main() -> int:
    names = sorted(
        module.name
        for module in pkgutil.iter_modules([str(Path(__file__).parent)])
        if module.name not in ("__main__", "harness", "peers")
    )
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--only", choices=[part.lower() for part in PARTS], help="just this part")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    parser.add_argument("--no-peers", action="store_true", help="do not set up the outside peers")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(names)}")

    # Blender prints to standard output, which is to hold the tables alone.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Idle threads spin, which would count against a peer that uses Blender.
    load_blender_with_one_thread()
    posewright.register()
    results: dict[str, list] = defaultdict(list)
    failed = False
    for name in arguments.names or names:
        for part in PARTS:
            if arguments.only in (None, part.lower()):
                failed |= not _collect(name, part, arguments.seed, results[part])

    sections = [
        markdown_table(headings, results[part])
        for part, headings in (("rows", ROW_HEADINGS), ("JOBS", JOB_HEADINGS))
        if results[part]
    ]
    print(_conditions(arguments.seed), *sections, *results["tables"], sep="\n\n", file=output)
    output.flush()
    return int(failed)


def _collect(name: str, part: str, seed: int, results: list) -> bool:
    """Add one part's results. A failure is shown, and costs only the rest of that part."""
    import bpy

    try:
        module = importlib.import_module(f"{__package__}.{name}")
        if hasattr(module, part):
            bpy.ops.wm.read_homefile(use_empty=True)
            for result in _measure(module, part, np.random.default_rng(seed)):
                results.append(result)
                print(f"{name}: {result}", file=sys.stderr)
    except PeersMissing as missing:
        print(f"{name}: stopped at the outside peer {missing}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
        return False
    return True


def _measure(module: ModuleType, part: str, rng: np.random.Generator) -> Iterator[list[str] | str]:
    if part == "rows":
        yield from (row.cells() for row in module.rows(rng))
    elif part == "tables":
        yield from module.tables(rng)
    else:
        for job in module.JOBS:
            yield from job_lines(job, rng)


def _conditions(seed: int) -> str:
    import bpy

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"CPU time on one thread. {model[1] if model else platform.processor()}, "
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}; "
        f"Blender {bpy.app.version_string}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}. Seed {seed}."
    )


if __name__ == "__main__":
    os._exit(main())  # The bpy module of Blender 4 crashes on a normal exit.
