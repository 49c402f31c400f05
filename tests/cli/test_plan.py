"""Arguments, and which input goes to which output. None of this needs Blender."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from posewright.cli import main
from posewright.cli.arguments import parse
from posewright.cli.commands import commands
from posewright.cli.plan import plan
from posewright.errors import PosewrightError


@pytest.fixture(autouse=True)
def files(in_a_folder_of_its_own):
    for name in "a/x.bvh a/x.fbx a/deep/y.GLB a/._x.bvh a/notes.txt b/x.bvh b/z[1].bvh".split():  # noqa: SIM905
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def routes(line):
    planned = plan(parse(["repair", *line.split()]))
    return {route.input.as_posix(): route.output.as_posix() for route in planned}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a/x.bvh -o y.fbx", {"a/x.bvh": "y.fbx"}),
        ("a/x.bvh -o b/z/", {"a/x.bvh": "b/z/x.bvh"}),
        ("a/x.bvh -o new", {"a/x.bvh": "new/x.bvh"}),
        ("b/z[1].bvh -o y.fbx", {"b/z[1].bvh": "y.fbx"}),
        ("a/x.bvh --in-place", {"a/x.bvh": "a/x.bvh"}),
        ("a/**/*.GLB -o o", {"a/deep/y.GLB": "o/deep/y.GLB"}),
        ("a/x.fbx b/x.bvh -o o", {"a/x.fbx": "o/x.fbx", "b/x.bvh": "o/x.bvh"}),
        ("a/x.bvh b/x.bvh -o o", {"a/x.bvh": "o/a/x.bvh", "b/x.bvh": "o/b/x.bvh"}),
        ("a/x.bvh b/../a/x.bvh -o o", {"a/x.bvh": "o/x.bvh"}),
        ("a -o o", {"a/deep/y.GLB": "o/deep/y.GLB", "a/x.bvh": "o/x.bvh", "a/x.fbx": "o/x.fbx"}),
        ("a -o a/deep", {"a/x.bvh": "a/deep/x.bvh", "a/x.fbx": "a/deep/x.fbx"}),
        (
            "a -o o --format glb",
            {"a/deep/y.GLB": "o/deep/y.glb", "a/x.bvh": "o/x.bvh.glb", "a/x.fbx": "o/x.fbx.glb"},
        ),
    ],
)
def test_each_input_gets_an_output_of_its_own(line, expected):
    assert routes(line) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a/x.bvh -o b/../a/x.bvh", "is an input"),
        ("a -o a", "is an input"),
        ("a/x.bvh -o y.bvh --json a/x.bvh", "is an input"),
        ("a/x.bvh -o y.bvh --json r --html r", "Two outputs"),
        ("a -o o --json b", "is a folder"),
        ("a -o o --html o", "is a folder"),
        ("a -o y.bvh", "must be a folder"),
        ("a/x.bvh -o y.obj", "no ending that Posewright knows"),
        ("a/x.bvh --in-place --format glb", "only when OUT is a folder"),
        ("a/*.blend -o o", "matches no"),
    ],
)
def test_a_plan_that_would_lose_work_is_refused(line, message):
    with pytest.raises(PosewrightError, match=message):
        routes(line)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_under_another_name_is_not_overwritten(link):
    link(Path("link.bvh"), "a/x.bvh")
    with pytest.raises(PosewrightError, match="is an input"):
        routes("a/x.bvh -o link.bvh")


@pytest.mark.parametrize("name", commands())
def test_the_help_has_an_example_that_parses(name, capsys):
    example = commands()[name].example
    assert main([name, "--help"]) == 0
    assert example in capsys.readouterr().out
    assert parse(shlex.split(example)[1:]).command == name


def test_frames_may_be_negative():
    assert parse(["check", "a", "--frames", "-10--2"]).options["frames"] == (-10, -2)


@pytest.mark.parametrize("words", ["--frames 9-1", "--frames 5", "--jobs 0", "--timeout nan"])
def test_a_bad_number_is_named(words, capsys):
    assert main(["check", "a", *words.split()]) == 2
    assert f"'{words.split()[1]}' is not" in capsys.readouterr().err


@pytest.mark.parametrize("cache", ["", "a/notes.txt"])
def test_resume_says_when_it_has_nowhere_for_receipts(cache, monkeypatch, capsys):
    def homeless():
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.setenv("XDG_CACHE_HOME", cache)
    monkeypatch.setattr(Path, "home", homeless)
    assert main(["check", "a/x.bvh", "--resume"]) == 2
    assert "Set XDG_CACHE_HOME" in capsys.readouterr().err


def test_without_blender_it_says_how_to_get_it():
    script = "import sys; sys.modules['bpy'] = None; import posewright.__main__"
    run = subprocess.run([sys.executable, "-c", script, "check", "a"], capture_output=True)
    assert run.returncode == 2
    assert b"[blender]" in run.stderr
