"""The demo character has the faults that it promises, and no others."""

import bpy
import numpy as np
import pytest

from demo.character import walking_character
from demo.walk import CYCLE, STRIDE


def ball_of_left_foot(rig, frame):
    bpy.context.scene.frame_set(frame)
    return np.array(rig.pose.bones["toe.L"].head)


@pytest.mark.parametrize("slide", [1.0, 1.12])
def test_a_planted_foot_slides_by_the_chosen_share_of_the_travel(slide):
    rig = walking_character(25, slide=slide, skin=False)
    drift = ball_of_left_foot(rig, 14) - ball_of_left_foot(rig, 5)
    assert drift == pytest.approx([0, (1 - slide) * STRIDE * 9 / CYCLE, 0], abs=1e-5)


def test_the_upper_arm_nears_gimbal_lock():
    rig = walking_character(25, skin=False)
    bpy.context.scene.frame_set(7)
    arm = rig.pose.bones["upper_arm.L"]
    assert arm.rotation_mode == "YXZ"
    assert 80 < abs(np.degrees(arm.rotation_euler.x)) < 90


def test_every_vertex_is_fully_weighted():
    (skin,) = walking_character(2).children
    totals = [sum(group.weight for group in vertex.groups) for vertex in skin.data.vertices]
    assert totals == pytest.approx([1] * len(totals), abs=1e-6)
