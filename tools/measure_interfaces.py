#!/usr/bin/env python3
"""Times a scene for each feature from its file to an image, through the command line, Rust and Python.

Needs `cargo build --release --bins --example render_file` and `pip install .`. Run it on an idle machine.
"""

import argparse
import importlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from feature_scenes import SCENES
from measure_scale import RELEASE, print_header, print_row
from peer_scenes import LAYERS, knot

kadray: Any = importlib.import_module("kadray")


def seconds(work: Callable[[], object]) -> str:
    """The best of three runs."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        runs.append(time.perf_counter() - started)
    return f"{min(runs):.3f}"


def time_scene(name: str, programs: Path, folder: Path) -> None:
    scene, file, image = SCENES[name](), folder / "scene.pbrt", folder / "image.exr"
    scene.write(folder)
    layers = [LAYERS] if scene.has_layers else []
    command = [programs / "kadray", "render", "--quiet", file, "-o", image, *(f"--aov={names}" for names in layers)]
    example = [programs / "examples" / "render_file", file, image, *layers]
    print_row(
        name,
        seconds(lambda: subprocess.run(list(map(str, command)), check=True)),
        seconds(lambda: subprocess.run(list(map(str, example)), check=True)),
        seconds(lambda: kadray.load(file).render(aov=LAYERS.split(",") if layers else []).save(image)),
    )


def time_arrays(count: int) -> None:
    mesh, random = knot(int(2 * count**0.5), (0, 0, 0), (1, 1, 1)), np.random.default_rng(0)
    places = random.uniform(-1, 1, (count, 3))

    def with_mesh() -> Any:
        scene = kadray.Scene()
        scene.add_mesh(mesh.points, mesh.faces)
        scene.info()
        return scene

    def with_copies() -> None:
        scene = kadray.Scene()
        ball = scene.add_prototype()
        scene.add_sphere(0.001, parent=ball)
        scene.add_instances(ball, positions=places)
        scene.info()

    built = with_mesh()
    casting = seconds(lambda: built.cast((0, -3, 0), places + np.array([0, 3, 1])))
    print_row(f"{count:,}", seconds(with_mesh), seconds(with_copies), casting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(SCENES), help=f"any of: {'; '.join(SCENES)}")
    parser.add_argument("--programs", type=Path, default=RELEASE, help="the folder of the release build")
    arguments = parser.parse_args()
    print_header("Scene", "Command s", "Rust s", "Python s")
    for name in arguments.scenes:
        with tempfile.TemporaryDirectory() as folder:
            time_scene(name, arguments.programs, Path(folder))
    print_header("From NumPy", "Triangles s", "Copies s", "Rays s")
    for count in (100, 1_000_000):
        time_arrays(count)


if __name__ == "__main__":
    main()
