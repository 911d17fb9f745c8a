"""A rendered image, its AOVs and its camera."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from .errors import NotFoundError


@dataclass(frozen=True, eq=False)
class Calibration:
    """The camera of an image, under the names of transforms.json. Pixel (0, 0) reaches from 0 to 1."""

    camera_model: str
    """`OPENCV` (a pinhole), `ORTHOPHOTO`, `EQUIRECTANGULAR` or `EQUAL_AREA`."""
    intrinsic_matrix: NDArray[np.float64]
    """OpenCV's K."""
    camera_to_world_opengl: NDArray[np.float64]
    """With x to the right, y up, and the view along -z."""
    camera_to_world_opencv: NDArray[np.float64]
    """With x to the right, y down, and the view along z."""
    world_to_camera_opencv: NDArray[np.float64]
    """The inverse of that: OpenCV's extrinsic matrix."""
    mirrored: bool
    """Whether the pose holds a reflection, as that of a pbrt scene usually does."""


class Image:
    """What `Scene.render` gives. Arrays are indexed [row, column] from the top left.

    They are yours to change, and `save` writes the image as it was rendered.
    """

    def __init__(self, native: _native.Image) -> None:
        self._native = native
        self._layers: dict[str, NDArray[Any]] = {}

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._native.size()

    @cached_property
    def color(self) -> NDArray[np.float32]:
        """Linear red, green and blue, as in an EXR. With `transparent` they are premultiplied by `image["alpha"]`."""
        return self._shaped(self._native.color())

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """The bytes of a PNG: tone-mapped sRGB, and with `transparent` a fourth channel of straight alpha."""
        return self._shaped(self._native.levels())

    @property
    def aovs(self) -> list[str]:
        """The names that it can be indexed by."""
        return self._native.aovs()

    def __getitem__(self, name: str) -> NDArray[Any]:
        """An AOV: `uint32` for `id` and `material`, else `float32`."""
        if name not in self:
            keyword = "transparent=True" if name == "alpha" else f"aov=[{name!r}]"
            raise NotFoundError(f"the image has no {name!r}: render it with {keyword}")
        if name not in self._layers:
            self._layers[name] = self._shaped(self._native.aov(name))
        return self._layers[name]

    def __contains__(self, name: object) -> bool:
        return name in self.aovs

    @cached_property
    def instances(self) -> dict[int, dict[str, Any]]:
        """For each visible value of `image["id"]`: its `name`, `entity`, `pixels`, `box` and, for a copy, `row`."""
        return self._table("id", "instances")

    @cached_property
    def materials(self) -> dict[int, dict[str, Any]]:
        """The same for `image["material"]`."""
        return self._table("material", "materials")

    @cached_property
    def camera(self) -> Calibration:
        """Its matrices."""
        stored = self._native.calibration()
        values = (stored[name] for name in Calibration.__annotations__)
        fields: list[Any] = [np.array(value) if isinstance(value, list | tuple) else value for value in values]
        return Calibration(*fields)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .png, .exr, .jpg or .pfm, with its AOVs, as `kadray render` does."""
        self._native.save(path)

    def _shaped(self, flat: NDArray[Any]) -> NDArray[Any]:
        width, height = self.size
        return flat.reshape((height, width) if flat.size == width * height else (height, width, -1))

    def _table(self, aov: str, key: str) -> dict[int, dict[str, Any]]:
        if aov not in self:
            raise NotFoundError(f"the image has no table of {key}: render it with aov=[{aov!r}]")
        return {entry["id"]: entry for entry in self._native.id_table()[key]}

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.color.astype(np.float32 if dtype is None else dtype, copy=bool(copy))

    def _repr_png_(self) -> bytes:
        return self._native.png()

    def __repr__(self) -> str:
        return f"<kadray.Image: {', '.join(['{}x{}'.format(*self.size), *self.aovs])}>"
