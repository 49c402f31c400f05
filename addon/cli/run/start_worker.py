"""A script, for Python or Blender, that starts a worker on the package it lies in.

As an extension, the package has a name that only its user's preferences can resolve.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path


def load_blender_with_one_thread() -> None:
    """The `bpy` module takes no options, but starts a thread for each core that it may use."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]})
        importlib.import_module("bpy")
        os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    if "--threads" in sys.argv:
        load_blender_with_one_thread()
    _init = Path(__file__).parents[2] / "__init__.py"
    _spec = importlib.util.spec_from_file_location("posewright", _init)
    assert _spec
    assert _spec.loader
    sys.modules["posewright"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["posewright"])
    importlib.import_module("posewright.cli.run.worker").serve()
