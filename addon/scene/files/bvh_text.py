"""Checks a BVH before Blender's importer reads it, and finishes what its exporter writes.

The importer takes a truncated file for a short clip. The exporter chooses its own channels,
rounds the frame time and lengthens End Sites, so a file that was read as BVH gets its header back.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from ...core.arrays import Floats
from ...errors import PosewrightError
from .. import capacity

POSITIONS = ["xposition", "yposition", "zposition"]
ROTATIONS = ["xrotation", "yrotation", "zrotation"]

_CHANNELS = re.compile(r"^([^\S\n]*)CHANNELS\s+\d+(.*)$", re.IGNORECASE | re.MULTILINE)
_EXPORTED_JOINT = re.compile(r"(?:ROOT|JOINT) (.*)\s*\{\s*OFFSET(.*)\s*CHANNELS 6")
_TIMING = re.compile(r"Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)\s*", re.IGNORECASE)
_PLAIN_NUMBERS = re.compile(r"[-+.\d\s]*")


@dataclasses.dataclass(frozen=True)
class Header:
    hierarchy: str
    """The text before MOTION."""
    frames: int
    frame_time: float

    @property
    def channels(self) -> list[list[str]]:
        """Each joint's channels, in lower case."""
        return [names.lower().split() for _, names in _CHANNELS.findall(self.hierarchy)]

    def __str__(self) -> str:
        time = np.format_float_positional(self.frame_time, precision=10, trim="0")
        return f"{self.hierarchy}MOTION\nFrames: {self.frames}\nFrame Time: {time}\n"


def copy_checked(source: Path, target: Path) -> Header:
    """Copy a sound BVH in the plain form that the importer needs; refuse any other."""
    try:
        with source.open(encoding="utf-8-sig") as file, target.open("w") as copy:
            header = _read_header(file)
            capacity.check_size(source.name, header.frames, len(header.channels), whole=True)
            copy.write(str(header))
            copy.writelines(_checked_rows(file, header))
    except UnicodeError as error:
        raise PosewrightError(
            f"'{source.name}' is not UTF-8 text, so it is no BVH that Blender reads. "
            "Give it the right ending, or save it as UTF-8."
        ) from error
    except _Malformed as error:
        raise PosewrightError(f"'{source.name}' {error}") from error
    return header


def read_export(path: Path) -> tuple[Header, Floats]:
    """What the exporter wrote: for each frame and joint, a position and three angles."""
    with path.open(encoding="utf-8") as file:
        header = _read_header(file)
        return header, np.loadtxt(file, ndmin=2).reshape(header.frames, -1, 6)


def write(
    target: Path,
    header: Header,
    values: Floats,
    *,
    frame_time: float,
    original: Header | None,
    size: float,
) -> None:
    """Write an export with only the channels that it needs.

    `original` is the header to keep, if any, and `size` the skeleton's.
    """
    offsets = np.array([*exported_offsets(header).values()])
    moves = (np.abs(values[..., :3] - offsets) > 2e-5 * size + 2e-6).any(axis=0).any(axis=-1)
    turns = (np.abs(values[..., 3:]) > 1e-3).any(axis=0).any(axis=-1)

    available = [names for names in header.channels if names]
    bare = [
        POSITIONS + names[3:] if joint == 0 else names[3:] for joint, names in enumerate(available)
    ]
    before = original.channels if original else bare
    layout = [_needed(*joint) for joint in zip(before, available, moves, turns, strict=True)]
    columns = [
        6 * joint + available[joint].index(name)
        for joint, names in enumerate(layout)
        for name in names
    ]
    # The exporter puts several roots under one of its own, which has no channels.
    added_root: list[list[str]] = [[]] * (len((original or header).channels) - len(layout))
    hierarchy = _with_channels((original or header).hierarchy, added_root + layout)
    with target.open("w", encoding="utf-8", newline="\n") as file:
        file.write(str(Header(hierarchy, header.frames, frame_time)))
        np.savetxt(file, values.reshape(header.frames, -1)[:, columns], fmt="%.6f")


