"""The package, installed away from the checkout. pip fetches the build tools from its index."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import bpy
import pytest

from tests.blender import rigs

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd, status=0):
    done = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def source(tmp_path):
    """A copy, as a build leaves files behind and the checkout may not be a repository."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "addon", copy / "addon", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def as_wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=source)
    return next(source.glob("*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    author = ("-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=0")
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Add the package"]):
        run("git", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_it_installs_and_runs_the_job(package, source, tmp_path):
    home = tmp_path / "environment"
    venv.create(home)
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    pip = (sys.executable, "-m", "pip", "--python", home)
    run(*pip, "install", "--no-deps", package(source), cwd=tmp_path)
    shipped = {path.relative_to(source / "addon") for path in (source / "addon").rglob("*.*")}
    assert [
        path for path in shipped if not Path(paths["purelib"], "posewright", path).exists()
    ] == []
    shutil.rmtree(source / "addon")

    bpy.ops.wm.read_homefile(use_empty=True)
    rigs.leg()
    rigs.empty((0, 0.1, 0.3))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "leg.blend"))
    job = (Path(paths["scripts"], "posewright"), "ik", "leg.blend", "--goal", "shin=Target")
    job += ("--frames", "1-3", "-o", "baked.blend")
    assert "[blender]" in run(*job, cwd=tmp_path, status=2)

    # Lend it this environment's bpy and NumPy. The .pth files in there are not read.
    Path(paths["purelib"], "lent.pth").write_text(sysconfig.get_path("purelib"))
    run(*job, cwd=tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert rigs.tail(bpy.data.objects["Rig"], "shin") == pytest.approx((0, 0.1, 0.3), abs=2e-4)
