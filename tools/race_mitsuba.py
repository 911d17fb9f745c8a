#!/usr/bin/env python3
"""Renders generated scenes with kadray and with Mitsuba 3, prints a table and draws a chart.

Needs Linux, `cargo build --release`, `pip install mitsuba numpy`, and LLVM for Mitsuba's vectorised back end.
Run it on an idle machine.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import feature_scenes
import numpy as np
import peer_scenes
from measure_scale import RELEASE, print_header, print_row

SCENES = peer_scenes.SCENES | feature_scenes.SCENES
MITSUBAS_LAYERS = "a:albedo,d:depth,p:position,u:uv,g:geo_normal,n:sh_normal,t:prim_index,s:shape_index"
COLORS = {"Sampling": "#1f6fb2", "Equal noise": "#2a9d6a", "Whole job": "#e08a1e", "Memory": "#8a5fb0"}


@dataclass
class Figures:
    sampling: float
    job: float
    megabytes: float
    noise: float
    mean: float


def render_in_mitsuba(name: str, folder: Path, seed: int) -> None:
    scene = SCENES[name]()
    os.chdir(folder)
    mi: Any = importlib.import_module("mitsuba")
    mi.set_variant("scalar_rgb" if scene.is_crowded else "llvm_ad_rgb")
    transform, (width, height) = mi.ScalarTransform4f, scene.size
    film = {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}}
    sampler = {"type": "multijitter", "sample_count": scene.samples}
    view = {
        "fov": peer_scenes.FOV,
        "fov_axis": "smaller",
        "to_world": transform().look_at(scene.eye, [0, 0, 1], [0, 0, 1]),
    }
    paths = {"type": "volpath" if scene.is_see_through else "path", "max_depth": scene.bounces + 1}
    integrator = {"type": "aov", "aovs": MITSUBAS_LAYERS, "paths": paths} if scene.has_layers else paths
    things: dict[str, Any] = {"type": "scene", "integrator": integrator, **scene.things}
    things["camera"] = {"type": "perspective", "film": film, "sampler": sampler, **view}
    things |= {"sky": {"type": "constant", "radiance": {"type": "rgb", "value": scene.sky}}} if scene.sky else {}
    for number, part in enumerate(scene.parts):
        mesh = {"type": "ply", "filename": f"{number}.ply", "face_normals": True, "bsdf": part.material().bsdf}
        mesh |= {"emitter": {"type": "area", "radiance": peer_scenes.rgb(part.color)}} if part.glows else {}
        things[f"part{number}"] = {"type": "shapegroup", "mesh": mesh} if part.copies else mesh
        for copy, (x, y, turn) in enumerate(part.copies):
            place, group = (
                transform().translate([x, y, 0]).rotate([0, 0, 1], turn),
                {"type": "ref", "id": f"part{number}"},
            )
            things[f"copy{number}_{copy}"] = {"type": "instance", "group": group, "to_world": place}
    loaded = mi.load_dict(things)
    started = time.perf_counter()
    pixels = np.array(mi.render(loaded, seed=seed))
    seconds = time.perf_counter() - started
    mi.Bitmap(np.ascontiguousarray(pixels[..., :3])).write("image.pfm")
    if scene.has_layers:
        mi.Bitmap(pixels).write("layers.exr")
    (folder / "stats.json").write_text(json.dumps({"seconds": {"render": seconds}}))


def measure(command: list[object], folder: Path) -> Figures:
    """The better of two runs, whose seeds also give the noise."""
    runs, images = [], []
    for seed in (1, 2):
        started = time.perf_counter()
        process = subprocess.Popen([*map(str, command), "--seed", str(seed)])
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {command}")
        stats = json.loads((folder / "stats.json").read_text())
        # The usage counts this script's own peak too, which kadray's figure does not.
        peak = stats.get("peak_bytes", usage.ru_maxrss * 1024)
        runs.append((stats["seconds"]["render"], time.perf_counter() - started, peak / 1e6))
        images.append(np.frombuffer((folder / "image.pfm").read_bytes().split(b"\n", 3)[3], "<f4"))
    level = (images[0] + images[1]) / 2
    noise = np.mean((images[0] - images[1]) ** 2 / 2 / (level + 0.1 * level.mean()) ** 2)
    sampling, job, megabytes = map(min, zip(*runs, strict=True))
    return Figures(sampling, job, megabytes, float(noise), float(level.mean()))


def draw(ratios: dict[str, list[float]], path: Path) -> None:
    left, unit = 200, 380 / max(2.5, *(ratio for row in ratios.values() for ratio in row))
    marks, y = ['<text x="10" y="20" font-weight="bold">How many times better kadray is than Mitsuba 3</text>'], 36
    for name, row in ratios.items():
        marks.append(f'<text x="10" y="{y + 13}" font-weight="bold">{name}</text>')
        for (label, color), ratio in zip(COLORS.items(), row, strict=True):
            marks.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label}</text>')
            marks.append(f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="16" fill="{color}"/>')
            marks.append(f'<text x="{left + ratio * unit + 6:.0f}" y="{y + 13}">{ratio:.1f}x</text>')
            y += 20
        y += 12
    marks.append(f'<path d="M{left + unit:.0f} 30V{y - 8}" stroke="black" stroke-dasharray="3"/>')
    frame = f'xmlns="http://www.w3.org/2000/svg" width="640" height="{y}" font-family="sans-serif" font-size="13"'
    path.write_text(
        "\n".join([f"<svg {frame}>", '<rect width="100%" height="100%" fill="white"/>', *marks, "</svg>\n"])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"by default three large ones; or any of: {'; '.join(SCENES)}")
    parser.add_argument("--features", action="store_true", help="a small scene for each feature instead")
    parser.add_argument("--kadray", type=Path, default=RELEASE / "kadray")
    parser.add_argument("--chart", type=Path, help="draws the ratios into this SVG file")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        render_in_mitsuba(arguments.peer[0], Path(arguments.peer[1]), arguments.seed)
        return
    print_header("Scene", "Sampling s", "Mitsuba's", *COLORS, "Brightness")
    ratios = {}
    for name in arguments.scenes or (feature_scenes if arguments.features else peer_scenes).SCENES:
        with tempfile.TemporaryDirectory() as temporary:
            folder, scene = Path(temporary), SCENES[name]()
            scene.write(folder)
            files = [folder / "scene.pbrt", "-o", folder / "image.pfm", "--stats", folder / "stats.json"]
            layers = ["--aov", peer_scenes.LAYERS] if scene.has_layers else []
            own = measure([arguments.kadray, "render", "--quiet", *files, *layers], folder)
            peer = measure([sys.executable, __file__, "--peer", name, folder], folder)
        speed = peer.sampling / own.sampling
        ratios[name] = [speed, speed * peer.noise / own.noise, peer.job / own.job, peer.megabytes / own.megabytes]
        times = [f"{figures.sampling:.2f}" for figures in (own, peer)]
        print_row(name, *times, *(f"{ratio:.2f}x" for ratio in ratios[name]), f"{own.mean / peer.mean:.3f}")
    if arguments.chart:
        draw(ratios, arguments.chart)


if __name__ == "__main__":
    main()
