"""The rules that keep one tree working as an extension, as a package and without Blender."""

import ast
import importlib.util
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "core": {"core", "numpy"},
    "scene": {"scene", "core", "errors", "numpy", "blender"},
    "api": {"api", "scene", "core", "errors", "numpy", "blender"},
    "ui": {"ui", "api", "scene", "core", "errors", "numpy", "blender"},
    "cli": {"cli", "api", "scene", "core", "errors", "numpy", "blender", "distributed"},
}
BLENDER_MODULES = {
    *("addon_utils", "bl_ui", "blf", "bmesh", "bpy", "bpy_extras"),
    *("gpu", "gpu_extras", "idprop", "io_scene_fbx", "mathutils", "rna_keymap_ui"),
}


def imports(source, package):
    """The layer or the outside library that each import reaches, but for the standard library."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".split(".")[1] for alias in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
            for library in {name.split(".")[0] for name in names} - sys.stdlib_module_names:
                yield "blender" if library in BLENDER_MODULES else library


def imports_of(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    return set(imports(path.read_text(encoding="utf-8"), package))


def test_imports_are_found_wherever_they_stand():
    source = "import os, scipy.linalg\nfrom . import a\ndef f():\n from ... import ui\n import bpy"
    assert set(imports(source, "addon.core.ik")) == {"scipy", "core", "ui", "blender"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    modules = list((ROOT / "addon" / layer).rglob("*.py"))
    strays = {path: imports_of(path) - MAY_IMPORT[layer] for path in modules}
    assert modules
    assert {path: found for path, found in strays.items() if found} == {}


def test_the_package_never_imports_itself_by_name():
    """Blender installs it under another name."""
    modules = (ROOT / "addon").rglob("*.py")
    assert [path for path in modules if imports_of(path) & {"posewright", "addon"}] == []


def test_the_extension_and_the_package_have_one_version_and_licence():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])
    assert manifest["license"] == [f"SPDX:{project['license']}"]
