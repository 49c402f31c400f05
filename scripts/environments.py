"""The virtual environments that the scripts keep under .venvs/.

This module runs before anything is installed, on whichever Python 3 the machine has.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEM_LIBRARIES = (ROOT / "scripts" / "system-libraries.txt").read_text().split()


@dataclass(frozen=True)
class Environment:
    name: str
    python_version: str
    installs: tuple[str, ...]
    """The arguments of each `pip install`, run in the checkout."""

    def prepare(self) -> Path:
        """Make the environment unless it is up to date, and return its Python."""
        folder = ROOT / ".venvs" / self.name
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        stamp = folder / "installed"
        recipe = f"{ROOT}{self}{(ROOT / 'pyproject.toml').read_text()}"
        digest = hashlib.sha256(recipe.encode()).hexdigest()
        if python.exists() and stamp.exists() and stamp.read_text() == digest:
            return python
        if not python.exists():
            self._create(folder)
        for arguments in self.installs:
            print(f"Setting up .venvs/{self.name}: pip install {arguments}", file=sys.stderr)
            pip = [str(python), "-m", "pip", "install", "--quiet", *arguments.split()]
            if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
                sys.exit(f"pip could not fill .venvs/{self.name}. Its message is above.")
        stamp.write_text(digest)
        return python

    def _create(self, folder: Path) -> None:
        version = self.python_version
        base = find_python(version)
        if base is None:
            sys.exit(f"{self.name} needs Python {version}.\n{_how_to_get_python(version)}")
        if subprocess.call([base, "-m", "venv", "--clear", str(folder)], stdout=sys.stderr):
            shutil.rmtree(folder, ignore_errors=True)
            sys.exit(
                f"Python {version} cannot make a virtual environment. On Debian or Ubuntu:\n"
                f"  sudo apt-get install python{version}-venv"
            )


BLENDERS = {
    "5.2": Environment("blender-5.2", "3.13", ("-e .[blender,test]",)),
    "4.5": Environment("blender-4.5", "3.11", ("-e .[blender,test]",)),
    "4.2": Environment("blender-4.2", "3.11", ("-e .[test] bpy==4.2.* numpy==1.24.*",)),
}
NO_BLENDER = Environment("core", "3.13", ("-e .[test,lint]",))
PEERS = Environment(
    "peers",
    "3.12",
    (
        "roboticstoolbox-python==1.5.0 mink==1.3.0 daqp quantecon numpy-quaternion",
        "--no-deps pymomentum-core==0.1.114.post0",  # Its dependencies would bring PyTorch.
    ),
)


def blender_python(version: str | None = None) -> Path:
    """A Python whose `bpy` loads: that Blender version, or the newest that this machine can run."""
    environment = BLENDERS[version] if version else _newest_blender()
    python = environment.prepare()
    trial = subprocess.run(
        [str(python), "-c", "import bpy, os; os._exit(0)"], capture_output=True, text=True
    )
    if "cannot open shared object file" in trial.stderr:
        sys.exit(
            f"Blender needs system libraries that are missing: {trial.stderr.splitlines()[-1]}\n"
            f"On Debian or Ubuntu:\n  sudo apt-get install {' '.join(SYSTEM_LIBRARIES)}"
        )
    if trial.returncode:
        sys.exit(f"Blender does not load in .venvs/{environment.name}:\n{trial.stderr}")
    return python


def find_python(version: str) -> str | None:
    """An interpreter of that version. Each is tried, as a pyenv shim may refuse to run."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [
        [sys.executable],
        [f"python{version}"],
        ["py", f"-{version}"],
        *([str(path)] for path in sorted(pyenv.glob(f"versions/{version}.*/bin/python"))),
    ]
    question = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
    for command in candidates:
        if shutil.which(command[0]):
            answer = subprocess.run([*command, "-c", question], capture_output=True, text=True)
            found, _, executable = answer.stdout.strip().partition(" ")
            if found == version:
                return executable
    return None


def _newest_blender() -> Environment:
    for environment in BLENDERS.values():
        if find_python(environment.python_version):
            return environment
    sys.exit(f"Blender's Python module needs Python 3.13 or 3.11.\n{_how_to_get_python('3.13')}")


def _how_to_get_python(version: str) -> str:
    return (
        "Install it in one of these ways, then run this again:\n"
        f"  sudo apt-get install python{version} python{version}-venv\n"
        f"  brew install python@{version}\n"
        f"  pyenv install {version}\n"
        "  the installer at https://www.python.org/downloads/"
    )
