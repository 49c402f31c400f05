"""What pinning and dragging achieved."""

import dataclasses

from ..report import Report, counted


@dataclasses.dataclass(kw_only=True)
class PinReport(Report):
    pins: dict[str, str]
    """Every pin on the rig now: POSITION, ROTATION or BOTH, by bone."""

    def summary(self) -> str:
        return f"{counted(len(self.pins), 'bone')} pinned" if self.pins else "No bones pinned"


@dataclasses.dataclass(kw_only=True)
class DragReport(Report):
    """Misses are measured on the pose that Blender shows."""

    bone: str
    moved: list[str]
    miss: float
    """How far the bone stopped short of where it was dragged."""
    miss_degrees: float
    """Likewise for a turn."""
    pin_miss: float
    """How far the worst pin is from its place."""
    pin_miss_degrees: float
    at_limit: list[str]
    reached: bool
    keyed: bool

    def summary(self) -> str:
        text = f"{counted(len(self.moved), 'bone')} {'keyed' if self.keyed else 'moved'}"
        if self.reached:
            return text
        short = f"{self.miss_degrees:.1f}°" if self.miss_degrees else f"{self.miss:.3g}"
        return f"{text}. '{self.bone}' stopped {short} short"

    def details(self) -> list[str]:
        return [f"'{name}' is at its limit" for name in self.at_limit]
