"""What a simulation of chains achieved."""

import dataclasses

import numpy as np

from ..core.arrays import Floats
from ..core.contact.chains import Drive, Material, Simulated
from ..core.contact.separation import separations
from ..core.linear import length
from .report import Report, counted

_TOUCHING = 2e-3  # of the chain's length
_SUNK = 1e-2
_FRAMES_AT_ONCE = 512


@dataclasses.dataclass(frozen=True)
class ChainResult:
    """Distances are in scene units."""

    bones: list[str]
    length: float
    moved: float
    """The farthest that the end of any bone is from its keyed place."""
    depth_before: float
    depth: float
    """The deepest that any bone, with its radius, is inside a collider."""
    contact_frames: int

    def __str__(self) -> str:
        parts = [f"{self.bones[0]}: moved up to {self.moved:.3g}"]
        if self.contact_frames:
            parts.append(f"in contact on {counted(self.contact_frames, 'frame')}")
        if max(self.depth, self.depth_before) > _TOUCHING * self.length:
            parts.append(f"depth {self.depth_before:.3g} before and {self.depth:.3g} now")
        return ", ".join(parts)


@dataclasses.dataclass(kw_only=True)
class FollowThroughReport(Report):
    chains: list[ChainResult]
    frames: tuple[float, float]
    gravity: float
    """In scene units a second squared."""
    steps: int
    rescued_steps: int
    """Those that the chosen solver left unfinished and another finished."""
    action: str | None = None
    """The action that holds the keys. Settling writes none."""
    loop: bool = False

    def summary(self) -> str:
        bones = counted(sum(len(chain.bones) for chain in self.chains), "bone")
        what = f"{bones} in {counted(len(self.chains), 'chain')}"
        if self.action is None:
            return f"Settled {what}"
        frames = f"frames {self.frames[0]:g} to {self.frames[1]:g}"
        return f"Keyed {what} on {frames}" + ", as a loop" * self.loop

    def details(self) -> list[str]:
        return [str(chain) for chain in sorted(self.chains, key=lambda chain: -chain.depth)]


def measure_chains(
    frames: Floats, drive: Drive, played: Drive, material: Material, simulated: Simulated
) -> FollowThroughReport:
    """Compare the chains as Blender plays them with the result, and as they were keyed."""
    skeleton = drive.skeleton
    (keyed_ends, keyed_gaps), (ends, gaps) = _placed(drive), _placed(played)
    results, notes = [], []
    for joints in drive.trees:
        size = float(length(drive.link_ends[0, joints]).sum())
        own = gaps[:, joints]
        results.append(
            ChainResult(
                bones=[skeleton.names[joint] for joint in joints],
                length=size,
                moved=float(length(ends - keyed_ends)[:, joints].max()),
                depth_before=max(0.0, -float(keyed_gaps[:, joints].min())),
                depth=max(0.0, -float(own.min())),
                contact_frames=int((own.min(axis=1) < _TOUCHING * size).sum()),
            )
        )
        row, link = np.unravel_index(own.argmin(), own.shape)
        # Nothing lifts the root, so a rope that is held on the floor has its radius in it there.
        excused = np.asarray(drive.radii)[joints[0]] if link == 0 else 0.0
        if results[-1].depth > max(excused, 0.0) + _SUNK * size:
            notes.append(
                f"'{results[-1].bones[link]}' is {results[-1].depth:.3g} inside a collider on "
                f"frame {frames[row]:g}. Check that the chain starts outside, and that its radius, "
                "limits and influence let it out."
            )
    if simulated.cuts.any():
        cuts = frames[simulated.cuts]
        more = f" and on {len(cuts) - 1} more" * (len(cuts) > 1)
        notes.append(f"The rig jumps on frame {cuts[0]:g}{more}. The chains jump with it.")
    return FollowThroughReport(
        chains=results,
        frames=(float(frames[0]), float(frames[-1])),
        gravity=-float(material.gravity[2]),
        steps=simulated.steps,
        rescued_steps=simulated.rescued_steps,
        notes=notes,
    )


def _placed(drive: Drive) -> tuple[Floats, Floats]:
    """Each link's end (frames, joints, 3), and its gap to the nearest collider."""
    heads, ends = drive.segments(drive.keyed)
    radii, gaps = np.asarray(drive.radii), np.full(ends.shape[:2], np.inf)
    for first in range(0, len(drive) if drive.colliders else 0, _FRAMES_AT_ONCE):
        rows = slice(first, first + _FRAMES_AT_ONCE)
        shapes = [collider.take(rows) for collider in drive.colliders]
        found = separations(shapes, heads[rows], ends[rows], radii).gap
        gaps[rows] = found.reshape(len(found), -1, len(radii)).min(axis=1)
    return ends, np.where(radii < 0, np.inf, gaps)
