import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_arm_reaches_its_cup_with_its_elbow_down():
    example = runpy.run_path(str(EXAMPLES / "arm.py"))
    assert example["bones"].tails[2] == pytest.approx(example["cup"], abs=1e-4)
    assert example["bones"].heads[1, 2] < -0.1
    assert example["clip"].solved.all()


def test_the_custom_goal_holds_the_hands_apart():
    example = runpy.run_path(str(EXAMPLES / "custom_goal.py"))
    assert example["left"] == pytest.approx((0.1, 0.4, 0.2), abs=1e-4)
    assert np.linalg.norm(example["left"] - example["right"]) == pytest.approx(0.25, abs=1e-4)


@pytest.mark.slow
def test_the_convergence_plot_is_drawn(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("sys.argv", ["convergence.py", str(tmp_path / "plot.png")])
    example = runpy.run_path(str(EXAMPLES / "convergence.py"))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert [len(plot.lines) for plot in example["plots"]] == [5, 5, 5]
