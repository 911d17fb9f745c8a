"""Bad input is an exception, and leaves the scene as it was."""

import pickle

import numpy as np
import pytest

import kadray

TRIANGLE = np.eye(3)
FACE = [[0, 1, 2]]

REFUSED = {
    r"vertices must have the shape \(N, 3\)": lambda s, p: s.add_mesh(np.zeros((3, 2)), FACE),
    r"vertices\[1\] is not finite": lambda s, p: s.add_mesh([[0, 0, 0], [0, np.nan, 0], [1, 1, 1]], FACE),
    r"vertices\[2\] is not finite": lambda s, p: s.add_mesh([[0, 0, 0], [0, 1, 0], [1e300, 1, 1]], FACE),
    "not an array of numbers": lambda s, p: s.add_mesh([[0, 0, 0], [0]], FACE),
    "real numbers": lambda s, p: s.add_mesh(TRIANGLE * 1j, FACE),
    r"faces\[1\] is not an index below 3": lambda s, p: s.add_mesh(TRIANGLE, [[0, 1, 2], [0, 1, -1]]),
    r"faces\[0\] is not an index": lambda s, p: s.add_mesh(TRIANGLE, [[0, 1, 2**32 + 2]]),
    "not a whole number": lambda s, p: s.add_mesh(TRIANGLE, [[0, 1, 1.5]]),
    r"uvs must have the shape \(3, 2\)": lambda s, p: s.add_mesh(TRIANGLE, FACE, uvs=np.zeros((4, 2))),
    "radius must be above 0": lambda s, p: s.add_sphere(-1),
    "position is not finite|position.0. is not finite": lambda s, p: s.add_box(position=(np.inf, 0, 0)),
    "not both": lambda s, p: s.add_box(transform=np.eye(4), scale=2),
    "last column": lambda s, p: s.add_box(transform=np.eye(4) + np.eye(4, k=-3)),
    "without a length": lambda s, p: s.add_box(rotation=(0, 0, 0, 0)),
    "from another scene": lambda s, p: s.add_box(material=kadray.Scene().add_matte()),
    "material must be a material": lambda s, p: s.add_box(material=p),
    "emission must be at least 0": lambda s, p: s.add_box(emission=-1),
    "color must be at most 1": lambda s, p: s.add_material((255, 0, 0)),
    "add_texture makes": lambda s, p: s.add_material("wood.png"),
    "no pixels": lambda s, p: s.add_texture(np.zeros((0, 4, 3))),
    "from 0 to 255": lambda s, p: s.add_texture([[256]]),
    "wrap must be one of": lambda s, p: s.add_texture([[1]], wrap="tile"),
    "height": lambda s, p: s.add_height_field([[1]]),
    "either transforms": lambda s, p: s.add_instances(p),
    r"transforms\[0\] is not finite": lambda s, p: s.add_instances(p, np.full((1, 4, 4), np.nan)),
    r"positions\[199999\]": lambda s, p: s.add_instances(p, positions=np.r_[np.zeros((199_999, 3)), [[np.nan] * 3]]),
    r"choices\[1\]": lambda s, p: s.add_instances([p, p], positions=np.eye(3), choices=[0, 2, 1]),
    "choices must say": lambda s, p: s.add_instances([p, p], positions=np.eye(3)),
    "copy of itself": lambda s, p: s.add_instance(p, parent=p),
    "cannot be removed": lambda s, p: p.remove(),
    "has no place": lambda s, p: p.place((1, 2, 3)),
    "position to target is zero": lambda s, p: s.add_camera((1, 1, 1), (1, 1, 1)),
    "singular": lambda s, p: s.add_camera(transform=np.zeros((3, 4))),
    "fov must be at most": lambda s, p: s.add_camera((1, 1, 1), (0, 0, 0), fov=200),
    r"directions\[1\] has no length": lambda s, p: s.cast((0, 0, 0), [(0, 0, 1), (0, 0, 0)]),
    r"origins\[0\] is not finite": lambda s, p: s.occluded((np.nan, 0, 0), (0, 0, 1)),
    "do not broadcast": lambda s, p: s.cast(np.zeros((2, 3)), np.ones((3, 3))),
    "max_distance": lambda s, p: s.cast((0, 0, 0), (0, 0, 1), np.nan),
    "spp": lambda s, p: s.render(spp=0),
    "too large": lambda s, p: s.render(size=(60_000, 60_000)),
    "colour": lambda s, p: s.render(aov=["colour"]),
    "seed|NaN|nan": lambda s, p: s.render(seed=np.nan),
    "threads": lambda s, p: kadray.set_threads(0),
}


