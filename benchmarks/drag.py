"""One step of a drag: from the pointer's offset to the pose written to the rig."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from .harness import Row

_BONES = 65
_STEPS = 400
_FRAME = 1 / 60
_HEIGHT = 1.6


def rows(rng: np.random.Generator) -> Iterator[Row]:
    pins = ["foot.L", "foot.R", "hand.R", "head"]
    yield _row("Drag a hand", "hand.L", pins, (-0.2, -0.15, 0.0), 0.15)
    pins = ["foot.L", "foot.R", "hand.L", "hand.R"]
    yield _row("Drag the hips", "hips", pins, (0.0, 0.0, -0.05), 0.05)
    pins = ["foot.L", "foot.R", "hand.R", "head"]
    yield _row("Drag a hand out of reach", "hand.L", pins, (0.5, -0.3, 0.0), 0.2)


def _row(work: str, bone: str, pins: list[str], centre: tuple[float, ...], radius: float) -> Row:
    """Pull the bone out to a loop about `centre`, and round it."""
    import bpy

    from posewright import api

    rig = _crouching_character()
    api.pin_bones(rig, pins)
    pinned = np.array([api.handle_position(rig, name) for name in pins])
    angles = np.linspace(0.0, 4 * np.pi, _STEPS)[:, None]
    loop = centre + radius * np.sin(angles * (1, 2, 1) + (0, 0, np.pi / 2)) * (1, 0.5, 1)
    drag = api.Drag(rig, bone)
    seconds, slip = [], 0.0
    for offset in loop * np.minimum(np.arange(1, _STEPS + 1) / 40, 1.0)[:, None]:
        start = time.process_time()
        drag.move(offset)
        bpy.context.view_layer.update()
        seconds.append(time.process_time() - start)
        now = np.array([api.handle_position(rig, name) for name in pins])
        slip = max(slip, float(np.linalg.norm(now - pinned, axis=1).max()) / _HEIGHT)
    median, slow = np.percentile(seconds, [50, 95])
    return Row(
        f"{work}: one step, {_BONES} bones, 4 pins, limits on (median)",
        median,
        "a 60 Hz frame",
        _FRAME,
        target=4,
        note=f"95th percentile {slow * 1e3:.1f} ms; pins within {slip:.0e} of the height",
        correct=slip < 1e-4,
    )


def _crouching_character() -> Any:
    """The demo character with fingers added, limits on, and its knees and elbows bent."""
    import bpy

    from demo.character import build_character
    from posewright import api

    bpy.ops.wm.read_homefile(use_empty=True)
    rig = build_character(skin=False)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for number in range(_BONES - len(bones)):
        parent = bones[f"hand.{'LR'[number % 2]}" if number < 10 else f"finger{number - 10}"]
        finger = bones.new(f"finger{number}")
        finger.parent, finger.head = parent, parent.tail
        finger.tail = parent.tail + parent.vector.normalized() * 0.02
    bpy.ops.object.mode_set(mode="POSE")
    api.auto_limits(rig)
    api.pin_bones(rig, "foot.*")
    api.drag_bone(rig, "hips", (0, 0, -0.1))
    for hand, inward in (("hand.L", -0.1), ("hand.R", 0.1)):
        api.drag_bone(rig, hand, (inward, -0.12, -0.12), chain=2)
    return rig
