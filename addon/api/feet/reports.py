import dataclasses
import math

from ...scene.feet.stored import Plant
from ..report import Report, counted


@dataclasses.dataclass(kw_only=True)
class PlantsReport(Report):
    """The feet, floor and plants of a clip."""

    feet: list[str]
    floor: float
    plants: list[Plant]

    def summary(self) -> str:
        plants, feet = counted(len(self.plants), "plant"), counted(len(self.feet), "foot", "feet")
        return f"{plants} of {feet}, floor at {self.floor:z.4g}"


@dataclasses.dataclass(frozen=True)
class FootResult:
    """In scene units. Slide is the level distance travelled while planted, over all plants."""

    name: str
    slide_before: float
    slide_after: float
    depth_before: float
    depth_after: float


@dataclasses.dataclass(kw_only=True)
class FeetReport(Report):
    """What locking achieved, measured on what Blender plays."""

    feet: list[FootResult]
    floor: float
    plants: list[Plant]
    in_place: bool
    action: str | None = None
    """The action that holds the new keys; None if the clip was left alone."""
    hips_moved: float = 0.0
    """The furthest that the hips gave way."""
    leg_length: float

    @property
    def slide_before(self) -> float:
        return sum(foot.slide_before for foot in self.feet)

    @property
    def slide_after(self) -> float:
        return sum(foot.slide_after for foot in self.feet)

    def summary(self) -> str:
        if self.action is None:
            return "Left the feet as they were"
        before = max(foot.depth_before for foot in self.feet)
        after = max(foot.depth_after for foot in self.feet)
        figures = self._figures(self.slide_before, self.slide_after, before, after)
        if not self.plants:
            return f"Lifted the feet out of the floor: {figures}"
        return f"Locked {counted(len(self.plants), 'plant')}: {figures}"

    def details(self) -> list[str]:
        feet = sorted(self.feet, key=lambda foot: -foot.slide_after - foot.depth_after)
        lines = [f"{f.name}: {self._figures(*dataclasses.astuple(f)[1:])}" for f in feet]
        lines.append(f"Floor at {self._distance(self.floor)}")
        hips = self._distance(self.hips_moved)
        return lines if hips == "0" else [*lines, f"The hips gave way by up to {hips}"]

    def _figures(self, *values: float) -> str:
        texts = [self._distance(value) for value in values]
        pairs = (("slide", *texts[:2]), ("depth", *texts[2:]))
        shown = [f"{name} {old} to {new}" for name, old, new in pairs if {old, new} != {"0"}]
        return ", ".join(shown) or "no slide or depth"

    def _distance(self, value: float) -> str:
        """To a ten-thousandth of the leg or so: any finer is rounding error."""
        decimals = 4 - round(math.log10(self.leg_length))
        return f"{round(value, decimals):z.4g}"
