import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

from tests.blender import rigs


@pytest.mark.slow
def test_the_demo_leaves_a_file_that_plays_what_it_reports(tmp_path):
    saved = tmp_path / "demo.blend"
    command = [sys.executable, "-m", "demo", "-o", saved]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "2 of 2 goals met" in printed

    bpy.ops.wm.open_mainfile(filepath=str(saved))
    objects = bpy.data.objects
    for frame in (1, 30, 77):
        bpy.context.scene.frame_set(frame)
        firefly = rigs.world(objects["Firefly"])[:3, 3]
        assert rigs.tail(objects["Reach"], "hand.L") == pytest.approx(firefly, abs=2e-4)
    before, after = (
        np.ptp(rigs.play(objects[name], range(30, 37), ["toe.L"])[:, 0, 1, 3])
        for name in ("Before", "After")
    )
    assert after < before / 10
