"""Every `test_*` generator in `scenarios/`, played in a real window: one launch for each file."""

import functools
from pathlib import Path

import pytest

from tests.gui import launch

SCENARIOS = [
    pytest.param(script, name, id=f"{script.stem}-{name.removeprefix('test_')}")
    for script in sorted(Path(__file__).with_name("scenarios").glob("*.py"))
    for name in launch.scenario_names(script)
]


@pytest.fixture(scope="session")
def play(request, tmp_path_factory):
    if not launch.find_blender():
        pytest.skip("no Blender executable: set BLENDER, or put `blender` on PATH")
    package = launch.build_zip(tmp_path_factory.mktemp("dist"))
    chosen = [item.callspec.params for item in request.session.items if "play" in item.fixturenames]

    @functools.cache
    def results(script):
        return launch.run(package, script, [c["name"] for c in chosen if c["script"] == script])

    return results


@pytest.mark.parametrize(("script", "name"), SCENARIOS)
def test_in_a_window(play, script, name):
    passed, output = play(script)[name]
    if not passed:
        pytest.fail(output, pytrace=False)