@pytest.mark.parametrize("message", REFUSED)
def test_nonsense_is_refused_at_once(scene, message):
    prototype = scene.add_prototype()
    scene.add_sphere()
    before = scene.entities()
    with pytest.raises(kadray.InvalidError, match=message):
        REFUSED[message](scene, prototype)
    assert scene.entities() == before
    assert scene.render(size=(4, 4), spp=1).color.any()


def test_an_unknown_or_misplaced_keyword_is_a_type_error(scene, scenes):
    with pytest.raises(TypeError, match="positon"):
        scene.add_sphere(positon=(0, 0, 0))
    with pytest.raises(TypeError, match="samples"):
        kadray.load(scenes / "cornell-box.pbrt", samples=4)
    with pytest.raises(TypeError, match="load"):
        scene.render(lights="studio")


def test_files_that_are_missing_or_damaged(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.obj") as missing:
        kadray.load(tmp_path / "absent.obj")
    assert isinstance(missing.value, kadray.Error) and missing.value.path == tmp_path / "absent.obj"
    (tmp_path / "bad.pbrt").write_text("WorldBegin\n  Nonsense 1\n")
    with pytest.raises(kadray.FormatError, match="bad.pbrt:2:3") as damaged:
        kadray.load(tmp_path / "bad.pbrt")
    sent = pickle.loads(pickle.dumps(damaged.value))
    assert (sent.line, sent.column, str(sent)) == (2, 3, str(damaged.value))


def test_a_damaged_model_leaves_nothing_behind(scene, tmp_path):
    (tmp_path / "bad.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2 9\n")
    before = scene.entities()
    with pytest.raises(kadray.FormatError):
        scene.load_prototype(tmp_path / "bad.obj")
    assert scene.entities() == before


def test_a_scene_that_cannot_be_built_can_be_mended(scene):
    first, second = scene.add_prototype("first"), scene.add_prototype()
    scene.add_sphere(parent=second)
    scene.add_instance(second, parent=first)
    circle = scene.add_instance(first, parent=second)
    scene.add_instance(first)
    with pytest.raises(kadray.InvalidError, match="itself"):
        scene.cast((0, 0, 5), (0, 0, -1))
    circle.remove()
    assert scene.cast((0, 0, 5), (0, 0, -1)).distance == 4


def test_what_is_not_there_is_a_lookup_error(scene):
    scene.add_box(name="twin")
    scene.add_matte(name="twin")
    for look_up in (lambda: scene.find("nobody"), lambda: scene.entity(-1), lambda: scene.render(size=(2, 2))["depth"]):
        with pytest.raises(kadray.NotFoundError):
            look_up()
    with pytest.raises(kadray.InvalidError, match="2 entities"):
        scene.find("twin")
    assert scene.find("twin", "material").kind == "material"


def test_an_approximation_must_be_allowed_and_is_a_warning(tmp_path):
    (tmp_path / "hair.pbrt").write_text('WorldBegin\nMaterial "hair"\nShape "sphere"\n')
    with pytest.raises(kadray.FormatError, match="hair"):
        kadray.load(tmp_path / "hair.pbrt")
    with pytest.warns(kadray.SceneWarning, match="approximated.*hair"):
        kadray.load(tmp_path / "hair.pbrt", approximate=True)
