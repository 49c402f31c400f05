"""Hands tasks to an executor: threads on this machine, or a Dask cluster's workers.

Either way, `supervisor.run` then drives a Blender process beside the thread that calls it.
"""

import contextlib
import importlib.util
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from pathlib import Path

from ...errors import PosewrightError
from ..arguments import Arguments
from ..task import Outcome, Task
from . import memory, supervisor

_NO_BLENDER = """\
This command needs Blender. Either install it as a module of Python 3.11 or 3.13,
by running this in Posewright's folder:
    pip install ".[blender]"
or install the Posewright extension in Blender 4.2 or later, and run:
    blender -c posewright COMMAND ..."""


def run_tasks(
    tasks: dict[int, Task], arguments: Arguments, on_finish: Callable[[Task, Outcome], None]
) -> Iterator[tuple[int, Outcome]]:
    """Each task's key and outcome, as they finish. Closing the iterator stops the workers."""
    jobs = arguments.jobs or memory.default_jobs(_sizes(tasks))
    side_by_side = bool(arguments.scheduler) or min(jobs, len(tasks)) > 1
    run = supervisor.Run(uuid.uuid4().hex, arguments.timeout, arguments.memory, side_by_side)
    place = _cluster(run, arguments.scheduler) if arguments.scheduler else _local(run, jobs)
    with place as executor:
        keys = {executor.submit(supervisor.run, run, task): key for key, task in tasks.items()}
        try:
            for future in as_completed(keys):
                key, outcome = keys[future], _outcome(future)
                on_finish(tasks[key], outcome)
                yield key, outcome
        finally:
            for future in keys:
                future.cancel()


def _sizes(tasks: dict[int, Task]) -> list[int]:
    paths = [Path(task.input) for task in tasks.values()]
    return [path.stat().st_size for path in paths if path.is_file()]


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # Whatever befalls one file's worker, the others go on.
        return Outcome(error=f"Its worker failed: {type(error).__name__}: {error}")


@contextlib.contextmanager
def _local(run: supervisor.Run, jobs: int) -> Iterator[Executor]:
    if sys.modules.get("bpy") is None and importlib.util.find_spec("bpy") is None:
        raise PosewrightError(_NO_BLENDER)
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield executor
        finally:
            supervisor.stop(run)


@contextlib.contextmanager
def _cluster(run: supervisor.Run, address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise PosewrightError(
            '--scheduler needs Dask. In Posewright\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PosewrightError(f"No Dask scheduler answers at '{address}': {error}") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        finally:
            client.run(supervisor.stop, run, on_error="ignore")
