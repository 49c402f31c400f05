import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("POSEWRIGHT_DATA", Path(__file__).parents[2] / "shared" / "data"))
EXIT_STATUS = pytest.StashKey[int]()


@pytest.fixture(scope="session")
def data():
    """The folder of real rigs and clips."""
    if not DATA.is_dir():
        pytest.skip("the real rigs and clips are absent; set POSEWRIGHT_DATA to their folder")
    return DATA


def pytest_itemcollected(item):
    if "data" in item.fixturenames:
        item.add_marker("data")


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[EXIT_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # The bpy module of Blender 4 crashes or hangs on a normal exit.
    if "bpy" in sys.modules and EXIT_STATUS in config.stash:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash[EXIT_STATUS])
