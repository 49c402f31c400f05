"""Starting the real command, and watching what it starts."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

psutil = pytest.importorskip("psutil")


def start(*words, module="posewright"):
    """Temporary files go to `scratch`, where a test can see them."""
    Path("scratch").mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, words)],
        env=os.environ | {"TMPDIR": str(Path("scratch").absolute())},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process):
    """The exit status and all that was printed."""
    try:
        printed, _ = process.communicate(timeout=240)
    finally:
        process.kill()
    return process.returncode, printed


def run(*words):
    """The exit status, what was printed, and the JSON entries by file name."""
    return *finish(start(*words, "--json", "report.json")), reported()


def reported():
    files = json.loads(Path("report.json").read_text())["files"]
    return {Path(entry["input"]).name: entry for entry in files}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found


def blenders(parent):
    """The Blender processes that `parent` started."""
    children = psutil.Process(parent.pid).children()
    return [child for child in children if "start_worker.py" in " ".join(child.cmdline())]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def contents(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
