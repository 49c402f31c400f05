import bpy
import pytest

import posewright


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture
def addon():
    """The operators and panels, registered as when the extension is enabled."""
    posewright.register()
    yield
    posewright.unregister()
