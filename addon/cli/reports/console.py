"""Lines for each file as it finishes, under them a progress bar on a terminal, and a summary."""

import collections
import datetime
import time
from collections.abc import Iterator
from typing import TextIO

from ..task import Entry, worst_first

_BAR_WIDTH = 30
_DETAILS_AMONG_MANY = 3
_WORST_LISTED = 10


class Console:
    def __init__(self, stream: TextIO, total: int) -> None:
        self._stream = stream
        self._total = total
        self._done = 0
        self._resumed = 0
        self._start = time.monotonic()
        self._bar = ""
        self._draw_bar()

    def show(self, entry: Entry) -> None:
        """Report a finished file."""
        self._done += 1
        self._resumed += entry.outcome.resumed
        self.clear()
        for line in _describe(entry, None if self._total == 1 else _DETAILS_AMONG_MANY):
            self._print(line)
        self._draw_bar()

    def clear(self) -> None:
        """Take the progress bar away."""
        if self._bar:
            self._stream.write(f"\r{' ' * len(self._bar)}\r")
            self._stream.flush()
            self._bar = ""

    def summarize(self, entries: list[Entry]) -> None:
        """End a run of several files with the totals, and the files to look at."""
        if len(entries) == 1:
            return
        self._print("")
        self._print(f"{totals(entries)} in {_clock(time.monotonic() - self._start)}.")
        troubled = [entry for entry in worst_first(entries) if entry.outcome.status != "ok"]
        for entry in troubled[:_WORST_LISTED]:
            self._print(f"  {entry.outcome.status:<8} {entry.input}")
        if len(troubled) > _WORST_LISTED:
            self._print(f"  and {len(troubled) - _WORST_LISTED:,} more")

    def _draw_bar(self) -> None:
        if not self._stream.isatty():
            return
        filled = _BAR_WIDTH * self._done // self._total
        self._bar = f"[{'#' * filled:.<{_BAR_WIDTH}}] {self._done}/{self._total}"
        if worked := self._done - self._resumed:
            pace = (time.monotonic() - self._start) / worked
            self._bar += f", {_clock(pace * (self._total - self._done))} left"
        self._stream.write(self._bar)
        self._stream.flush()

    def _print(self, line: str) -> None:
        # Names come from files, and must not move the cursor or forge a line of the log.
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
        encoding = self._stream.encoding or "utf-8"
        text = text.encode(encoding, "backslashreplace").decode(encoding)
        print(text, file=self._stream, flush=True)


def totals(entries: list[Entry]) -> str:
    """`12 files: 9 ok, 2 with findings, 1 failed`."""
    counts = collections.Counter[str](entry.outcome.status for entry in entries)
    words = {"ok": "ok", "findings": "with findings", "error": "failed"}
    parts = [f"{counts[status]:,} {word}" for status, word in words.items() if status in counts]
    return f"{len(entries):,} file{'' if len(entries) == 1 else 's'}: {', '.join(parts)}"


def _describe(entry: Entry, most_details: int | None) -> Iterator[str]:
    outcome = entry.outcome
    route = f"{entry.input} -> {entry.output}" if entry.output else entry.input
    yield f"{outcome.status:<8} {route}{' (already done)' if outcome.resumed else ''}"
    if outcome.resumed:
        return
    if outcome.error is not None:
        yield f"  {outcome.error}"
    for result in outcome.results:
        yield f"  {result.subject}: {result.report['summary']}"
        shown = result.details[:most_details]
        yield from (f"    {line}" for line in shown)
        if len(shown) < len(result.details):
            yield f"    and {len(result.details) - len(shown)} more"
        yield from (f"    {note}" for note in result.report["notes"])
    yield from (f"  {note}" for note in outcome.notes)


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
