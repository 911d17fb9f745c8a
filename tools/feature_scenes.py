"""A small scene for each feature that kadray and Mitsuba share."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from peer_scenes import Look, Part, Scene, ground, knots, panel, rgb, spaced

Things = dict[str, Any]


def stage(parts: list[Part], statements: str = "", things: Things | None = None, **options: Any) -> Scene:
    lamp = panel((-3, -4, 7), (0, 3, 0), (3, 0, 0), (9, 9, 8), glows=True)
    scene = Scene((3, -7, 4), 0.2, [ground(40), lamp, *parts], statements, things or {}, size=(400, 300), samples=16)
    return replace(scene, **options)


def lit_by(statements: str, things: Things, lamps: list[Part], **options: Any) -> Scene:
    return replace(stage([], statements, things, **options), sky=0, parts=[ground(40), *knots(160), *lamps])


def dressed(statement: str, bsdf: Things, **options: Any) -> Scene:
    return stage([replace(part, look=Look(statement, bsdf)) for part in knots(160)], **options)


def places(count: int, height: float) -> list[list[float]]:
    return list(np.random.default_rng(count).uniform([-4, -3, 0.1], [4, 4, height], (count, 3)).round(3).tolist())


def scraps(count: int, height: float, size: float, glow: float = 0) -> Part:
    """Loose squares, turned every way."""
    sides = np.linalg.qr(np.random.default_rng(1).normal(size=(count, 3, 3)))[0][:, :2] * size
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    points = np.array(places(count, height))[:, None] + square @ sides
    faces = (4 * np.arange(count)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    color = (glow, glow, glow) if glow else (0.3, 0.6, 0.2)
    return Part(points.reshape(-1, 3), faces, color, glow > 0, uvs=np.tile(square, (count, 1)))


def png(levels: NDArray[Any]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = np.pad((levels * 255).astype("u1").reshape(len(levels), -1), [(0, 0), (1, 0)])
    header = struct.pack(">IIBBBBB", levels.shape[1], len(levels), 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 1), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def pattern(side: int, level: Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]) -> dict[str, bytes]:
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    return {"image.png": png(np.repeat(level(x, y)[..., None], 3, -1))}


def ripples() -> dict[str, bytes]:
    return pattern(1024, lambda x, y: 0.5 + 0.4 * np.cos(200 * x) * np.cos(170 * y))


def image(kind: str, more: str = "") -> str:
    return f'Texture "image" "{kind}" "imagemap" "string filename" "image.png" {more}'


BITMAP = {"type": "bitmap", "filename": "image.png"}
GREY = {"type": "twosided", "bsdf": {"type": "diffuse"}}
GREEN = {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": rgb((0.3, 0.6, 0.2))}}


def textured(name: str) -> Scene:
    """Mitsuba has no mipmaps, and filters bilinearly."""
    statement = 'Material "diffuse" "texture reflectance" "image"'
    look = Look(statement, {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": BITMAP}})
    scene = stage(knots(160), image("spectrum", f'"string filter" "{name}"'), files=ripples())
    return replace(scene, parts=[part if part.glows else replace(part, look=look) for part in scene.parts])


def bumpy() -> Scene:
    bsdf = {"type": "bumpmap", "texture": BITMAP, "scale": 0.003, "bsdf": GREY}
    texture = image("float", '"float scale" 0.003')
    return dressed('Material "diffuse" "texture displacement" "image"', bsdf, statements=texture, files=ripples())


def foliage() -> Scene:
    statement = 'Material "diffuse" "rgb reflectance" [0.3 0.6 0.2]'
    look = Look(statement, {"type": "mask", "opacity": BITMAP, "bsdf": GREEN}, '"texture alpha" "image"')
    leaf = pattern(256, lambda x, y: np.abs(y) < 0.6 * (1 - x * x))
    return stage([replace(scraps(30_000, 2.5, 0.15), look=look)], image("float"), files=leaf, is_see_through=True)


def shapes(count: int, statement: str, shape: Callable[[float, float, float], Things]) -> Scene:
    spots = places(count, 2)
    lines = [f"AttributeBegin Translate {spaced(spot)} {statement} AttributeEnd" for spot in spots]
    things = {f"shape{number}": {**shape(*spot), "bsdf": GREY} for number, spot in enumerate(spots)}
    return stage([], "\n".join(lines), things, is_crowded=count > 100)


def spheres(count: int) -> Scene:
    radius = round(2 * count**-0.4, 3)
    statement = f'Shape "sphere" "float radius" {radius}'
    return shapes(count, statement, lambda *center: {"type": "sphere", "center": center, "radius": radius})


def cylinders() -> Scene:
    statement = 'Shape "cylinder" "float radius" 0.3 "float zmin" 0 "float zmax" 1'
    return shapes(
        30, statement, lambda x, y, z: {"type": "cylinder", "p0": [x, y, z], "p1": [x, y, z + 1], "radius": 0.3}
    )


def hair() -> Scene:
    bends = np.random.default_rng(2).normal(0, 0.08, (20_000, 4, 3)) + np.arange(4)[:, None] * [0, 0, 0.8]
    strands = (np.array(places(len(bends), 0.1))[:, None] + bends - [0, 0, 0.8]).round(3)
    kind = '"string basis" "bspline" "string type" "cylinder" "float width" 0.01'
    lines = [f'Shape "curve" {kind} "point3 P" [{spaced(strand.flat)}]' for strand in strands]
    listing = "\n".join("".join(f"{spaced(point)} 0.005\n" for point in strand) for strand in strands)
    things = {"hair": {"type": "bsplinecurve", "filename": "hair.txt", "bsdf": GREY}}
    # Mitsuba's vectorised back end crashes on these curves.
    return stage([], "\n".join(lines), things, files={"hair.txt": listing.encode()}, is_crowded=True)


def fog() -> Scene:
    statements = """MakeNamedMedium "fog" "string type" "homogeneous" "rgb sigma_a" [.1 .1 .1] "rgb sigma_s" [.4 .4 .4]
        AttributeBegin MediumInterface "fog" "" Material "interface"
        Translate 0 0 1 Shape "sphere" "float radius" 3 AttributeEnd"""
    medium = {"type": "homogeneous", "sigma_t": 0.5, "albedo": 0.8}
    ball = {"type": "sphere", "center": [0, 0, 1], "radius": 3, "bsdf": {"type": "null"}, "interior": medium}
    return stage(knots(160), statements, {"fog": ball}, is_see_through=True)


def bulbs(count: int) -> Scene:
    spots, power = [[x, y, z + 2] for x, y, z in places(count, 3)], [30 / count] * 3
    lines = [f'LightSource "point" "point3 from" [{spaced(spot)}] "rgb I" [{spaced(power)}]' for spot in spots]
    things = {f"bulb{n}": {"type": "point", "position": spot, "intensity": rgb(power)} for n, spot in enumerate(spots)}
    return lit_by("\n".join(lines), things, [], is_crowded=count > 100)


def sky_map() -> Scene:
    """The two lay the image out differently, so it is fine-grained and alike all over."""
    things = {"sky": {"type": "envmap", "filename": "image.png"}}
    return lit_by('LightSource "infinite" "string filename" "image.png"', things, [], files=ripples())


ROUGH = '"float roughness" 0.2 "bool remaproughness" false'
GGX = {"distribution": "ggx", "alpha": 0.2}
METAL = {"eta": rgb((0.2, 0.9, 1.1)), "k": rgb((3.9, 2.4, 2.1))}
CONDUCTOR = 'Material "conductor" "rgb eta" [0.2 0.9 1.1] "rgb k" [3.9 2.4 2.1] '
GLASS = {"int_ior": 1.5, "ext_ior": 1.0}


def mixed() -> Scene:
    parts = 'MakeNamedMaterial "a" "string type" "diffuse" MakeNamedMaterial "b" "string type" "dielectric"'
    bsdf = {"type": "blendbsdf", "weight": 0.5, "a": GREY, "b": {"type": "dielectric", **GLASS}}
    return dressed('Material "mix" "string materials" ["a" "b"] "float amount" 0.5', bsdf, statements=parts)


SCENES: dict[str, Callable[[], Scene]] = {
    "matte": lambda: stage(knots(160)),
    "mirror": lambda: dressed(CONDUCTOR, {"type": "conductor", **METAL}),
    "rough metal": lambda: dressed(CONDUCTOR + ROUGH, {"type": "roughconductor", **METAL, **GGX}),
    "glass": lambda: dressed('Material "dielectric"', {"type": "dielectric", **GLASS}),
    "rough glass": lambda: dressed('Material "dielectric" ' + ROUGH, {"type": "roughdielectric", **GLASS, **GGX}),
    "thin glass": lambda: dressed('Material "thindielectric"', {"type": "thindielectric", **GLASS}),
    "coated": lambda: dressed('Material "coateddiffuse" ' + ROUGH, {"type": "roughplastic", **GLASS, **GGX}),
    "mix": mixed,
    "bilinear": lambda: textured("bilinear"),
    "trilinear": lambda: textured("trilinear"),
    "EWA": lambda: textured("ewa"),
    "bump map": bumpy,
    "alpha foliage": foliage,
    "30 spheres": lambda: spheres(30),
    "20,000 spheres": lambda: spheres(20_000),
    "cylinders": cylinders,
    "hair": hair,
    "fog": fog,
    "sky map": sky_map,
    "4 bulbs": lambda: bulbs(4),
    "10,000 bulbs": lambda: bulbs(10_000),
    "10,000 lamps": lambda: lit_by("", {}, [scraps(10_000, 6, 0.03, glow=30)]),
    "direct light": lambda: stage(knots(160), bounces=1),
    "4K, all layers": lambda: stage(knots(160), size=(3840, 2160), samples=1, has_layers=True),
    "thumbnail": lambda: stage(knots(160), size=(64, 64)),
}
