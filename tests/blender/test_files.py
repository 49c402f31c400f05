"""Each format gives back what was put in."""

import json

import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from demo.character import walking_character
from posewright import api
from posewright.scene import actions
from tests import clips
from tests.blender import rigs

ENDINGS = [".blend", ".bvh", ".fbx", ".glb", ".gltf"]


def assert_same_motion(before, after):
    """Within 0.01 degree and 1e-4 of the height. Formats may turn a bone's own axes."""
    assert before.shape == after.shape
    height = np.ptp(before[0, :, :3, 3], axis=0).max()
    assert np.abs(before - after)[..., :3, 3].max() < 1e-4 * height
    turns = [played @ np.linalg.inv(played[0]) for played in (before, after)]
    assert rigs.degrees_between(*turns).max() < 0.01


def play_clip(rig, bones=None):
    first, last = actions.active_clip(rig).key_range()
    return rigs.play(rig, range(round(first), round(last) + 1), bones)


def every_clip(path):
    rig = api.open_file(path).rig
    return {name: play_clip(rig, sorted(rig.pose.bones.keys())) for name in api.each_clip(rig)}


def leg_with_clips():
    """Three clips, not in the order of the alphabet, of which one leaves the shin unkeyed."""
    rig = rigs.leg()
    thigh, shin = rig.pose.bones
    for name, bones, last in (("Bow", [thigh], 5), ("Wave", [thigh, shin], 9), ("Kick", [shin], 7)):
        if rig.animation_data:
            rigs.push_down(rig)
            rig.animation_data.nla_tracks[-1].mute = True
        for bone in bones:
            turns = {1: (1, 0, 0, 0), last: (0.8, 0.6, 0, 0)}
            rigs.key(bone, "rotation_quaternion", turns, "LINEAR")
        rigs.key(thigh, "location", {1: (0, 0, 0)})
        rig.animation_data.action.name = name
    return rig


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_clip_reads_back_as_it_was_written(tmp_path, ending):
    rig = walking_character(13, skin=False)
    rig.rotation_euler, rig.scale, rig.location = (0.3, 0, 1), (0.5, 0.5, 0.5), (1, 2, 0)
    bpy.context.scene.render.fps = 30
    bones = rig.pose.bones.keys()
    before = play_clip(rig)
    api.save_file(tmp_path / f"walk{ending}")
    assert np.allclose(play_clip(rig), before, atol=1e-6), "saving changed the scene"

    opened = api.open_file(tmp_path / f"walk{ending}")
    assert opened.fps == pytest.approx(30)
    assert_same_motion(before, play_clip(opened.rig, bones))
    assert [path.name for path in tmp_path.iterdir()] == [f"walk{ending}"]


@pytest.mark.parametrize("ending", [".bvh", ".fbx", ".glb"])
def test_a_broadcast_frame_rate_survives(tmp_path, ending):
    walking_character(49, skin=False)
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 30, 1.001
    api.save_file(tmp_path / f"walk{ending}")
    opened = api.open_file(tmp_path / f"walk{ending}")
    assert opened.fps == pytest.approx(30 / 1.001, rel=1e-5)
    assert actions.active_clip(opened.rig).key_range() == (1, 49)


@pytest.mark.parametrize("ending", [".fbx", ".glb"])
def test_a_second_save_keeps_the_mesh_and_the_names(tmp_path, ending):
    def contents():
        meshes = [len(mesh.polygons) for mesh in bpy.data.meshes]
        bones = bpy.data.armatures[0].bones.keys()
        return bpy.data.objects.keys(), bpy.data.actions.keys(), bones, meshes

    walking_character(3)
    api.save_file(tmp_path / f"first{ending}")
    api.open_file(tmp_path / f"first{ending}")
    before = contents()
    api.save_file(tmp_path / f"second{ending}")
    api.open_file(tmp_path / f"second{ending}")
    assert contents() == before


@pytest.mark.parametrize("ending", [".fbx", ".glb", ".gltf"])
def test_every_clip_is_written_in_order_and_alone(tmp_path, ending):
    leg_with_clips()
    api.save_file(tmp_path / "leg.blend")
    before = every_clip(tmp_path / "leg.blend")
    api.save_file(tmp_path / f"leg{ending}")
    after = every_clip(tmp_path / f"leg{ending}")
    assert list(after) == list(before) == ["Kick", "Wave", "Bow"]
    for name in before:
        assert_same_motion(before[name], after[name])


