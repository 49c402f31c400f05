"""A script, for Python or Blender, that starts a worker on the package it lies in.

As an extension, the package has a name that only its user's preferences can resolve.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    _init = Path(__file__).parents[2] / "__init__.py"
    _spec = importlib.util.spec_from_file_location("posewright", _init)
    assert _spec
    assert _spec.loader
    sys.modules["posewright"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["posewright"])
    importlib.import_module("posewright.cli.run.worker").serve()
