"""Scenes made from arrays."""

import numpy as np
import pytest

import kadray

DOWN = (0, 0, -1)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "i8"])
@pytest.mark.parametrize("index_type", ["u1", "i4", ">u8", "f8"])
def test_a_mesh_takes_any_type_and_any_strides(scene, square, dtype, index_type):
    vertices, faces = square
    wide = np.zeros((8, 6), dtype)
    wide[::-2, ::2] = vertices
    mesh = scene.add_mesh(wide[::-2, ::2], np.asfortranarray(faces.astype(index_type)))
    hits = scene.cast([(0.5, -0.5, 2), (-0.5, 0.5, 3), (1.5, 0, 1)], DOWN)
    assert hits.distance.tolist() == [2, 3, np.inf]
    assert hits.primitive.tolist() == [0, 1, -1]
    assert scene.entity(hits.entity[0]) == mesh


def test_unaligned_fields_of_records_and_quadrilaterals_are_read(scene, square):
    records = np.zeros(4, [("flag", "u1"), ("point", "f4", 3)])
    records["point"] = square[0]
    scene.add_mesh(records["point"], [[0, 1, 2, 3]])
    assert scene.cast([(0.9, -0.9, 1), (-0.9, 0.9, 1)], DOWN).hit.all()
    assert scene.info()["counts"]["triangles"] == 2


def test_the_scene_keeps_a_copy_of_the_arrays(scene, square):
    vertices = square[0].astype("f4")
    scene.add_mesh(vertices, square[1])
    vertices += 50
    assert scene.cast((0, 0.5, 1), DOWN).distance == 1


def test_a_mesh_in_map_coordinates_keeps_its_precision(scene, square):
    middle = np.array([4_500_000.125, 600_000.25, 300.0])
    mesh = scene.add_mesh(square[0] * 0.01 + middle, square[1])
    assert scene.cast(middle + [(0.0099, 0, 1), (0.0101, 0, 1)], DOWN).hit.tolist() == [True, False]
    assert (mesh.transform == np.eye(4)).all()
    mesh.position = (0.005, 0, 0)
    assert scene.cast(middle + [(0.0149, 0, 1), (0.0151, 0, 1)], DOWN).hit.tolist() == [True, False]


@pytest.mark.parametrize(
    ("method", "arguments", "x", "height"),
    [
        ("add_sphere", [2], 0, 2),
        ("add_box", [(1, 2, 3)], 0, 1.5),
        ("add_rectangle", [(4, 1)], 1.9, 0),
        ("add_disk", [2, 1], 1.5, 0),
        ("add_cone", [1, 4], 0.5, 2),
        ("add_torus", [2, 0.5], 2, 0.5),
        ("add_height_field", [[[0, 2], [0, 2], [0, 2]]], 0.25, 0.5),
    ],
)
def test_shapes_have_their_sizes(scene, method, arguments, x, height):
    getattr(scene, method)(*arguments, position=(10, 0, 1))
    assert scene.cast((10 + x, 1e-4, 9), DOWN).position[2] == pytest.approx(1 + height, abs=1e-3)


def test_a_cylinder_is_turned_by_a_quaternion_or_a_matrix(scene):
    scene.add_cylinder(0.5, 3, rotation=(0, 1, 0, 1))
    scene.add_cylinder(0.25, 3, rotation=[[0, 0, -1], [0, 1, 0], [1, 0, 0]], scale=(1, 1, 2))
    hits = scene.cast([(2.9, 0, 1), (3.1, 0, 1), (-5.9, 0, 1)], DOWN)
    np.testing.assert_allclose(hits.distance, [0.5, np.inf, 0.75], rtol=1e-5)


def test_textures_lie_with_their_first_row_on_top(scene, square, from_above):
    texels = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]])
    paint = scene.add_unlit(scene.add_texture(texels, filter="nearest"))
    scene.add_mesh(*square, uvs=(square[0][:, :2] + 1) / 2, material=paint)
    expected = [[(1, 0, 0), (0, 1, 0)], [(0, 0, 1), (0.2159,) * 3]]
    np.testing.assert_allclose(from_above(16).color[4::8, 4::8], expected, atol=1e-3)


