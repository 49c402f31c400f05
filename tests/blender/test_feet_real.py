import pytest

from benchmarks.feet import CLIPS, judge
from posewright import api


@pytest.mark.parametrize("travel", [1.0, 1.1, 0.9])
@pytest.mark.parametrize("name", CLIPS)
def test_real_clips_stop_sliding_and_sinking_without_knee_pops(data, name, travel):
    verdict = judge(name, travel)
    assert verdict.slide_after <= verdict.slide_before * (1 if travel == 1 else 0.1)
    assert verdict.depth_after <= 0.001
    assert max(verdict.knee_turn, verdict.knee_move) <= 1.2


def test_the_fox_has_four_feet_and_walks_in_place(data):
    rig = api.open_file(data / "khronos_fox.glb").rig
    reports = [api.lock_feet(rig) for _ in api.each_clip(rig)]
    assert [len(report.feet) for report in reports] == [4, 4, 4]
    assert sum(report.in_place for report in reports) == 2


def test_a_linked_ik_rig_is_improved(data):
    report = api.lock_feet(api.open_file(data / "human_backflip_linked.blend").rig)
    assert report.slide_after < report.slide_before / 10
    assert all(foot.depth_after < foot.depth_before / 10 for foot in report.feet)