def exported_offsets(header: Header) -> dict[str, list[float]]:
    """Each joint's offset by its name, in the order of the export."""
    joints = _EXPORTED_JOINT.findall(header.hierarchy)
    return {name: [float(word) for word in offset.split()] for name, offset in joints}


def _needed(before: list[str], available: list[str], moves: np.bool_, turns: np.bool_) -> list[str]:
    """A joint's former channels, with rotations in their new order and any it now lacks."""
    order = iter(available[3:])
    names = [name if name in POSITIONS else next(order) for name in before]
    missing = [name for name in POSITIONS if moves and name not in names]
    return missing + names + (list(order) if turns else [])


def _with_channels(hierarchy: str, layout: Sequence[list[str]]) -> str:
    joints = iter(layout)

    def line(match: re.Match[str]) -> str:
        names = next(joints)
        if names == match[2].lower().split():
            return match[0]
        return " ".join([f"{match[1]}CHANNELS {len(names)}", *map(str.capitalize, names)])

    return _CHANNELS.sub(line, hierarchy)


class _Malformed(Exception):
    """The message follows the file's name."""


def _read_header(file: TextIO) -> Header:
    lines = filter(str.strip, file)
    hierarchy = [next(lines, "")]
    if hierarchy[0].strip().upper() != "HIERARCHY":
        raise _Malformed("does not start with HIERARCHY, so it is not a BVH. Check its ending.")
    for line in lines:
        if line.strip().upper() == "MOTION":
            return Header("".join(hierarchy), *_read_timing(next(lines, "") + next(lines, "")))
        _check_channels(line.lower().split())
        hierarchy.append(line)
    raise _Malformed("is truncated: it has no MOTION section.")


def _check_channels(words: list[str]) -> None:
    if words[0] != "channels":
        return
    names = words[2:]
    if unknown := [name for name in names if name not in POSITIONS + ROTATIONS]:
        raise _Malformed(
            f"has a channel '{unknown[0]}'; Blender reads only positions and rotations."
        )
    turns = [name for name in names if name in ROTATIONS]
    if words[1:2] != [str(len(names))] or sorted(turns) not in ([], ROTATIONS):
        raise _Malformed(
            f"has the line '{' '.join(words)}'. The count must match the names, "
            "and Blender needs all three rotations or none."
        )


def _read_timing(text: str) -> tuple[int, float]:
    match = _TIMING.fullmatch(text.lstrip())
    if not match:
        raise _Malformed("lacks the 'Frames:' and 'Frame Time:' lines that must follow MOTION.")
    if not _is_number(match[2]) or not 1e-4 <= float(match[2]) <= 1.0:
        raise _Malformed(f"has a Frame Time of '{match[2]}'; it must be 0.0001 to 1 second.")
    if int(match[1]) == 0:
        raise _Malformed("has no frames.")
    return int(match[1]), float(match[2])


def _checked_rows(file: TextIO, header: Header) -> Iterator[str]:
    width = sum(map(len, header.channels))
    frame = 0
    for frame, line in enumerate(filter(str.strip, file), start=1):
        words = line.split()
        if frame > header.frames:
            raise _Malformed(f"has more frames than the {header.frames} its 'Frames:' line gives.")
        if len(words) != width:
            raise _Malformed(
                f"is truncated or damaged: frame {frame} has {len(words)} values, not {width}."
            )
        if not _PLAIN_NUMBERS.fullmatch(line) and (bad := [w for w in words if not _is_number(w)]):
            raise _Malformed(f"has '{bad[0]}' in place of a number on frame {frame}.")
        yield line
    if frame < header.frames:
        raise _Malformed(f"is truncated: it has {frame} of its {header.frames} frames.")


def _is_number(word: str) -> bool:
    try:
        return bool(np.isfinite(float(word)))
    except ValueError:
        return False
