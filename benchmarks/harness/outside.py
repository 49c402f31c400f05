"""Calling a peer in the peers' own environment. Arrays go both ways as .npz files."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[2]


class PeersMissing(Exception):
    """The peers' environment is not set up."""


def run_peer(function: str, **arguments: Any) -> dict[str, Any]:
    """Call "module:function" of `benchmarks.peers` there, and return the dict that it returns.

    Values are arrays, numbers and strings. The function times itself, leaving out its set-up.
    """
    python = os.environ.get("POSEWRIGHT_PEERS")
    if not python:
        raise PeersMissing(function)
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.npz")
        np.savez(exchange, **arguments)
        serve = f"import {__name__} as outside; outside._serve()"
        subprocess.run(
            [python, "-c", serve, function, exchange], cwd=ROOT, stdout=sys.stderr, check=True
        )
        return _load(exchange)


def _serve() -> None:
    function, exchange = sys.argv[1:]
    module, name = function.split(":")
    peer = getattr(importlib.import_module(f"benchmarks.peers.{module}"), name)
    np.savez(exchange, **peer(**_load(Path(exchange))))


def _load(path: Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        return {name: value if value.ndim else value.item() for name, value in arrays.items()}
