"""Batches of rays."""

import numpy as np
import pytest


def test_rays_from_inside_a_sphere_meet_it_at_its_radius(scene):
    scene.add_sphere(3, position=(1, 2, 3))
    directions = np.random.default_rng(0).normal(size=(300, 500, 3)) * 7
    hits = scene.cast((1, 2, 3), directions)
    unit = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    assert hits.distance.shape == (300, 500)
    np.testing.assert_allclose(hits.distance, 3, rtol=1e-5)
    np.testing.assert_allclose(hits.normal, unit, atol=1e-5)
    np.testing.assert_allclose(hits.position, 3 * unit + (1, 2, 3), atol=1e-4)
    assert (hits.instance == -1).all() and (hits.row == -1).all()


def test_a_miss_has_the_documented_values(scene):
    hits = scene.cast([(0, 0, 0)], (0, 0, 1))
    assert hits.distance == np.inf and np.isnan(hits.position).all() and not hits.normal.any()
    assert hits.entity == hits.primitive == hits.instance == hits.row == -1
    assert not hits.hit


def test_barycentrics_give_the_point(scene, square):
    vertices, faces = square
    scene.add_mesh(vertices, faces)
    origins = np.random.default_rng(1).uniform((-1, -1, 1), (1, 1, 2), (100, 3))
    hits = scene.cast(origins, (0, 0, -1))
    weights = np.column_stack([1 - hits.barycentrics.sum(1), hits.barycentrics])
    np.testing.assert_allclose(
        np.einsum("ni,nij->nj", weights, vertices[faces[hits.primitive]]), hits.position, atol=1e-5
    )


def test_each_ray_has_its_own_reach(scene):
    scene.add_rectangle(2)
    arguments = (0.1, 0, 2), (0, 0, -10), [0, 1.9, 2.1, np.inf]
    assert scene.cast(*arguments).hit.tolist() == scene.occluded(*arguments).tolist() == [False, False, True, True]


def test_points_on_surfaces_see_each_other(scene):
    scene.add_rectangle(20)
    scene.add_box(2, position=(0, 0, 1))
    points = np.array([(-5, 0, 0), (5, 0, 0.5), (-1, 0, 1), (0, 0, 9)])
    expected = [[1, 0, 1, 1], [0, 1, 0, 1], [1, 0, 1, 0], [1, 1, 0, 1]]
    assert scene.visible(points[:, None], points).tolist() == expected


def test_no_rays_give_empty_arrays(scene):
    assert scene.cast(np.empty((0, 3)), (0, 0, 1)).normal.shape == (0, 3)
    assert scene.occluded(np.empty((0, 3)), (0, 0, 1)).shape == (0,)


def test_only_an_edit_rebuilds_and_only_the_top(scene, square):
    tile = scene.add_prototype()
    scene.add_mesh(*square, parent=tile)
    copy = scene.add_instance(tile)
    before = scene.info()["builds"]
    scene.cast((0, 0, 1), (0, 0, -1))
    scene.render(size=(4, 4), spp=1)
    assert scene.info()["builds"] == before
    copy.position = (0, 0, -1)
    assert scene.cast((0, 0.5, 1), (0, 0, -1)).distance == pytest.approx(2)
    assert scene.info()["builds"] == before | {"top": before["top"] + 1}
