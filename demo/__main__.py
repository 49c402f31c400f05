"""Run the main jobs on the demo character, say what they achieved, and save the scene."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from posewright import api

from .character import build_character, walking_character

FRAMES = 97


def reach() -> bool:
    """A hand follows a circling firefly, while the other holds on to a post."""
    rig = build_character("Reach")
    rig.location.x = -1.5
    show("Limits from the rest pose", api.auto_limits(rig).summary())
    turn = np.linspace(0, 4 * np.pi, FRAMES)
    flight = np.column_stack(
        [-1.22 + 0.16 * np.cos(turn), -0.36 + 0.04 * np.sin(2 * turn), 1.15 + 0.2 * np.sin(turn)]
    )
    api.add_goal(rig, "hand.L", add_target("Firefly", flight))
    api.add_goal(rig, "hand.R", add_target("Post", np.array([(-1.85, -0.2, 0.78)])))
    report = api.bake_ik(rig)
    show("IK: one hand follows a firefly and the other holds still", report)
    return report.met


def mend_walk() -> bool:
    """Two characters walk side by side: one as it came, and one mended."""
    walking_character(FRAMES, name="Before")
    rig = walking_character(FRAMES, name="After")
    rig.location.x = 1.2
    show("Gimbal check", api.scan_rotations(rig).summary())
    show("Safer rotation modes", api.convert_rotations(rig, "best"))
    show("Squad between the sparse keys", api.interpolate_rotations(rig, "squad").summary())
    show("Foot lock", api.lock_feet(rig))
    scan = api.scan_rotations(rig)
    show("Gimbal check again", scan)
    return not scan.findings


def add_target(name: str, path: np.ndarray) -> bpy.types.Object:
    target: Any = bpy.data.objects.new(name, None)
    target.empty_display_type, target.empty_display_size = "SPHERE", 0.04
    bpy.data.scenes[0].collection.objects.link(target)
    for frame, place in enumerate(path, start=1):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    return target


def show(title: str, report: object) -> None:
    print(f"{title}\n  {report}\n", flush=True)


def frame_the_stage() -> None:
    """Open the file on the characters, with their bones out of the way."""
    for obj in bpy.data.objects:
        obj.show_in_front = False
    screens: Any = bpy.data.screens
    for space in (space for screen in screens for area in screen.areas for space in area.spaces):
        if space.type == "VIEW_3D":
            space.region_3d.view_location = (0, -1.2, 0.8)
            space.region_3d.view_rotation = (0.73, 0.62, 0.19, 0.22)
            space.region_3d.view_distance = 7.5


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    default = Path(__file__).parents[1] / "dist" / "demo.blend"
    parser.add_argument(
        "-o", "--output", type=Path, default=default, help="default: dist/demo.blend"
    )
    output = parser.parse_args().output.resolve()
    bpy.ops.wm.read_homefile(use_empty=True)
    succeeded = [reach(), mend_walk()]
    frame_the_stage()
    output.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(output))
    print(f"Open {output} in Blender {bpy.app.version_string} and press Space.")
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # The bpy module of Blender 4 crashes on a normal exit.
