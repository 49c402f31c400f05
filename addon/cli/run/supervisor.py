"""Keeps Blender processes between files, and answers for those that crash or overrun."""

import contextlib
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ...errors import PosewrightError
from ...scene.files import paths
from ..task import Outcome, Task
from . import memory

REPLY = "posewright-reply "
"""Starts each line that a worker means for us, as Blender prints lines of its own."""

_STARTUP_SECONDS = 300.0
_ATTEMPTS = 2


@dataclasses.dataclass(frozen=True)
class Run:
    """One command line's claim on workers. A cluster may serve several at once."""

    id: str
    timeout: float
    memory: float | None
    side_by_side: bool
    """Whether workers share a machine. Each then has one thread, as idle ones spin."""

    @property
    def memory_bytes(self) -> int:
        return int(self.memory * memory.GB) if self.memory else memory.usable_bytes()


class _Died(Exception):
    """The process ended without replying."""


class _Blender:
    """A process that runs `worker.serve`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.busy = True
        self._ready = False
        self._scratch = Path(tempfile.mkdtemp(prefix="posewright-"))
        self._log = self._scratch / "blender.log"
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch))
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                _worker_command(run),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                errors="replace",
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **scratch, "PYTHONUTF8": "1"},
                # Signals for the whole group would leave it no time to clear up.
                start_new_session=True,
            )

    def perform(self, task: Task) -> tuple[Outcome, bool]:
        """The task's outcome, and whether the process is fit for another."""
        if not self._ready:
            setup = {"scratch": str(self._scratch), "memory": self.run.memory_bytes}
            self._ask(setup | {"timeout": self.run.timeout}, _STARTUP_SECONDS)
            self._ready = True
        self._log.write_bytes(b"")
        reply = self._ask(dataclasses.asdict(task), self.run.timeout)
        return Outcome.from_dict(reply["outcome"]), reply["reusable"]

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError, ValueError):
            self.process.communicate()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _ask(self, message: dict[str, Any], seconds: float) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self.process.kill()

        timer = threading.Timer(seconds, give_up)
        timer.start()
        try:
            with contextlib.suppress(OSError):
                print(json.dumps(message), file=self.process.stdin, flush=True)
            for line in self.process.stdout:
                if line.startswith(REPLY) and line.endswith("\n"):
                    return json.loads(line.removeprefix(REPLY))
        finally:
            timer.cancel()
        if overdue.is_set() and self._ready:
            raise TimeoutError
        raise _Died(self._cause_of_death())

    def _cause_of_death(self) -> str:
        status = self.process.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        lines = self._log.read_text("utf-8", "replace").strip().splitlines()
        if any("alloc returns null" in line or "bad_alloc" in line for line in lines[-20:]):
            return out_of_memory(self.run.memory_bytes)
        said = f" Its last words: {lines[-1].strip()}" if lines else ""
        return f"Blender {'crashed' if self._ready else 'did not start'} ({how}).{said}"


_lock = threading.Lock()
_blenders: list[_Blender] = []
_stopped: set[Run] = set()


def run(run: Run, task: Task) -> Outcome:
    """Carry out a task in another process. A crash earns one more try, in a fresh one."""
    try:
        paths.check_readable(Path(task.input))
    except PosewrightError as error:
        return Outcome(error=str(error))
    cause = "The run was stopped."
    for attempt in range(_ATTEMPTS):
        blender = _acquire(run, fresh=attempt > 0)
        if blender is None:
            break
        reusable = False
        try:
            outcome, reusable = blender.perform(task)
        except TimeoutError:
            return Outcome(error=f"It was not done in {run.timeout:g} s. Raise --timeout.")
        except _Died as death:
            cause = str(death)
        else:
            return outcome
        finally:
            _release(blender, reusable)
            if task.output:
                paths.discard_partial(Path(task.output))
    return Outcome(error=cause)


def stop(run: Run) -> None:
    """End a run's processes. The threads that wait on busy ones clear up after them."""
    with _lock:
        _stopped.add(run)
        for blender in _blenders:
            if blender.run == run:
                blender.process.kill()
                blender.process.wait()
        _close_dead()


def out_of_memory(limit: int) -> str:
    return f"It needs more than the {limit / memory.GB:.3g} GB of memory allowed. Raise --memory."


def _acquire(run: Run, fresh: bool) -> _Blender | None:
    with _lock:
        if run in _stopped:
            return None
        _close_dead()
        for blender in _blenders:
            if blender.run == run and not blender.busy and not fresh:
                blender.busy = True
                return blender
        _blenders.append(_Blender(run))
        return _blenders[-1]


def _release(blender: _Blender, reusable: bool) -> None:
    if not reusable:
        blender.process.kill()
        blender.process.wait()
    with _lock:
        blender.busy = False
        _close_dead()


def _close_dead() -> None:
    for blender in [one for one in _blenders if not one.busy and one.process.poll() is not None]:
        _blenders.remove(blender)
        blender.close()


def _worker_command(run: Run) -> list[str]:
    script = str(Path(__file__).with_name("start_worker.py"))
    threads = ["--threads", "1"] if run.side_by_side else []
    bpy = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        quiet = ["--background", "--factory-startup"]
        return [bpy.app.binary_path, *quiet, *threads, "--python", script]
    return [sys.executable, "-P", script, *threads]