@pytest.mark.parametrize("ending", [".blend", ".fbx", ".glb"])
def test_a_jobs_copy_takes_the_place_of_the_clip(tmp_path, ending):
    leg_with_clips()
    api.save_file(tmp_path / f"in{ending}")
    before = every_clip(tmp_path / f"in{ending}")
    rig = api.open_file(tmp_path / f"in{ending}").rig
    for name in api.each_clip(rig):
        actions.clip_to_write(rig, "Fixed")
        rigs.key(rig.pose.bones["thigh"], "location", {1: (0, 0, 1), 5: (0, 0, 1)})
        if name == "Wave":
            break
    api.save_file(tmp_path / f"out{ending}")

    after = every_clip(tmp_path / f"out{ending}")
    suffix = " Fixed" if ending == ".blend" else ""
    assert list(after) == [f"Kick{suffix}", f"Wave{suffix}", "Bow"]
    shifts = [
        np.linalg.norm((new - old)[..., :3, 3], axis=-1).max()
        for old, new in zip(before.values(), after.values(), strict=True)
    ]
    assert shifts == pytest.approx([1, 1, 0], abs=1e-4)


def test_an_fbx_keeps_its_units_and_axes(tmp_path):
    from io_scene_fbx import parse_fbx

    def settings(path):
        root, _ = parse_fbx.parse(str(path))
        section = next(node for node in root.elems if node.id == b"GlobalSettings")
        return {node.props[0]: node.props[-1] for node in section.elems[1].elems}

    walking_character(3, skin=False)
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "in.fbx"),
        axis_up="Z",
        axis_forward="X",
        global_scale=2.54,
        apply_scale_options="FBX_SCALE_CUSTOM",
    )
    rig = api.open_file(tmp_path / "in.fbx").rig
    matrix, before = np.array(rig.matrix_world), play_clip(rig)
    api.save_file(tmp_path / "out.fbx")
    rig = api.open_file(tmp_path / "out.fbx").rig
    assert settings(tmp_path / "out.fbx") == settings(tmp_path / "in.fbx")
    assert np.allclose(rig.matrix_world, matrix, atol=1e-5)
    assert_same_motion(before, play_clip(rig))


@pytest.mark.parametrize("scale", [0.01, 100])
def test_what_hangs_from_a_bone_of_a_scaled_gltf_stays_there(tmp_path, scale):
    rig = leg_with_clips()
    rig.scale = (scale,) * 3
    boot = rigs.empty(name="Boot")
    boot.parent, boot.parent_type, boot.parent_bone = rig, "BONE", "shin"
    before = rigs.play(boot, [1, 7])
    for name in ("first.glb", "second.glb"):
        api.save_file(tmp_path / name)
        api.open_file(tmp_path / name)
        after = rigs.play(bpy.data.objects["Boot"], [1, 7])
        assert np.abs(after - before)[..., :3, 3].max() < 1e-4 * scale


def test_a_gltf_keeps_its_key_times_and_the_pose_of_unkeyed_nodes(tmp_path):
    def facts(path):
        gltf = json.loads(path.read_text())
        samplers = [one for animation in gltf["animations"] for one in animation["samplers"]]
        times = [gltf["accessors"][sampler["input"]] for sampler in samplers]
        shin = next(node for node in gltf["nodes"] if node["name"] == "shin")
        return [
            *(value for one in times for value in (one["count"], *one["max"])),
            *shin["rotation"],
        ]

    rig = rigs.leg()
    rig.pose.bones["shin"].rotation_quaternion = (0.8, 0.6, 0, 0)
    turns = {0: (1, 0, 0, 0), 3.3: (0.6, 0, 0.8, 0), 7.77: (1, 0, 0, 0)}
    rigs.key(rig.pose.bones["thigh"], "rotation_quaternion", turns, "LINEAR")
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "in.gltf"),
        export_format="GLTF_SEPARATE",
        export_force_sampling=False,
        export_rest_position_armature=False,
    )
    api.open_file(tmp_path / "in.gltf")
    api.save_file(tmp_path / "out.gltf")
    assert facts(tmp_path / "out.gltf") == pytest.approx(facts(tmp_path / "in.gltf"), abs=1e-5)
    assert "posewright" not in (tmp_path / "out.gltf").read_text()


@pytest.mark.parametrize(
    ("ending", "loss"),
    [(".bvh", "quaternions"), (".glb", "Euler order"), (".fbx", "rotation modes")],
)
def test_it_says_what_a_format_cannot_hold(tmp_path, ending, loss):
    walking_character(3, skin=False).pose.bones["tail.6"].rotation_mode = "QUATERNION"
    assert loss in str(api.save_file(tmp_path / f"walk{ending}"))


