"""What a benchmark module builds on. The module defines any of these:

rows(rng) -> Iterable[Row]     our time beside a peer's, against a target
JOBS: Sequence[Job]            jobs to time through the core, api, operator and command
tables(rng) -> Iterable[str]   further Markdown, for a page of the manual
"""

from .jobs import Job, open_clip
from .outside import PeersMissing, run_peer
from .tables import Row, markdown_table
from .timing import cpu_time, duration, timed

__all__ = [
    "Job",
    "PeersMissing",
    "Row",
    "cpu_time",
    "duration",
    "markdown_table",
    "open_clip",
    "run_peer",
    "timed",
]
