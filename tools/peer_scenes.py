"""Scenes that kadray and Mitsuba render alike: matte meshes and their copies, under a lamp or a sky, with z up."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Triple = tuple[float, float, float]
FOV = 45
LAYERS = "albedo,depth,distance,position,uv,normal,id,material"


@dataclass
class Look:
    """A material for each renderer, and what pbrt wants of it in the shape."""

    statement: str
    bsdf: dict[str, Any]
    parameters: str = ""


@dataclass
class Part:
    points: NDArray[Any]
    faces: NDArray[Any]
    color: Triple
    glows: bool = False
    # If it has any, it shows only as these copies: x, y, and a turn in degrees.
    copies: list[Triple] = field(default_factory=list)
    uvs: NDArray[Any] | None = None
    look: Look | None = None

    def material(self) -> Look:
        color = (0, 0, 0) if self.glows else self.color
        matte = {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": rgb(color)}}
        return self.look or Look(f'Material "diffuse" "rgb reflectance" [{spaced(color)}]', matte)

    def write_ply(self, path: Path) -> None:
        points = np.hstack([self.points, self.uvs]) if self.look and self.uvs is not None else self.points
        columns = "".join(f"property float {name}\n" for name in "xyzuv"[: points.shape[1]])
        vertices = f"element vertex {len(points)}\n{columns}"
        faces = f"element face {len(self.faces)}\nproperty list uchar int vertex_indices\n"
        rows = np.zeros(len(self.faces), [("count", "u1"), ("corners", "<i4", 3)])
        rows["count"], rows["corners"] = 3, self.faces
        header = f"ply\nformat binary_little_endian 1.0\n{vertices}{faces}end_header\n"
        path.write_bytes(header.encode() + points.astype("<f4").tobytes() + rows.tobytes())


@dataclass
class Scene:
    eye: Triple
    sky: float
    parts: list[Part]
    # What else there is, for pbrt and for Mitsuba, and the files that it names.
    statements: str = ""
    things: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    size: tuple[int, int] = (480, 360)
    # Mitsuba's sampler wants a square number.
    samples: int = 25
    bounces: int = 6
    has_layers: bool = False
    # Only Mitsuba's volumetric integrator sends shadow rays through cut-outs and media.
    is_see_through: bool = False
    # Its vectorised back end takes minutes to compile thousands of things, so these get the scalar one.
    is_crowded: bool = False

    def write(self, folder: Path) -> None:
        """`scene.pbrt`, and a PLY file for each part."""
        lines = [
            f"Scale -1 1 1 LookAt {spaced(self.eye)} 0 0 1 0 0 1",
            f'Camera "perspective" "float fov" {FOV} PixelFilter "box"',
            f'Film "rgb" "integer xresolution" {self.size[0]} "integer yresolution" {self.size[1]}',
            f'Sampler "zsobol" "integer pixelsamples" {self.samples}',
            f'Integrator "volpath" "integer maxdepth" {self.bounces}',
            "WorldBegin",
            f'LightSource "infinite" "rgb L" [{spaced((self.sky,) * 3)}]' if self.sky else "",
            self.statements,
        ]
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        for number, part in enumerate(self.parts):
            part.write_ply(folder / f"{number}.ply")
            look = part.material().statement
            look += f' AreaLightSource "diffuse" "rgb L" [{spaced(part.color)}]' if part.glows else ""
            block = f'ObjectBegin "{number}" %s ObjectEnd' if part.copies else "AttributeBegin %s AttributeEnd"
            lines.append(
                block % f'{look} Shape "plymesh" "string filename" "{number}.ply" {part.material().parameters}'
            )
            for x, y, turn in part.copies:
                place = f"Translate {x} {y} 0 Rotate {turn} 0 0 1"
                lines.append(f'AttributeBegin {place} ObjectInstance "{number}" AttributeEnd')
        (folder / "scene.pbrt").write_text("\n".join(lines))


def rgb(color: Iterable[float]) -> dict[str, Any]:
    return {"type": "rgb", "value": list(color)}


def spaced(numbers: Iterable[float]) -> str:
    return " ".join(map(str, numbers))


def panel(corner: Triple, first: Triple, second: Triple, color: Triple, glows: bool = False) -> Part:
    """Its front is towards the cross product of its sides."""
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return Part(corner + square @ np.array([first, second]), np.array([[0, 1, 2], [0, 2, 3]]), color, glows, uvs=square)


def knot(steps: int, place: Triple, color: Triple) -> Part:
    """A trefoil of `steps * steps / 4` triangles, two units high."""
    sides = steps // 8
    along, around = np.meshgrid(np.arange(steps), np.arange(sides), indexing="ij")
    t, u = along * math.tau / steps, around * math.tau / sides
    radius = 0.6 + 0.25 * np.cos(3 * t) + 0.14 * np.cos(u)
    points = np.stack([radius * np.cos(2 * t), 0.3 * np.sin(3 * t) + 0.14 * np.sin(u), 1 + radius * np.sin(2 * t)], -1)
    a, b, c, d = ((along + i) % steps * sides + (around + j) % sides for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)])
    faces, uvs = np.stack([a, c, b, a, d, c], -1).reshape(-1, 3), np.stack([t, u / 8], -1).reshape(-1, 2) / math.tau
    return Part(points.reshape(-1, 3) + place, faces, color, uvs=uvs)


def knots(steps: int) -> list[Part]:
    return [knot(steps, (2.2 * x, 1.8 * y, 0), (0.5 + x / 4, 0.5, 0.5 + y / 4)) for x in (-1, 0, 1) for y in (-1, 0, 1)]


def ground(half: float) -> Part:
    return panel((-half, -half, 0), (2 * half, 0, 0), (0, 2 * half, 0), (0.6, 0.6, 0.6))


def table_top() -> Scene:
    lamp = panel((-3, -4, 7), (0, 3, 0), (3, 0, 0), (9, 9, 8), glows=True)
    return Scene((3, -7, 4), 0.2, [ground(40), lamp, *knots(560)])


def room() -> Scene:
    white = (0.75, 0.75, 0.7)
    walls = [panel((x, -7, 0), (0, 14, 0), (0, 0, 4), white) for x in (-7, 7)]
    walls += [panel((-7, y, 0), (14, 0, 0), (0, 0, 4), white) for y in (-7, 7)]
    slats = [panel((x / 4, -7, 3.2), (0.1, 0, 0.2), (0, 14, 0), white) for x in range(-28, 28)]
    lamp = panel((-1, -1, 3.9), (0, 2, 0), (2, 0, 0), (30, 28, 24), glows=True)
    ceiling = panel((-7, -7, 4), (14, 0, 0), (0, 14, 0), white)
    return Scene((4, -6.5, 2.2), 0, [ground(7), ceiling, lamp, *walls, *slats, *knots(320)])


def field_of_copies() -> Scene:
    model = knot(128, (0, 0, 0), (0.3, 0.6, 0.2))
    places = np.random.default_rng(0).uniform([-150, -150, 0], [150, 150, 360], (30_000, 3)).round(3)
    model.copies = [(x, y, turn) for x, y, turn in places.tolist()]
    return Scene((12, -25, 9), 1, [ground(400), model], is_crowded=True)


SCENES = {"table-top": table_top, "room": room, "field": field_of_copies}
