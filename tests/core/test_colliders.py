import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posewright.core.contact.colliders import Box, Capsule, Plane, Sphere, Terrain
from posewright.core.contact.separation import Contacts, separations

ROWS = 40


def animated(kind, rng):
    def vectors():
        return rng.normal(size=(ROWS, 3)) * 0.4

    sizes = rng.uniform(0.1, 0.8, (ROWS, 3))
    if kind is Plane:
        return Plane(vectors(), vectors())
    if kind is Sphere:
        return Sphere(vectors(), sizes[:, 0])
    if kind is Capsule:
        return Capsule(vectors(), vectors(), sizes[:, 0])
    return Box(vectors(), Rotation.from_rotvec(vectors() * 5).as_matrix(), sizes)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.mark.parametrize("kind", [Plane, Sphere, Capsule, Box])
def test_stepping_back_along_the_normal_lands_on_the_surface(kind, rng):
    shape, points = animated(kind, rng), rng.normal(size=(ROWS, 20, 3)) * 0.6
    distance, normal = shape.to_points(points)
    assert distance.min() < 0 < distance.max()
    assert np.allclose(np.linalg.norm(normal, axis=-1), 1)
    assert np.allclose(shape.to_points(points - distance[..., None] * normal)[0], 0)


@pytest.mark.parametrize("kind", [Sphere, Capsule, Box])
def test_segment_distance_is_the_least_over_its_points(kind, rng):
    shape = animated(kind, rng)
    starts, ends = rng.normal(size=(2, ROWS, 8, 3))
    distance, _, _ = shape.to_segments(starts, ends)
    samples = np.linspace(starts, ends, 401, axis=2).reshape(ROWS, -1, 3)
    sampled = shape.to_points(samples)[0].reshape(ROWS, 8, -1).min(axis=-1)
    outside = sampled > 0.01
    assert np.allclose(distance[outside], sampled[outside], atol=1e-3)
    assert (distance <= sampled + 1e-12).all()


@pytest.mark.parametrize("kind", [Plane, Sphere, Capsule, Box])
def test_normal_and_point_give_the_slope_of_the_gap(kind, rng):
    shape, radii = animated(kind, rng), np.full(8, 0.05)
    starts, ends = rng.normal(size=(2, ROWS, 8, 3)) * 0.7
    spin, shift = rng.normal(size=(2, 3)) * 1e-7

    def moved(points):
        return points + np.cross(spin, points) + shift

    before = separations([shape], starts, ends, radii)
    after = separations([shape], moved(starts), moved(ends), radii)
    real = np.isfinite(before.gap)
    predicted = (before.normal * (moved(before.point) - before.point)).sum(axis=-1)
    assert np.allclose(after.gap[real] - before.gap[real], predicted[real], atol=1e-10, rtol=0)


def test_a_segment_through_a_thin_wall_backs_out_the_short_way():
    wall = Box([0, 0, 0], np.eye(3), [0.005, 1, 1])
    distance, normal, along = wall.to_segments(np.array([[-0.15, 0, 0]]), np.array([[0.05, 0, 0]]))
    assert np.allclose([distance[0], *normal[0], along[0]], [-0.055, -1, 0, 0, 1])


@pytest.mark.parametrize("length", [0.0, 2.0])
@pytest.mark.parametrize(
    "shape",
    [
        Sphere([0, 0, 0], 0.5),
        Capsule([0, -1, 0], [0, 1, 0], 0.5),
        Capsule([0, 0, -1], [0, 0, 1], 0.5),
        Capsule([0, 0, 0], [0, 0, 0], 0.5),
        Box([0, 0, 0], np.eye(3), [0.5, 0.5, 0.5]),
    ],
)
def test_a_segment_through_the_very_centre_has_a_way_out(shape, length):
    ends = np.array([[0, 0, length]])
    distance, normal, _ = shape.to_segments(-ends, ends)
    assert np.allclose(distance, -0.5)
    assert np.allclose(np.linalg.norm(normal), 1)
    assert np.allclose(normal @ ends[0], 0)


@pytest.mark.parametrize("rows", [3, slice(2, 9), np.array([5, 1, 1])])
@pytest.mark.parametrize("kind", [Plane, Sphere, Capsule, Box])
def test_taking_rows_commutes_with_measuring(kind, rows, rng):
    shape, points = animated(kind, rng), rng.normal(size=(ROWS, 4, 3))
    assert np.allclose(
        shape.take(rows).to_points(points[rows])[0], shape.to_points(points)[0][rows]
    )


def test_terrain_gets_a_plane_for_each_point_and_frame():
    def rising_stairs(points, frames):
        on_ground = points.copy()
        on_ground[:, 2] = np.floor(points[:, 0]) + 10 * frames
        return on_ground, np.tile([0.0, 0.0, 1.0], (len(points), 1))

    ground = Terrain(rising_stairs, np.arange(5)).take(np.array([0, 2]))
    points = np.tile([[0.5, 0, 1], [2.5, 0, 1]], (2, 1, 1))
    assert np.allclose(ground.to_points(points)[0], [[1, -1], [-19, -21]])


def test_contacts_ride_on_their_joints():
    contacts = Contacts([1], [[0, 0, 0]], [[0, 1, 0]], 0.1, [Plane.floor(0.5)])
    pose = np.tile(np.eye(4), (2, 1, 1))
    pose[1, :3] = [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 2]]
    assert np.allclose(contacts.take(0).separations(pose).gap, [1.4, 2.4])


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Plane([0, 0, 0], [0, 0, 0]), "normal"),
        (lambda: Sphere([0, 0, np.nan], 1), "center"),
        (lambda: Sphere([0, 0, 0], -1), "radius"),
        (lambda: Box([0, 0, 0], np.eye(4), [1, 1, 1]), "axes"),
        (lambda: Contacts([0], [[0, 0, 0]], [[0, 0, 0]], 0, []), "colliders"),
    ],
)
def test_bad_shapes_are_refused_by_name(make, name):
    with pytest.raises(ValueError, match=name):
        make()


@pytest.mark.parametrize("kind", [Plane, Sphere, Capsule, Box])
def test_points_that_drift_with_a_collider_stay_on_its_surface(kind, rng):
    shape, points = animated(kind, rng), rng.normal(size=(20, 3))
    sizes = {name: v[0] for name, v in vars(shape).items() if name in ("radius", "half_size")}
    shape = kind(**{**vars(shape), **sizes})
    now, later = shape.at(2), shape.at(2.0001)
    distance, normal = now.to_points(points)
    surface = points - distance[:, None] * normal
    assert np.abs(later.to_points(surface)[0]).max() > 1e-5
    assert np.allclose(later.to_points(surface + now.drift(surface, later))[0], 0, atol=2e-7)