def test_a_bvh_keeps_its_header_and_its_numbers(tmp_path):
    api.open_file(clips.write_bvh(tmp_path / "in.bvh"))
    assert api.save_file(tmp_path / "out.bvh").notes == []
    header = clips.bvh_text().partition("0.0083333\n")[0]
    assert (tmp_path / "out.bvh").read_text("utf-8").startswith(header + "0.0083333\n")
    assert np.abs(clips.read_motion(tmp_path / "out.bvh") - clips.motion()).max() < 0.005


@pytest.mark.parametrize("order", ["XYZ", "ZYX"])
def test_a_bvh_stays_exact_where_a_new_order_locks_its_own_axes(tmp_path, order):
    values = clips.motion()
    values[:, 6:9] = (90, 0.02, 0.03)
    values[:, 6] += np.linspace(-0.3, 0.3, 30)
    rig = api.open_file(clips.write_bvh(tmp_path / "in.bvh", values)).rig
    api.convert_rotations(rig, order, bones=["Spine"], tolerance=0.001)
    (note,) = api.save_file(tmp_path / "out.bvh").notes
    assert "lock for: Spine" in note
    before = Rotation.from_euler("YXZ", values[:, 6:9], degrees=True)
    written = clips.read_motion(tmp_path / "out.bvh")[:, 6:9]
    after = Rotation.from_euler(order, written, degrees=True)
    assert np.degrees((before.inv() * after).magnitude()).max() < 0.002


def test_stored_settings_stay_out_of_a_gltf(tmp_path):
    leg_with_clips()["studio"] = "ours"
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "in.glb"), export_extras=True)
    rig = api.open_file(tmp_path / "in.glb").rig
    api.add_goal(rig, "shin", rigs.empty())
    api.save_file(tmp_path / "out.gltf")
    text = (tmp_path / "out.gltf").read_text()
    assert ("studio" in text, "posewright" in text) == (True, False)


@pytest.mark.parametrize("ending", [".bvh", ".fbx", ".glb"])
def test_a_clip_on_negative_frames_is_written_whole(tmp_path, ending):
    rig = rigs.leg()
    rigs.key(rig.pose.bones[0], "rotation_quaternion", {-19: (1, 0, 0, 0), 5: (0.8, 0.6, 0, 0)})
    before = play_clip(rig)
    api.save_file(tmp_path / f"leg{ending}")
    assert_same_motion(before, play_clip(api.open_file(tmp_path / f"leg{ending}").rig))


def test_a_bvh_may_have_z_up(tmp_path):
    rig = api.open_file(clips.write_bvh(tmp_path / "in.bvh"), bvh_up="Z").rig
    assert rigs.head(rig, "Hips") == pytest.approx(clips.motion()[0, :3], abs=1e-3)
    api.save_file(tmp_path / "out.bvh")
    assert np.abs(clips.read_motion(tmp_path / "out.bvh") - clips.motion()).max() < 0.005


