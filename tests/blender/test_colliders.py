import bpy
import numpy as np
import pytest

from posewright import api
from posewright.core.steps import finish
from posewright.scene import colliders
from tests.blender import rigs


def added(primitive, **options):
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**options)
    return bpy.context.object


def distances(rig, points, frames=(1.0,)):
    [shape] = finish(colliders.sample_colliders(rig, np.array(frames)))
    return shape.to_points(np.tile(np.array(points, dtype=float), (len(frames), 1, 1)))[0]


@pytest.mark.parametrize(
    ("primitive", "shape"), [("plane", "PLANE"), ("cube", "BOX"), ("grid", "MESH")]
)
def test_the_shape_is_guessed(primitive, shape):
    other = added(primitive)
    assert api.add_collider(rigs.leg(), other).shapes == {other.name: shape}


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("PLANE", [5, 0, 0]),
        ("SPHERE", [2, 2, -3]),
        ("CAPSULE", [2, 4, -1]),
        ("BOX", [2, 4, -1]),
        ("MESH", [2, 4, -1]),
    ],
)
@pytest.mark.parametrize("mirror", [1, -1])
def test_shapes_fill_the_transformed_object(shape, expected, mirror):
    rig, other = rigs.leg(), added("cube", location=(10, 0, 0), rotation=(0, np.pi / 2, 0))
    other.scale = (mirror, 1, 3)
    api.add_collider(rig, other, shape)
    assert np.allclose(distances(rig, [(15, 0, 0), (10, 5, 0), (10, 0, 0)]), expected, atol=1e-5)


@pytest.mark.parametrize("shape", ["PLANE", "MESH"])
def test_colliders_follow_their_animation(shape):
    rig, other = rigs.leg(), added("plane")
    rigs.key(other, "location", {1: (0, 0, 0), 11: (0, 0, 1)}, "LINEAR")
    api.add_collider(rig, other, shape)
    assert np.allclose(distances(rig, [(0, 0, 0.8)], [1.0, 6, 11]).ravel(), [0.8, 0.3, -0.2])


@pytest.mark.parametrize("turn", [0, np.pi])
def test_mesh_ground_is_solid_underneath_and_ends_at_its_border(turn):
    rig = rigs.leg()
    api.add_collider(rig, added("grid", rotation=(turn, 0, 0)))
    found = distances(rig, [(0.1, 0.1, 0.5), (0.1, 0.1, -0.5), (4, 0, -4)])
    assert np.allclose(found, [0.5, -0.5, 5], atol=1e-5)


def test_bones_carry_their_radii_through_a_rename():
    rig = rigs.chain([(0, 0, z) for z in (3, 2, 1, 0)])
    api.set_floor(rig, 0)
    api.set_bone_radius(rig, 0.1)
    api.set_bone_radius(rig, 0.25, bones=["bone2"])
    api.set_bone_radius(rig, None, bones=["bone0"])
    rig.data.bones["bone2"].name = "tip"
    shapes = colliders.current_colliders(rig)
    found = colliders.contacts(rig, shapes, ["bone0", "bone1", "tip"], np.ones(3))
    assert found.joints.tolist() == [1, 2]
    assert np.allclose(found.radii, [0.1, 0.25])


def test_operators_add_and_remove_the_selected_objects(addon):
    other, rig = added("cube"), rigs.leg()
    other.select_set(True)
    bpy.ops.posewright.add_colliders()
    assert colliders.collider_objects(rig) == [other]
    bpy.ops.posewright.remove_collider()
    assert colliders.current_colliders(rig) == ()


def test_bad_input_is_refused_with_a_remedy():
    rig, other = rigs.leg(), rigs.empty()
    with pytest.raises(api.PosewrightError, match="Choose from plane, sphere"):
        api.add_collider(rig, other, "torus")
    with pytest.raises(api.PosewrightError, match="another object"):
        api.add_collider(rig, rig)
    with pytest.raises(api.PosewrightError, match="zero or more"):
        api.set_bone_radius(rig, -1)
    api.add_collider(rig, other, "mesh")
    with pytest.raises(api.PosewrightError, match="'Target' has no faces"):
        colliders.current_colliders(rig)


@pytest.mark.parametrize("shape", ["PLANE", "SPHERE", "CAPSULE", "BOX", "MESH"])
def test_solve_bake_and_drag_rest_on_a_moving_collider(shape):
    other, rig = added("cube", size=0.6), rigs.leg()
    top = 0 if shape == "PLANE" else 0.3
    rigs.key(other, "location", {f: (0, 0, z - top) for f, z in ((1, 0), (6, 0.4), (11, 0))})
    api.add_collider(rig, other, shape)
    api.drag_bone(rig, "shin", (0, 0, 0.5))
    bpy.context.scene.frame_set(6)
    api.drag_bone(rig, "shin", (0, 0, -0.25))
    assert rigs.tail(rig, "shin")[2] == pytest.approx(0.4, abs=1e-3)
    api.drag_bone(rig, "shin", (0, 0, 0.2))
    api.add_goal(rig, "shin", rigs.empty((0, 0, 0.25)))
    api.solve_pose(rig)
    assert rigs.tail(rig, "shin")[2] == pytest.approx(0.4, abs=1e-3)
    api.bake_ik(rig, frames=(1, 11))
    ankles = rigs.play(rig, [1, 6, 11], ["shin"])[:, 0] @ (0, 0.5, 0, 1)
    assert np.allclose(ankles[:, 2], [0.25, 0.4, 0.25], atol=1e-3)
