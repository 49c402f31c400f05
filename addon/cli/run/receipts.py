"""What `--resume` goes by: a receipt in the user's cache for each task that succeeded."""

import contextlib
import dataclasses
import hashlib
import json
import os
import time
from pathlib import Path

from ..reports.record import VERSION
from ..task import Outcome, Task

_KEPT_SECONDS = 30 * 24 * 3600


class Receipts:
    """A run must not fail over its cache: without a receipt, a file is merely done again."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        """None if the user has no home, or cannot write there."""
        with contextlib.suppress(OSError, RuntimeError):
            cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
            folder = Path(cache, "posewright", "receipts")
            folder.mkdir(parents=True, exist_ok=True)
            self.folder = folder if os.access(folder, os.W_OK) else None
            _discard_old(folder)

    def keep(self, task: Task, outcome: Outcome) -> None:
        if self.folder and outcome.error is None:
            with contextlib.suppress(OSError):
                receipt = {"files": _stamps(task), "outcome": dataclasses.asdict(outcome)}
                (self.folder / _name(task)).write_text(json.dumps(receipt))

    def find(self, task: Task) -> Outcome | None:
        """The outcome of this very task, if its input and output are as it left them."""
        if self.folder is None:
            return None
        with contextlib.suppress(OSError, ValueError):
            receipt = json.loads((self.folder / _name(task)).read_text())
            if receipt["files"] == _stamps(task):
                return Outcome.from_dict(receipt["outcome"] | {"resumed": True})
        return None


def _name(task: Task) -> str:
    # It is the same work, whether the file was named or found in a folder.
    key = json.dumps([VERSION, dataclasses.asdict(task) | {"named": None}], sort_keys=True)
    return f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _discard_old(folder: Path) -> None:
    oldest = time.time() - _KEPT_SECONDS
    for path in folder.glob("*.json"):
        if path.stat().st_mtime < oldest:
            path.unlink()


def _stamps(task: Task) -> list[list[int]]:
    stats = [Path(path).stat() for path in (task.input, task.output) if path]
    return [[stat.st_size, stat.st_mtime_ns] for stat in stats]
