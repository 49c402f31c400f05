"""Which objects and clips a command works on."""

import bpy
import pytest

from posewright import api
from tests.blender import rigs
from tests.blender.commands import run_command


def flipped_clip(obj, name):
    """A 20 degree turn whose second key has the wrong sign."""
    owner = obj.pose.bones[0] if obj.pose else obj
    owner.rotation_mode = "QUATERNION"
    rigs.key(owner, "rotation_quaternion", {1: (1, 0, 0, 0), 9: (-0.98481, -0.17365, 0, 0)})
    obj.animation_data.action.name = name


@pytest.fixture
def shot(tmp_path):
    rig = rigs.leg()
    flipped_clip(rig, "Spare")
    rig.animation_data.action.use_fake_user = True
    rig.animation_data.action = None
    flipped_clip(rig, "Run")
    rigs.push_down(rig)
    rig.animation_data.nla_tracks[0].mute = True
    flipped_clip(rig, "Walk")
    flipped_clip(rigs.empty(name="Prop"), "Spin")
    api.save_file(tmp_path / "shot.blend")
    return tmp_path / "shot.blend"


def checked(*words):
    results = run_command("check", *words).results
    return [(result.object, result.action, result.findings) for result in results]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", [("Rig", "Walk"), ("Rig", "Run"), ("Prop", "Spin")]),
        ("--object Prop", [("Prop", "Spin")]),
        ("--action Run", [("Rig", "Run")]),
        ("--action Spare", [("Rig", "Spare")]),
    ],
)
def test_it_covers_every_clip_of_every_object_unless_told(shot, words, expected):
    assert checked(shot, *words.split()) == [(*pair, True) for pair in expected]


def test_a_fixed_file_passes_the_check(shot):
    run_command("repair", shot, "--in-place")
    assert [findings for _, _, findings in checked(shot)] == [False] * 3
    rig = bpy.data.objects["Rig"]
    assert rig.animation_data.action.name.startswith("Walk")
    assert rig.animation_data.use_nla


def test_choosing_an_action_keeps_the_one_it_displaces(shot):
    run_command("repair", shot, "--action", "Spare", "--in-place")
    assert api.open_file(shot).rig.animation_data.action.name.startswith("Spare")
    assert "Walk" in bpy.data.actions


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_an_export_has_the_same_clips_in_the_same_order(shot, ending):
    first, second = (shot.with_name(name + ending) for name in ("first", "second"))
    api.save_file(first)
    run_command("repair", first, "--action", "Run", "-o", second)
    assert api.open_file(second).clips == api.open_file(first).clips == ["Walk", "Run"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--object Nobody", "The file has: 'Rig', 'Prop'"),
        ("--action Jump", "'Walk', 'Spin', 'Run'"),
    ],
)
def test_an_unknown_name_lists_the_known(shot, words, message):
    with pytest.raises(api.PosewrightError, match=message):
        checked(shot, *words.split())


def test_a_file_without_animation_passes_a_check_but_cannot_be_fixed(tmp_path):
    rigs.leg()
    api.save_file(tmp_path / "still.blend")
    assert run_command("check", tmp_path / "still.blend").status == "ok"
    with pytest.raises(api.PosewrightError, match="has no animation"):
        run_command("repair", tmp_path / "still.blend", "-o", tmp_path / "out.blend")
