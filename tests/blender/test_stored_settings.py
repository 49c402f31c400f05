"""Files saved by every released format version open whole."""

import json
from pathlib import Path

import bpy
import pytest

from posewright import api
from posewright.scene import settings
from tests.fixtures.stored import stored_values

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSIONS = range(1, settings.FORMAT_VERSION + 1)


def open_fixture(version):
    api.open_file(FIXTURES / f"settings-{version}.blend")
    return bpy.data.objects["Pip"]


@pytest.mark.parametrize("version", VERSIONS)
def test_every_setting_keeps_its_value(version):
    open_fixture(version)
    saved, found = json.loads((FIXTURES / f"settings-{version}.json").read_text()), stored_values()
    assert len(saved) > 100
    assert {path: found.get(path) for path in saved} == saved


@pytest.mark.parametrize("version", VERSIONS)
def test_the_settings_still_drive_the_jobs(version):
    rig = open_fixture(version)
    assert "spine" in api.clear_inbetweens(rig).added
    assert api.blend_poses(rig, {"Passing": 1.0}).bones == ["thigh.L", "thigh.R"]
    report = api.bake_ik(rig, frames=(1, 3))
    targets = {goal.bone: goal.target for goal in report.goals}
    assert targets == {
        "hand.L": "Cup",
        "head": "hand.R",
        "tail.2": "tail.2 Target",
        "forearm.R": "Rail",
    }
    assert report.muted == ["forearm.R"]


def test_settings_from_a_newer_format_are_refused():
    rig = open_fixture(1)
    rig.posewright.format_version = settings.FORMAT_VERSION + 1
    with pytest.raises(api.PosewrightError, match=r"'Pip'.*newer Posewright"):
        api.solve_pose(rig)
