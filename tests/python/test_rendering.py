"""Images, AOVs and views."""

import io
import json

import numpy as np
import OpenEXR
import PIL.Image
import pytest

import kadray

AOVS = ["depth", "distance", "normal", "position", "albedo", "uv", "id", "material", "cost"]
SMALL = {"size": (40, 30), "spp": 4}


@pytest.fixture
def still_life(scene):
    ball = scene.add_prototype("ball")
    scene.add_sphere(0.5, parent=ball, material=scene.add_matte((0.8, 0.2, 0.1), name="red"))
    scene.add_instances(ball, positions=[(-2, 0, 0), (2, 0, 0)], name="pair")
    scene.add_box(name="crate")
    return scene


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("cornell-box.pbrt", {"exposure": 1, "seed": np.int64(7)}, ["--exposure", "1", "--seed", "7"]),
        ("ring-toss.ray", {"accel": "grid"}, ["--accel", "grid"]),
        ("orchard.toml", {"position": np.array([-30, 9, 20])}, ["--position", "-30,9,20"]),
        ("orchard/apple.obj", {"normalize": True, "sun": (90, 20)}, ["--normalize", "--sun", "90,20"]),
        ("glossy-room.ray", {"integrator": "radiosity", "patch_size": 5}, ["--integrator=radiosity", "--patch-size=5"]),
    ],
)
def test_keywords_give_the_bytes_that_flags_give(scenes, command, tmp_path, name, options, flags):
    command("render", scenes / name, "-o", tmp_path / "flags.exr", "--size=40x30", "--spp=4", "--aov=depth,id", *flags)
    scene = kadray.load(scenes / name, spp=99, **options)
    scene.render(size=(9, 9), spp=1, exposure=3)
    scene.render(aov=["depth", "id"], **SMALL).save(tmp_path / "keywords.exr")
    assert (tmp_path / "keywords.exr").read_bytes() == (tmp_path / "flags.exr").read_bytes()


def test_arrays_hold_what_the_exr_holds(still_life, tmp_path):
    image = still_life.render(aov=AOVS, transparent=True, **SMALL)
    assert image.aovs == ["alpha", *AOVS] and image.size == (40, 30)
    image.save(tmp_path / "a.exr")
    with OpenEXR.File(str(tmp_path / "a.exr"), separate_channels=True) as file:
        stored = {name: channel.pixels for name, channel in file.channels().items()}
    assert np.array_equal(np.asarray(image), np.dstack([stored[name] for name in "RGB"]))
    assert np.array_equal(image["alpha"], stored["A"])
    for name in AOVS:
        suffixes = {"normal": "XYZ", "position": "XYZ", "albedo": "RGB", "uv": "UV"}.get(name)
        expected = np.dstack([stored[f"{name}.{suffix}"] for suffix in suffixes]) if suffixes else stored[name]
        assert expected.any() and expected.dtype == image[name].dtype and np.array_equal(image[name], expected)


@pytest.mark.parametrize("transparent", [False, True])
def test_a_notebook_and_the_pixels_show_the_png(still_life, tmp_path, transparent):
    image = still_life.render(transparent=transparent, **SMALL)
    image.save(tmp_path / "a.png")
    assert image._repr_png_() == (tmp_path / "a.png").read_bytes()
    assert image.pixels.shape == (30, 40, 3 + transparent)
    assert np.array_equal(image.pixels, PIL.Image.open(io.BytesIO(image._repr_png_())))


def test_ids_lead_back_to_entities_and_rows(still_life):
    still_life.add_camera((0, -10, 0), (0, 0, 0))
    image = still_life.render(aov=["id", "material"], **SMALL)
    seen = sorted(image.instances.values(), key=lambda entry: entry["box"])
    assert [(entry["name"], entry.get("row")) for entry in seen] == [("ball", 0), ("crate", None), ("ball", 1)]
    assert [still_life.entity(entry["entity"]).name for entry in seen] == ["pair", "crate", "pair"]
    assert all((image["id"] == id).sum() == entry["pixels"] for id, entry in image.instances.items())
    assert {entry["name"] for entry in image.materials.values()} == {"red", None}


@pytest.mark.parametrize("options", [{"orbit": 3}, {"views": 5, "elevation": (10, 50), "radius": (6, 9)}])
def test_each_views_camera_puts_points_on_their_pixels(still_life, options):
    images = list(still_life.render_views(aov=["depth", "position"], **SMALL, **options))
    assert len({tuple(image.camera.camera_to_world_opengl[:3, 3]) for image in images}) == max(
        3, options.get("views", 0)
    )
    for image in images:
        rows, columns = np.nonzero(image["depth"])
        extrinsic = image.camera.world_to_camera_opencv
        local = image["position"][rows, columns] @ extrinsic[:3, :3].T + extrinsic[:3, 3]
        projected = local @ image.camera.intrinsic_matrix.T
        assert len(rows) > 10
        np.testing.assert_allclose(projected[:, :2] / projected[:, 2:], np.c_[columns, rows] + 0.5, atol=0.01)
        np.testing.assert_allclose(local[:, 2], image["depth"][rows, columns], rtol=1e-4)


def test_cameras_may_be_arrays_or_a_file(still_life, tmp_path):
    poses = [still_life.add_camera((x, -9, 3), (0, 0, 0), fov=40).transform for x in (-3, 4)]
    last = still_life.render(size=(32, 32), spp=4).color
    frames = [{"transform_matrix": pose, "camera_angle_x": np.radians(40)} for pose in poses]
    (tmp_path / "t.json").write_text(json.dumps({"frames": frames}, default=np.ndarray.tolist))
    for cameras in (frames, {"frames": frames}, tmp_path / "t.json"):
        images = list(still_life.render_views(cameras=cameras, size=(32, 32), spp=4))
        np.testing.assert_allclose([image.camera.camera_to_world_opengl for image in images], poses, atol=1e-9)
        assert np.abs(images[1].color - last).mean() < 1e-3


def test_a_camera_can_be_chosen_moved_and_given_a_lens(still_life):
    def sharp_pixels():
        return np.isin(still_life.render(size=(60, 30), spp=32, transparent=True)["alpha"], (0, 1)).sum()

    pinhole = still_life.add_camera((0, -10, 0), (0, 0, 0))
    sharp = sharp_pixels()
    blurred = still_life.add_camera((0, -10, 0), (0, 0, 0), aperture=0.5, focus=4)
    assert still_life.camera == blurred and sharp_pixels() < sharp - 100
    still_life.camera = pinhole
    assert sharp_pixels() == sharp
    pinhole.position = (0, -20, 0)
    assert still_life.render(aov="depth", **SMALL)["depth"][15, 20] == pytest.approx(19.5)


def test_a_model_is_posed_at_a_time_of_its_animation(tmp_path):
    (tmp_path / "a.bin").write_bytes(np.array([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 4], "<f4").tobytes())
    accessors = [(0, 3, "VEC3"), (36, 2, "SCALAR"), (44, 2, "VEC3")]
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "buffers": [{"uri": "a.bin", "byteLength": 68}],
        "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "accessors": [
            {"bufferView": 0, "byteOffset": offset, "count": count, "type": kind, "componentType": 5126}
            for offset, count, kind in accessors
        ],
        "animations": [
            {
                "samplers": [{"input": 1, "output": 2}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(model))
    scene = kadray.load(tmp_path / "a.gltf")
    scene.pose(1.5)
    assert scene.cast((0.2, 0.2, 10), (0, 0, -1)).distance == pytest.approx(7)
    assert scene.info()["animation_seconds"] == 2