def test_a_bvh_gains_the_channels_that_a_change_needs(tmp_path):
    rig = api.open_file(clips.write_bvh(tmp_path / "in.bvh")).rig
    rigs.key(rig.pose.bones["Leg"], "location", {1: (0, 0, 0), 30: (3, 0, 0)})
    rig.pose.bones["Spine"].rotation_mode = "XZY"
    before = play_clip(rig)
    api.save_file(tmp_path / "out.bvh")
    rig = api.open_file(tmp_path / "out.bvh").rig
    assert rig.pose.bones["Spine"].rotation_mode == "XZY"
    assert_same_motion(before, play_clip(rig))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.bvh", lambda text: text.replace("\n", "\r\n")),
        ("a.bvh", lambda text: text.replace("\n", "\r")),
        ("a.bvh", lambda text: text.replace("\t", "  ")),
        ("a.bvh", lambda text: text.replace(" ", "\t")),
        ("a.bvh", lambda text: "\N{BYTE ORDER MARK}" + text),
        ("a.bvh", lambda text: f"\n{text}\n \n\n"),
        ("a.bvh", str.rstrip),
        ("A.BVH", str),
        ("été à Zürich [1].bvh", str),
    ],
)
def test_a_bvh_reads_the_same_however_it_was_saved(tmp_path, name, change):
    (tmp_path / name).write_bytes(change(clips.bvh_text()).encode())
    assert api.open_file(tmp_path / name).rig.pose.bones.keys() == ["Hips", "Spine", "Tête", "Leg"]
    api.save_file(tmp_path / "out" / name)
    assert np.abs(clips.read_motion(tmp_path / "out" / name) - clips.motion()).max() < 0.005


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bvh", b"", "is empty"),
        ("a.txt", clips.bvh_text().encode(), "no ending that Posewright knows"),
        ("a.bvh", clips.bvh_text().encode()[:200], "no MOTION"),
        ("a.bvh", clips.bvh_text().encode()[:-50], "frame 30 has"),
        ("a.bvh", clips.bvh_text().replace(": 30", ": 31").encode(), "30 of its 31 frames"),
        ("a.bvh", clips.bvh_text().replace(": 30", ": 9999999").encode(), "over the limit"),
        ("a.bvh", clips.bvh_text().replace("0.0083333", "0").encode(), "Frame Time"),
        ("a.bvh", clips.bvh_text(clips.motion() * np.nan).encode(), "'nan' in place of a number"),
        ("a.bvh", clips.bvh_text().encode("utf-16"), "not UTF-8"),
        ("a.bvh", clips.bvh_text().replace("Xposition", "Xscale").encode(), "channel 'xscale'"),
        ("a.bvh", clips.bvh_text().replace("CHANNELS 3", "CHANNELS 2").encode(), "count must"),
        ("a.bvh", b'{"asset": {}}', "does not start with HIERARCHY"),
        ("a.fbx", clips.bvh_text().encode(), "cannot be read as FBX"),
        ("a.glb", clips.bvh_text().encode(), "cannot be read as glTF"),
        ("a.blend", clips.bvh_text().encode(), "cannot be read as a .blend"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(api.PosewrightError, match=cause):
        api.open_file(tmp_path / name)


@pytest.mark.parametrize("ending", [".blend", ".fbx", ".glb"])
def test_half_a_file_is_refused(tmp_path, ending):
    path = tmp_path / f"leg{ending}"
    leg_with_clips()
    api.save_file(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(api.PosewrightError, match="truncated"):
        api.open_file(path)


@pytest.mark.parametrize("ending", [".bvh", ".fbx", ".glb"])
def test_a_stray_key_is_refused_and_the_old_output_stays(tmp_path, ending):
    rigs.key(rigs.leg().pose.bones[0], "location", {1: (0, 0, 0), 1_000_000: (1, 0, 0)})
    path = tmp_path / f"leg{ending}"
    path.write_text("as before")
    with pytest.raises(api.PosewrightError, match=r"stray key.*split the clip"):
        api.save_file(path)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["as before"]


def test_an_embedded_script_does_not_run(tmp_path):
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    api.save_file(tmp_path / "script.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "script.blend"), use_scripts=True)
    (tmp_path / "ran").unlink()
    api.open_file(tmp_path / "script.blend")
    assert not (tmp_path / "ran").exists()


def test_a_blocked_driver_is_an_error_only_where_it_matters(tmp_path):
    rig = leg_with_clips()
    rig.pose.bones["shin"].driver_add("location", 0).driver.expression = "frame / 10"
    target = rigs.empty()
    target.driver_add("location", 0).driver.expression = "bpy.context.scene.frame_end"
    api.save_file(tmp_path / "apart.blend")
    rig.pose.bones["shin"].constraints.new("IK").target = target
    api.save_file(tmp_path / "followed.blend")
    assert api.open_file(tmp_path / "apart.blend").objects == ["Rig"]
    with pytest.raises(api.PosewrightError, match="driver of location on 'Target'"):
        api.open_file(tmp_path / "followed.blend")


def test_a_blend_saved_elsewhere_finds_its_library_and_texture(tmp_path):
    shots = tmp_path / "shots"
    rigs.leg()
    api.save_file(shots / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(shots / "shot.blend"))
    bpy.data.images.new("skin", 2, 2).save(filepath=str(shots / "skin.png"))
    bpy.data.images.load("//skin.png").use_fake_user = True
    with bpy.data.libraries.load(str(shots / "library.blend"), link=True, relative=True) as (_, to):
        to.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(to.objects[0])
    bpy.ops.wm.save_mainfile()

    api.open_file(shots / "shot.blend")
    api.save_file(tmp_path / "far" / "away" / "shot.blend")
    assert len(api.open_file(tmp_path / "far" / "away" / "shot.blend").rig.pose.bones) == 2
    assert bpy.data.images["skin.png"].size[:] == (2, 2)

    (shots / "library.blend").unlink()
    with pytest.raises(api.PosewrightError, match=r"missing library .*library\.blend"):
        api.open_file(shots / "shot.blend")


@pytest.mark.parametrize(
    "name", ["mass_cartwheel.bvh", "khronos_fox.glb", "biped_walk_scale_001.fbx"]
)
def test_real_files_come_back_as_they_were(data, tmp_path, name):
    before = every_clip(data / name)
    names = bpy.data.actions.keys()
    api.save_file(tmp_path / name)
    after = every_clip(tmp_path / name)
    assert (list(after), bpy.data.actions.keys()) == (list(before), names)
    for clip in before:
        assert_same_motion(before[clip], after[clip])