def test_a_texture_cuts_holes(scene):
    mask = scene.add_texture([[0.0, 1.0]], filter="nearest")
    scene.add_rectangle(2, opacity=mask)
    assert scene.cast([(-0.5, 0, 1), (0.5, 0, 1)], DOWN).hit.tolist() == [False, True]


def test_vertex_colours_and_normals_show(scene, square, from_above):
    scene.add_mesh(*square, colors=np.tile([255, 128, 0], (4, 1)), normals=np.tile([0, 3, 4], (4, 1)))
    image = from_above(aov=["albedo", "normal"])
    np.testing.assert_allclose(image["albedo"][4, 4], (1, 0.2159, 0), atol=2e-3)
    np.testing.assert_allclose(image["normal"][4, 4], (0, 0.6, 0.8), atol=2e-3)


@pytest.mark.parametrize(
    ("method", "arguments", "irradiance"),
    [
        ("add_sky", [2], 2 * np.pi),
        ("add_environment", [np.full((4, 8, 3), 0.5), 4], 2 * np.pi),
        ("add_sun", [70, 30, 4], 2),
        ("add_point_light", [(0, 0, 20), 800], 2),
        ("add_spot_light", [(0, 0, 20), DOWN, 800], 2),
        ("add_spot_light", [(0, 0, 20), (1, 0, 0), 800], 0),
    ],
)
def test_a_light_replaces_the_studio_and_has_its_strength(scene, from_above, method, arguments, irradiance):
    scene.add_rectangle(10, material=scene.add_matte(0.5))
    assert from_above().color.mean() > 0.1
    light = getattr(scene, method)(*arguments)
    assert scene.entities("light") == [light]
    assert from_above(spp=64).color.mean() == pytest.approx(0.5 * irradiance / np.pi, rel=0.02)


def test_the_sun_in_the_east_throws_shadows_west(scene, from_above):
    scene.add_rectangle(10)
    scene.add_box((0.1, 5, 2))
    scene.add_sun(90, 30)
    row = from_above(16, max_depth=1).color[8, :, 0]
    assert row[2] == 0 < row[13]


def test_shapes_glow_and_metal_reflects(scene, from_above):
    mirror = scene.add_material((1, 0.5, 0.25), metallic=1, roughness=0)
    scene.add_rectangle(10, material=mirror)
    scene.add_rectangle(10, position=(0, 0, 6), rotation=(1, 0, 0, 0), emission=4, material=scene.add_matte(0))
    np.testing.assert_allclose(from_above().color.mean((0, 1)), (4, 2, 1), rtol=0.02)


def test_a_million_instances_take_one_call(scene):
    ball = scene.add_prototype()
    scene.add_sphere(0.25, parent=ball)
    grid = np.indices((1000, 1000, 1)).reshape(3, -1).T
    array = scene.add_instances(ball, positions=grid)
    rows = np.random.default_rng(1).integers(len(grid), size=1000)
    hits = scene.cast(grid[rows] + (0, 0, 1), DOWN)
    assert (hits.row == rows).all() and (hits.instance == array.id).all()
    assert scene.info()["counts"]["instances"] == 1_000_000


def test_matrices_and_their_parts_place_copies_alike():
    random = np.random.default_rng(2)
    positions, scales = random.uniform(-9, 9, (50, 3)), random.uniform(0.5, 2, (50, 3))
    angles, choices = random.uniform(0, 6, 50), random.integers(2, size=50)
    matrices = np.tile(np.eye(4), (50, 1, 1))
    matrices[:, :2, :2] = np.moveaxis([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]], -1, 0)
    turns = matrices[:, :3, :3].copy()
    matrices[:, :3, :3] *= scales[:, None]
    matrices[:, :3, 3] = positions
    quaternions = np.stack([0 * angles, 0 * angles, np.sin(angles / 2), np.cos(angles / 2)], 1)
    directions = random.normal(size=(5000, 3))

    def distances(**arguments):
        scene = kadray.Scene()
        shown = [scene.add_prototype(), scene.add_prototype()]
        scene.add_box((1, 2, 3), parent=shown[0])
        scene.add_cone(parent=shown[1])
        if arguments:
            scene.add_instances(shown, choices=choices, **arguments)
        else:
            for choice, matrix in zip(choices, matrices, strict=True):
                scene.add_instance(shown[choice], transform=matrix)
        return scene.cast((0, 0, 15), directions).distance

    singly = distances()
    assert np.isfinite(singly).sum() > 100
    np.testing.assert_allclose(distances(transforms=matrices), singly, rtol=1e-3)
    np.testing.assert_allclose(distances(transforms=matrices[:, :3].astype("f4")), singly, rtol=1e-3)
    np.testing.assert_allclose(distances(positions=positions, rotations=quaternions, scales=scales), singly, rtol=1e-3)
    np.testing.assert_allclose(distances(positions=positions, rotations=turns, scales=scales), singly, rtol=1e-3)


