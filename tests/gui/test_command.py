"""`blender -c posewright`, with the built extension installed in a real Blender."""

import json
import os
import subprocess

import pytest

from tests import clips
from tests.gui import launch


def test_blender_runs_the_command(tmp_path):
    if not launch.find_blender():
        pytest.skip("no Blender executable: set BLENDER, or put `blender` on PATH")
    user = {"BLENDER_USER_RESOURCES": str(tmp_path)}

    def blender(*words):
        command = [launch.find_blender(), "-c", *words]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | user, capture_output=True, timeout=300
        )

    package = launch.build_zip(tmp_path)
    assert blender("extension", "install-file", "-r", "user_default", "-e", package).returncode == 0
    clips.write_bvh(tmp_path / "in" / "walk.bvh")
    (tmp_path / "in" / "broken.fbx").write_text("broken")

    run = blender("posewright", "convert", "in", "--to", "XYZ", "-o", "out", "--json", "run.json")
    assert run.returncode == 2, run.stdout + run.stderr
    files = json.loads((tmp_path / "run.json").read_text())["files"]
    assert [entry["status"] for entry in files] == ["error", "ok"], files
    assert (tmp_path / "out" / "walk.bvh").read_text("utf-8").count("Xrotation Yrotation Z") == 4
