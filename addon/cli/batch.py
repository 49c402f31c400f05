"""A whole run: plan it, hand out the files, and report."""

import contextlib
import signal
import sys
import threading
from collections.abc import Generator, Iterator

from ..errors import PosewrightError
from .arguments import Arguments
from .plan import Route, plan
from .reports import page, record
from .reports.console import Console
from .run.executors import run_tasks
from .run.receipts import Receipts
from .task import Entry, Outcome, Task

DONE, FINDINGS, ERROR, INTERRUPTED = 0, 1, 2, 130

_NO_RECEIPTS = (
    "--resume can skip nothing, as ~/.cache cannot be written. Set XDG_CACHE_HOME to a folder."
)


def run_batch(arguments: Arguments) -> int:
    """Carry out a command line and return its exit status."""
    try:
        with _signals_interrupt():
            return _run(arguments)
    except (PosewrightError, OSError) as error:
        print(f"posewright: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        print("posewright: Interrupted. Add --resume to go on from here.", file=sys.stderr)
        return INTERRUPTED


def _run(arguments: Arguments) -> int:
    routes = plan(arguments)
    for path in filter(None, (arguments.json, arguments.html)):
        path.parent.mkdir(parents=True, exist_ok=True)  # Fail now rather than in the morning.
    entries = [
        _entry(route, Outcome(error="The run stopped before this file.")) for route in routes
    ]
    console = Console(sys.stdout, total=len(routes))
    try:
        with contextlib.closing(_outcomes(arguments, routes)) as outcomes:
            for index, outcome in outcomes:
                entries[index] = _entry(routes[index], outcome)
                console.show(entries[index])
    finally:
        console.clear()
        if arguments.json:
            record.write(arguments.json, arguments.command, entries)
        if arguments.html:
            page.write(arguments.html, arguments.command, entries)
    console.summarize(entries)
    statuses = {entry.outcome.status for entry in entries}
    return ERROR if "error" in statuses else FINDINGS if "findings" in statuses else DONE


def _outcomes(
    arguments: Arguments, routes: list[Route]
) -> Generator[tuple[int, Outcome], None, None]:
    """Each route's index and outcome, as they become known."""
    receipts = Receipts()
    if arguments.resume and receipts.folder is None:
        print(f"posewright: {_NO_RECEIPTS}", file=sys.stderr)
    waiting = {}
    for index, route in enumerate(routes):
        task = Task.of(arguments, route)
        if arguments.resume and (outcome := receipts.find(task)):
            yield index, outcome
        else:
            waiting[index] = task
    if waiting:
        yield from run_tasks(waiting, arguments, on_finish=receipts.keep)


def _entry(route: Route, outcome: Outcome) -> Entry:
    written = route.output is not None and outcome.error is None
    return Entry(str(route.input), str(route.output) if written else None, outcome)


@contextlib.contextmanager
def _signals_interrupt() -> Iterator[None]:
    """Treat a kill like Ctrl-C, which Blender would otherwise keep for itself."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