def test_a_model_is_turned_upright_and_fitted(scene, tmp_path):
    (tmp_path / "mast.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 8 1\nf 1 2 3\n")
    mast = scene.load_prototype(tmp_path / "mast.obj", normalize=True, scale=2)
    assert scene.info()["bounds"] is None
    copy = scene.add_instance(mast, position=(0, 0, 1))
    bounds = scene.info()["bounds"]
    np.testing.assert_allclose([bounds["min"], bounds["max"]], [(-0.25, -0.125, 0), (0.25, 0.125, 2)], atol=1e-3)
    assert copy.prototype == mast == scene.find("mast", "prototype")


def test_copies_of_a_model_in_map_coordinates_stay_where_it_is(scene, tmp_path):
    (tmp_path / "plot.obj").write_text("v 5000000 0 0\nv 5000001 0 0\nv 5000000 1 0\nf 1 2 3\n")
    plot = scene.load_prototype(tmp_path / "plot.obj", up="z")
    copy = scene.add_instance(plot, position=(0, 2, 0))
    scene.add_instances(plot, positions=[(0, 4, 0)])
    assert copy.position.tolist() == [0, 2, 0]
    hits = scene.cast([(5_000_000.1, y, 1) for y in (0.1, 2.1, 4.1)], DOWN)
    assert hits.hit.tolist() == [False, True, True]


def test_entities_are_found_moved_hidden_and_removed(scene, square):
    scene.add_mesh(*square, name="floor")
    scene.add_sphere(0.5, position=(0, 0, 1), name="ball")

    def first_hit():
        hits = scene.cast((0, 0.01, 5), DOWN)
        return scene.entity(hits.entity).name, round(float(hits.distance), 2)

    ball, floor = scene.find("ball"), scene.find("floor")
    assert first_hit() == ("ball", 3.5)
    ball.position = (0, 0, 2)
    assert first_hit() == ("ball", 2.5)
    ball.place((0, 0, 2), scale=2)
    assert first_hit() == ("ball", 2)
    ball.visible = False
    assert first_hit() == ("floor", 5) and not ball.visible
    ball.visible = True
    assert first_hit() == ("ball", 2)
    ball.remove()
    floor.position = (0, 0, -1)
    assert first_hit() == ("floor", 6)
    assert scene.entities("shape") == [floor]
    successor = scene.add_box()
    assert scene.entity(successor.id) == successor != ball
    with pytest.raises(kadray.InvalidError, match="removed"):
        ball.position = (0, 0, 0)


def test_an_instance_can_be_given_another_material(scene, from_above):
    tile = scene.add_prototype()
    scene.add_rectangle(4, parent=tile, material=scene.add_unlit((1, 0, 0)))
    copy = scene.add_instance(tile)
    assert from_above().color[4, 4].tolist() == [1, 0, 0]
    copy.material = blue = scene.add_unlit((0, 0, 1))
    assert from_above().color[4, 4].tolist() == [0, 0, 1] and copy.material == blue


def test_a_pack_renders_as_the_scene_did_in_python_and_on_the_command_line(scene, command, tmp_path):
    scene.add_torus(name="ring", material=scene.add_material(scene.add_texture(np.eye(4))))
    scene.save_pack(tmp_path / "ring.kpack", size=(24, 16), spp=4)
    assert scene.camera is None
    scene.render(size=(24, 16), spp=4).save(tmp_path / "direct.exr")
    packed = kadray.load(tmp_path / "ring.kpack")
    packed.render().save(tmp_path / "packed.exr")
    command("render", tmp_path / "ring.kpack", "-o", tmp_path / "command.exr")
    direct = (tmp_path / "direct.exr").read_bytes()
    assert direct == (tmp_path / "packed.exr").read_bytes()
    assert direct == (tmp_path / "command.exr").read_bytes()
    assert packed.find("ring").kind == "shape"
