"""The built zip, installed as Blender installs it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENABLE = """
import os, sys
import bpy

def numpy_modules():
    return [name for name in sys.modules if name.split(".")[0] == "numpy"]

def handlers():
    events = "frame_change_pre frame_change_post depsgraph_update_pre depsgraph_update_post"
    return [handler for event in events.split() for handler in getattr(bpy.app.handlers, event)]

# Blender may have loaded NumPy for itself. Any new import of it now fails.
sys.modules.update(dict.fromkeys([*numpy_modules(), "numpy"]))
before = handlers()
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
print("enabled:", "bl_ext.user_default.posewright" in bpy.context.preferences.addons)
print("settings:", hasattr(bpy.types.Object, "posewright"))
print("new handlers:", [handler for handler in handlers() if handler not in before], flush=True)
os._exit(0)
"""


def test_the_zip_enables_without_numpy_and_adds_no_playback_handler(tmp_path):
    build = [sys.executable, ROOT / "scripts" / "build", "--output-dir", tmp_path]
    archive = subprocess.check_output(build, text=True).strip()
    run = subprocess.run(
        [sys.executable, "-c", ENABLE, archive],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "enabled: True\nsettings: True\nnew handlers: []" in run.stdout, run.stdout + run.stderr
