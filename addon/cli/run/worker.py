"""Inside Blender: takes tasks from standard input, one JSON line each, until it closes."""

import contextlib
import dataclasses
import faulthandler
import gc
import json
import os
import queue
import shutil
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, NoReturn

from ...errors import PosewrightError
from ...scene.files import paths
from ..task import Outcome, Task
from . import memory, supervisor
from .perform import perform

_IDLE_SECONDS = 120.0
_GRACE_SECONDS = 10.0
_LARGE_FILE_BYTES = 32 * 2**20


class _Worker:
    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # Blender's chatter goes to the log.
        self._setup = json.loads(sys.stdin.readline())
        self._tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
        self._output: str | None = None

    def serve(self) -> NoReturn:
        threading.Thread(target=self._listen, daemon=True).start()
        memory.cap(self._setup["memory"])
        gc.freeze()  # So that collecting after each file is quick.
        # A cluster's worker may outlive a run that was killed, so idleness ends this process too.
        with contextlib.suppress(queue.Empty, BrokenPipeError):
            self._reply({})
            while True:
                outcome, reusable = self._attempt(self._tasks.get(timeout=_IDLE_SECONDS))
                self._reply({"outcome": dataclasses.asdict(outcome), "reusable": reusable})
                gc.collect()  # Importers leave cycles that hold a whole clip each.
        self._leave()

    def _listen(self) -> NoReturn:
        """The pipe closes when the supervisor dies, however it dies."""
        try:
            for line in sys.stdin:
                self._tasks.put(Task(**json.loads(line)))
        finally:
            self._leave()

    def _attempt(self, task: Task) -> tuple[Outcome, bool]:
        self._output = task.output
        # If Blender hangs in C with the supervisor gone, no Python thread can end it. This can.
        faulthandler.dump_traceback_later(self._setup["timeout"] + _GRACE_SECONDS, exit=True)
        try:
            # Only a new process gives back all the memory that a large file took.
            return perform(task), Path(task.input).stat().st_size < _LARGE_FILE_BYTES
        except (PosewrightError, OSError) as error:
            return Outcome(error=str(error)), True
        except MemoryError:
            return Outcome(error=supervisor.out_of_memory(self._setup["memory"])), False
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            return Outcome(error=f"Unexpected {type(error).__name__} ({where}): {error}"), False
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _reply(self, message: dict[str, Any]) -> None:
        text = json.dumps(message, default=lambda value: value.tolist())
        print(f"\n{supervisor.REPLY}{text}", file=self._replies, flush=True)

    def _leave(self) -> NoReturn:
        shutil.rmtree(self._setup["scratch"], ignore_errors=True)
        if self._output:
            paths.discard_partial(Path(self._output), os.getpid())
        os._exit(0)  # Blender 4's module crashes or hangs on a normal exit.


def serve() -> NoReturn:
    _Worker().serve()
