"""Run scenarios in a real Blender window that has the built extension installed.

A scenario is a generator function `test_*(ui)`, where `ui` is a `tests.gui.window.Window`.
Run a file of them, or take a picture of one panel, from the root of the repository:

    python -m tests.gui.launch tests/gui/scenarios/drag.py [test_name ...]
    python -m tests.gui.launch --panel "Pin and Drag" --setup "CODE" -o panel.png
"""

import argparse
import ast
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
TIMEOUT = 600
MARK = "@scenario "
"""Starts the line of output that Blender prints before each scenario."""

PICTURE = """\
import bpy
from posewright import api

def test_picture(ui):
{setup}
    yield from ui.open_panel({panel!r}, subpanels=True)
    yield from ui.screenshot({output!r}, "sidebar")
"""


def find_blender():
    return shutil.which(os.environ.get("BLENDER", "blender"))


def build_zip(folder):
    command = [sys.executable, ROOT / "scripts" / "build", "--output-dir", folder]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return built.stdout.strip()


def scenario_names(script):
    """Read from the source, because a scenario file imports only inside Blender."""
    functions = [n for n in ast.parse(script.read_text()).body if isinstance(n, ast.FunctionDef)]
    return [function.name for function in functions if function.name.startswith("test_")]


def run(package, script, names):
    """Launch Blender once. Returns, for each scenario, whether it passed and what it printed."""
    with tempfile.TemporaryDirectory(prefix="posewright-window-") as folder:
        finished = Path(folder, "finished")
        finished.touch()
        plan = {"zip": package, "script": script.resolve(), "names": names, "finished": finished}
        output = _launch(json.dumps(plan, default=str), folder)
        reached_end = finished.read_text().split()
    startup, *sections = output.split(MARK)
    printed = {name: text for name, _, text in (part.partition("\n") for part in sections)}
    results = {}
    for name in names:
        text = printed.get(name, f"Never started. Blender's last words:\n{output[-2000:]}")
        if "Traceback" in startup:
            text = startup + text
        results[name] = (name in reached_end and "Traceback" not in text, text)
    return results


def _launch(plan, user_folder):
    command = [find_blender(), "--factory-startup", "--enable-event-simulate", "-noaudio"]
    command += ["--window-geometry", "0", "0", "1600", "1000"]
    command += ["--python", ROOT / "tests" / "gui" / "driver.py", "--", plan]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=os.environ | {"BLENDER_USER_RESOURCES": user_folder},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            return process.communicate(timeout=TIMEOUT)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            return f"{process.communicate()[0]}\nStopped after {TIMEOUT} s."
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("script", nargs="?", type=Path, help="a file of scenarios")
    what.add_argument("--panel", help="the label of a panel to take a picture of")
    parser.add_argument("names", nargs="*", help="the scenarios to run (default: all)")
    parser.add_argument("--setup", default="", help="Python that builds the scene for the picture")
    parser.add_argument("-o", "--output", default="panel.png", help="where the picture goes")
    args = parser.parse_args()
    if not find_blender():
        parser.error("set BLENDER to a Blender executable, or put `blender` on PATH")
    # Unwind on termination too, so that Blender is not left running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as folder:
        script = args.script or Path(folder, "picture.py")
        if args.panel:
            setup = textwrap.indent(args.setup, "    ")
            script.write_text(PICTURE.format(setup=setup, panel=args.panel, output=args.output))
        results = run(build_zip(folder), script, args.names or scenario_names(script))
    for name, (passed, text) in results.items():
        print(f"{'passed' if passed else 'FAILED'} {name}\n{text}".rstrip())
    return 0 if all(passed for passed, _ in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
