"""What the scripts say on a machine that lacks something."""

import sys
from pathlib import Path

import pytest

from scripts import environments

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses shell scripts")


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    monkeypatch.setattr(sys, "executable", str(program(tmp_path / "old", "echo 3.9 $0")))
    return tmp_path


def test_a_pyenv_python_is_found_behind_a_shim_that_refuses(bare_machine):
    program(bare_machine / "bin/python3.13", "echo 'command not found' >&2; exit 127")
    real = program(bare_machine / "pyenv/versions/3.13.0/bin/python", "echo 3.13 $0")
    assert Path(environments.find_python("3.13")) == real


def test_without_a_suitable_python_it_says_what_to_install(bare_machine):
    with pytest.raises(
        SystemExit, match=r"(?s)3\.13 or 3\.11.*install python3\.13 python3\.13-venv"
    ):
        environments.blender_python()


def test_without_blenders_libraries_it_names_their_packages(tmp_path, monkeypatch):
    error = "ImportError: libXi.so.6: cannot open shared object file: No such file or directory"
    python = program(tmp_path / "python", f"echo '{error}' >&2; exit 1")
    monkeypatch.setattr(environments.Environment, "prepare", lambda self: python)
    with pytest.raises(SystemExit, match=r"(?s)libXi\.so\.6.*apt-get install .*libxi6"):
        environments.blender_python("5.2")
