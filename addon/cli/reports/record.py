"""The JSON report."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from ...scene.files.paths import atomic
from ..task import Entry, Result

VERSION = 1
"""Raised when a field is removed or changes its meaning."""


def write(path: Path, command: str, entries: list[Entry]) -> None:
    record = {"version": VERSION, "command": command, "files": [_file(one) for one in entries]}
    # JSON has no NaN or infinity.
    strict = json.loads(json.dumps(record), parse_constant=lambda name: None)
    with atomic(path) as partial:
        partial.write_text(json.dumps(strict, indent=1) + "\n")


def _file(entry: Entry) -> dict[str, Any]:
    outcome = entry.outcome
    return {
        "input": entry.input,
        "output": entry.output,
        "status": outcome.status,
        "error": outcome.error,
        "resumed": outcome.resumed,
        "notes": outcome.notes,
        "seconds": outcome.seconds,
        "results": [_result(result) for result in outcome.results],
    }


def _result(result: Result) -> dict[str, Any]:
    return {
        "object": result.object,
        "action": result.action,
        "findings": result.findings,
        "severity": result.severity,
        "measures": [dataclasses.asdict(measure) for measure in result.measures],
        "report": result.report,
    }
