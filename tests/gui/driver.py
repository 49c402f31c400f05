"""Runs inside Blender: installs the extension, then steps each scenario between redraws."""

import importlib
import importlib.util
import json
import os
import runpy
import sys
import traceback
from pathlib import Path

import bpy

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.gui import sidebar  # noqa: E402
from tests.gui.launch import MARK  # noqa: E402
from tests.gui.window import EXTENSION, Window  # noqa: E402


class InstalledAlias:
    """Makes `import posewright...` in a scenario give the modules of the installed extension."""

    def find_spec(self, name, path=None, target=None):
        ours = name.partition(".")[0] == "posewright"
        return importlib.util.spec_from_loader(name, self) if ours else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__
        sys.modules[name] = importlib.import_module(EXTENSION + name.removeprefix("posewright"))


def prepare(package):
    preferences = bpy.context.preferences
    preferences.view.show_splash = False
    preferences.view.show_tooltips = False
    preferences.view.smooth_view = 0
    preferences.system.use_region_overlap = False  # Overlapping regions slide in, by the clock.
    preferences.system.viewport_aa = "OFF"
    bpy.ops.extensions.package_install_files(
        filepath=package, repo="user_default", enable_on_install=True
    )
    assert EXTENSION in preferences.addons, "the extension could not be enabled"
    sys.meta_path.insert(0, InstalledAlias())
    sidebar.register()


def play(scenario):
    """Step a scenario with the 3D viewport as its context.

    It may yield a function, which runs outside that context, as loading a file must.
    """
    ui = Window()

    def steps():
        yield from ui.reset()
        yield from scenario(ui)
        yield from ui.redraw()

    running = steps()
    while True:
        with bpy.context.temp_override(window=ui.window, area=ui.area, region=ui.region):
            request = next(running, StopIteration)
        if request is StopIteration:
            return
        if request is not None:
            request()
        yield


def play_all(plan):
    prepare(plan["zip"])
    yield
    scenarios = runpy.run_path(plan["script"])
    for name in plan["names"]:
        print(MARK + name)
        try:
            yield from play(scenarios[name])
        except Exception:
            traceback.print_exc()
        else:
            with Path(plan["finished"]).open("a") as finished:
                print(name, file=finished)


def main():
    sys.stdout.reconfigure(line_buffering=True)
    session = play_all(json.loads(sys.argv[-1]))

    def tick():
        # Blender runs a due timer once in each round of handling events and drawing.
        try:
            next(session)
        except StopIteration:
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        return 0.0

    bpy.app.timers.register(tick, persistent=True)


main()
