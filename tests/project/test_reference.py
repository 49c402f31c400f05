import inspect
from pathlib import Path

from posewright import api

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_reference_lists_every_function():
    functions = [n for n, f in vars(api).items() if callable(f) and not inspect.isclass(f)]
    assert len(functions) > 30
    assert [name for name in functions if f"`{name}`" not in PAGE] == []
