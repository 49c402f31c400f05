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


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("follow-through --bones shin", {"Walk", "Run"}),
        ("ik --goal shin=Prop", {"Walk", "Run"}),
        ("ik --goal shin=Prop --action Run", {"Walk", "Run"}),
        ("repair --action Spare", {"Spare", "Walk", "Run"}),
        ("crossfade --from Walk --to Run --object Rig", {"Walk to Run", "Walk", "Run"}),
    ],
)
def test_an_export_of_a_blend_keeps_every_clip_and_its_name(shot, ending, words, expected):
    command, *options = words.split()
    run_command(command, shot, *options, "-o", shot.with_suffix(ending))
    assert set(api.open_file(shot.with_suffix(ending)).clips) == expected


def test_the_fix_of_a_chosen_clip_also_takes_its_strip(shot):
    run_command("follow-through", shot, "--bones", "shin", "--action", "Run", "--in-place")
    bpy.ops.wm.open_mainfile(filepath=str(shot))
    animation = bpy.data.objects["Rig"].animation_data
    (track,) = animation.nla_tracks
    assert track.strips[0].action == animation.action != bpy.data.actions["Run"]
    assert not any(action.keys() for action in bpy.data.actions)


def test_a_crossfade_is_reported_by_its_name_and_fits_the_scene(shot):
    api.save_file(shot.with_suffix(".glb"))
    words = "--from Walk --to Run --object Rig -o".split()  # noqa: SIM905
    (result,) = run_command("crossfade", shot.with_suffix(".glb"), *words, shot).results
    bpy.ops.wm.open_mainfile(filepath=str(shot))
    made = bpy.data.objects["Rig"].animation_data.action
    assert result.action == made.name
    assert bpy.context.scene.frame_end == made.frame_range[1] > 9


def test_an_action_that_is_no_clip_is_not_passed_over_in_silence(shot):
    (note,) = run_command("check", shot).notes
    assert "'Spare'" in note


def test_a_file_without_animation_does_not_fail_a_folder(tmp_path):
    rigs.leg()
    api.save_file(tmp_path / "in" / "still.blend")
    before = (tmp_path / "in" / "still.blend").stat().st_mtime_ns
    for where in (["-o", tmp_path / "out"], ["--in-place"]):
        outcome = run_command("repair", tmp_path / "in", *where)
        assert (outcome.status, outcome.notes) == ("ok", ["The file has no animation."])
    assert (tmp_path / "out" / "still.blend").exists()
    assert (tmp_path / "in" / "still.blend").stat().st_mtime_ns == before


def test_a_misspelt_bone_fails_the_files_of_a_folder(shot):
    with pytest.raises(api.PosewrightError, match="bones of --bones"):
        run_command("follow-through", shot.parent, "--bones", "shn", "--in-place")


def test_a_file_without_animation_passes_a_check_but_cannot_be_fixed(tmp_path):
    rigs.leg()
    api.save_file(tmp_path / "still.blend")
    assert run_command("check", tmp_path / "still.blend").status == "ok"
    with pytest.raises(api.PosewrightError, match="has no animation"):
        run_command("repair", tmp_path / "still.blend", "-o", tmp_path / "out.blend")
