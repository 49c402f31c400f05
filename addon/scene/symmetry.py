"""Which bones are each other's left and right, and the mirror between them."""

import re
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Ints

# Blender's own rule looks only at the ends of a name, and imported rigs put the side anywhere.
_SIDE = re.compile(
    "[Ll]eft|LEFT|[Rr]ight|RIGHT"
    "|(?<![A-Za-z])[LRlr](?![a-z])(?![A-Z]{2})"  # hand.L, l_hand, LHipJoint
    "|(?<=[a-z])[LR](?![A-Za-z])"  # handL
)
_PAIRS = {"Left": "Right", "left": "right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_OPPOSITE = _PAIRS | {right: left for left, right in _PAIRS.items()}
_SERIAL_NUMBER = re.compile(r"_\d+$")


def counterparts(names: Sequence[str]) -> Ints:
    """For each bone the index of its twin on the other side, or its own if it has none."""
    rows = {name: row for row, name in enumerate(names)}
    # Some exporters number all the bones through, so twins end differently. Case slips too.
    stems: dict[str, list[int]] = {}
    for name, row in rows.items():
        stems.setdefault(_stem(name), []).append(row)

    def twin(name: str) -> int:
        flipped = _SIDE.sub(lambda side: _OPPOSITE[side[0]], name)
        run_in = _OPPOSITE.get(name[:1], name[:1]) + name[1:]  # lfoot
        alike = stems.get(_stem(flipped), [])
        for candidate in (flipped, run_in):
            if candidate != name and candidate in rows:
                return rows[candidate]
        return alike[0] if len(alike) == 1 else rows[name]

    return np.array([twin(name) for name in names], dtype=np.intp)


def _stem(name: str) -> str:
    return _SERIAL_NUMBER.sub("", name).casefold()


def is_left(name: str) -> bool:
    """Whether a bone that has a twin is the left one."""
    sides = _SIDE.findall(name) or [name[0]]
    return max(reversed(sides), key=len)[0] in "Ll"


def reflection(heads: Floats, twins: Ints) -> Floats:
    """The 3x3 mirror along the armature's axis on which twins lie furthest apart."""
    sideways = np.eye(3)[np.abs(heads - heads[twins]).sum(axis=0).argmax()]
    return np.eye(3) - 2.0 * np.outer(sideways, sideways)
