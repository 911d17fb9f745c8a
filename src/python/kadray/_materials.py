"""Textures and materials."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._core import Component, SceneCore
from ._entity import Entity
from .errors import InvalidError

Input = ArrayLike | Entity
Picture = ArrayLike | os.PathLike[str]

_WRAPS = {"repeat": "Repeat", "clamp": "Clamp", "mirror": "Mirror", "black": "Black"}
_FILTERS = {
    "nearest": "Point",
    "bilinear": "Bilinear",
    "trilinear": "Trilinear",
    "ewa": {"Ewa": {"max_anisotropy": 8.0}},
}
_CHANNELS = {name: name.title() for name in ("color", "red", "green", "blue", "alpha", "luminance")}


def picture(image: Picture) -> str | NDArray[np.uint8] | NDArray[np.float32]:
    """A path, or texels as the extension takes them."""
    if isinstance(image, str | os.PathLike):
        return os.fspath(image)
    shapes: list[_arrays.Shape] = [(None, None), *((None, None, channels) for channels in (1, 2, 3, 4))]
    texels = np.atleast_3d(_arrays.numbers("image", image, *shapes))
    if texels.dtype.kind in "bf":
        return _arrays.finite("image", texels, np.float32)
    _arrays.require(
        (texels >= 0) & (texels <= np.int64(255)), "image", "is not from 0 to 255: give deeper ones as floats"
    )
    return _arrays.native(texels, np.uint8)


class Materials(SceneCore):
    """The part of `Scene` that makes textures and materials."""

    def add_texture(
        self,
        image: Picture,
        *,
        srgb: bool = True,
        channel: Literal["color", "red", "green", "blue", "alpha", "luminance"] = "color",
        wrap: Literal["repeat", "clamp", "mirror", "black"] = "repeat",
        filter: Literal["nearest", "bilinear", "trilinear", "ewa"] = "bilinear",
        repeat: ArrayLike = 1.0,
        name: str | None = None,
    ) -> Entity:
        """An image, from a file or an array of 1 to 4 channels whose first row is the top.

        Integers are from 0 to 255, and sRGB unless `srgb` is false. Floats are linear. It covers the unit square of a
        shape's uv, `repeat` times along each.
        """
        fields = {
            "mapping": {
                "Uv": {"scale": _arrays.vector("repeat", repeat, 2, or_number=True).tolist(), "offset": [0, 0]}
            },
            "filter": _arrays.choice("filter", filter, _FILTERS),
            "wrap": _arrays.choice("wrap", wrap, _WRAPS),
            "channel": _arrays.choice("channel", channel, _CHANNELS),
            "scale": 1.0,
            "invert": False,
        }
        bitmap = self._native.add_bitmap(picture(image), "Srgb" if srgb else "Linear")
        return self._spawn("texture", name, {"Texture": {"Image": {"bitmap": bitmap, **fields}}})

    def add_vertex_colors(self, *, name: str | None = None) -> Entity:
        """A texture that shows the `colors` of whichever mesh it is on."""
        return self._spawn("texture", name, {"Texture": "VertexColor"})

    def add_material(
        self,
        color: Input = 0.5,
        *,
        roughness: Input = 0.5,
        metallic: Input = 0.0,
        transmission: Input = 0.0,
        ior: float = 1.5,
        specular: Input = 1.0,
        clearcoat: Input = 0.0,
        clearcoat_roughness: Input = 0.0,
        normal_map: Entity | None = None,
        name: str | None = None,
    ) -> Entity:
        """glTF's blend of paint, metal and glass. Each input is a texture, or numbers from 0 to 1."""
        shares = {
            "roughness": roughness,
            "metallic": metallic,
            "transmission": transmission,
            "specular": specular,
            "clearcoat": clearcoat,
            "clearcoat_roughness": clearcoat_roughness,
        }
        fields = {key: self._input(key, value) for key, value in shares.items()}
        principled = {
            "base_color": self._input("color", color),
            "eta": {"Constant": [_arrays.positive("ior", ior)] * 3},
            "specular_color": {"Constant": [1.0] * 3},
            "is_solid": True,
        }
        return self._material({"Principled": principled | fields}, normal_map, name)

    def add_matte(self, color: Input = 0.5, *, normal_map: Entity | None = None, name: str | None = None) -> Entity:
        """A material without any gloss, which is the quickest to render."""
        return self._material({"Diffuse": {"reflectance": self._input("color", color)}}, normal_map, name)

    def add_unlit(self, color: Input, *, name: str | None = None) -> Entity:
        """A material that shows its colour whatever the lighting."""
        return self._material({"Unlit": {"color": self._input("color", color)}}, None, name)

    def _material(self, material: dict[str, Any], normal_map: Entity | None, name: str | None) -> Entity:
        components: list[Component] = [{"Material": material}]
        if normal_map is not None:
            components.append({"Relief": {"NormalMap": self._own("normal_map", normal_map, "texture")}})
        return self._spawn("material", name, *components)

    def _input(self, name: str, value: Input) -> dict[str, Any]:
        if isinstance(value, Entity):
            return {"Texture": self._own(name, value, "texture")}
        if isinstance(value, str | os.PathLike):
            raise InvalidError(f"{name} must be numbers or a texture, which add_texture makes from a file")
        return {"Constant": _arrays.color(name, value, 1.0)}
