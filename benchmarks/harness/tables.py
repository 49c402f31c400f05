"""Results as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .timing import duration


@dataclass(frozen=True)
class Row:
    """Our CPU seconds beside a peer's for the same work. A time budget counts as a peer."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    """The least ratio of their time to ours that meets the target: 2 is twice as fast."""
    note: str = ""
    correct: bool = True
    """Whether our results were good enough for the time to count."""

    def cells(self) -> list[str]:
        ratio = self.theirs / self.ours
        verdict = ["", ""]
        if self.target is not None:
            met = self.correct and ratio >= self.target
            verdict = [times(self.target), "yes" if met else "**no**"]
        peer = f"{self.peer}, {duration(self.theirs)}"
        return [self.work, duration(self.ours), peer, times(ratio), *verdict, self.note]


ROW_HEADINGS = ("Work", "Posewright", "Peer", "Speed ratio", "Target", "Met", "Notes")


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
