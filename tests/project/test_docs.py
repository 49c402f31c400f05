"""The README and the manual: their Python runs as written, and their links lead somewhere."""

import re
import textwrap
from pathlib import Path

import bpy
import pytest

from demo.character import walking_character
from posewright import api

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTHON_BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)")


def each_page_with(pattern):
    pages = [page for page in PAGES if pattern.search(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", pages, ids=[page.stem for page in pages])


@pytest.fixture
def readers_scene(tmp_path, monkeypatch):
    """What the examples assume: an active, animated rig, `walk.blend` and `clips/walk.bvh`."""
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    walking_character(49)
    Path("clips").mkdir()
    api.save_file(tmp_path / "clips" / "walk.bvh")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"), copy=True)


@pytest.mark.slow
@each_page_with(PYTHON_BLOCK)
def test_the_python_runs(page, readers_scene):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_above + textwrap.dedent(block[1]), page, "exec"), namespace)


@each_page_with(LOCAL_LINK)
def test_links_and_pictures_exist(page):
    targets = LOCAL_LINK.findall(page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
