"""Meshes and analytic shapes."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._core import Component, Placement
from ._entity import Entity
from ._materials import Input, Materials
from ._transforms import Matrix

_WHOLE = 360.0


class Surface(Placement, total=False):
    """The keywords of shapes."""

    emission: ArrayLike | None
    opacity: Input | None


class Shapes(Materials):
    """The part of `Scene` that makes shapes. All take the keywords of `Surface`."""

    def add_mesh(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        **surface: Unpack[Surface],
    ) -> Entity:
        """Triangles or quadrilaterals over shared vertices, with their corners anticlockwise from the front.

        `colors` are linear floats, or sRGB integers from 0 to 255. Without a material they show as matte paint.
        """
        given = _arrays.numbers("vertices", vertices, (None, 3))
        count = len(given)
        corners = _arrays.indices("faces", _arrays.numbers("faces", faces, (None, 3), (None, 4)), count)
        if corners.shape[1] == 4:
            corners = _arrays.native(corners[:, [0, 1, 2, 0, 2, 3]], np.uint32)
        origin = _far_middle(given)
        positions = _arrays.finite("vertices", given if origin is None else given - origin, np.float32)
        attributes = [
            None if values is None else _arrays.finite(name, _arrays.numbers(name, values, (count, width)), np.float32)
            for name, values, width in [("normals", normals, 3), ("uvs", uvs, 2)]
        ]
        linear = None if colors is None else _linear(_arrays.numbers("colors", colors, (count, 3), (count, 4))[:, :3])
        components = self._surface(surface, origin)
        mesh = self._native.add_mesh(positions, corners, attributes[0], attributes[1], linear)
        if colors is not None and surface.get("material") is None:
            components.append({"MaterialRef": self.add_matte(self.add_vertex_colors())._bits})
        entity = self._shape({"Mesh": mesh}, components)
        if origin is not None:
            self._anchors[entity._bits] = origin
        return entity

    def add_height_field(self, heights: ArrayLike, **surface: Unpack[Surface]) -> Entity:
        """Heights along z over the square from (0, 0) to (1, 1), indexed [y, x]. It needs no tree."""
        grid = _arrays.finite("heights", _arrays.numbers("heights", heights, (None, None)), np.float32)
        components = self._surface(surface)
        return self._shape(
            {"HeightField": self._native.add_height_field(grid.shape[1], grid.shape[0], grid)}, components
        )

    def add_sphere(self, radius: float = 1.0, **surface: Unpack[Surface]) -> Entity:
        """A sphere round its origin."""
        radius = _arrays.positive("radius", radius)
        sphere = {"radius": radius, "heights": [-radius, radius], "sweep": _WHOLE}
        return self._shape({"Sphere": sphere}, self._surface(surface))

    def add_box(self, size: ArrayLike = 1.0, **surface: Unpack[Surface]) -> Entity:
        """A box round its origin, with these sides along x, y and z."""
        half = [side / 2 for side in _sides(size, 3)]
        return self._shape({"Box": {"min": [-side for side in half], "max": half}}, self._surface(surface))

    def add_rectangle(self, size: ArrayLike = 1.0, **surface: Unpack[Surface]) -> Entity:
        """A rectangle round its origin that faces +z."""
        return self._shape({"Rectangle": {"size": _sides(size, 2)}}, self._surface(surface))

    def add_disk(self, radius: float = 1.0, inner_radius: float = 0.0, **surface: Unpack[Surface]) -> Entity:
        """A disk or a ring that faces +z."""
        radius = _arrays.positive("radius", radius)
        hole = _arrays.number("inner_radius", inner_radius, 0.0, radius)
        disk = {"radius": radius, "inner_radius": hole, "height": 0.0, "sweep": _WHOLE}
        return self._shape({"Disk": disk}, self._surface(surface))

    def add_cylinder(self, radius: float = 1.0, height: float = 1.0, **surface: Unpack[Surface]) -> Entity:
        """An open tube from its origin along +z."""
        heights = [0.0, _arrays.positive("height", height)]
        cylinder = {"radius": _arrays.positive("radius", radius), "heights": heights, "sweep": _WHOLE}
        return self._shape({"Cylinder": cylinder}, self._surface(surface))

    def add_cone(self, radius: float = 1.0, height: float = 1.0, **surface: Unpack[Surface]) -> Entity:
        """An open cone with its rim round its origin and its tip along +z."""
        cone = {"radius": _arrays.positive("radius", radius), "height": _arrays.positive("height", height)}
        return self._shape({"Cone": cone | {"sweep": _WHOLE}}, self._surface(surface))

    def add_torus(self, ring_radius: float = 1.0, tube_radius: float = 0.25, **surface: Unpack[Surface]) -> Entity:
        """A ring round the z axis."""
        ring, tube = _arrays.positive("ring_radius", ring_radius), _arrays.positive("tube_radius", tube_radius)
        torus = {"ring_radius": ring, "tube_radius": tube, "sweep": _WHOLE}
        return self._shape({"Torus": torus}, self._surface(surface))

    def _surface(self, surface: Surface, origin: Matrix | None = None) -> list[Component]:
        rest = surface.copy()
        emission, opacity = rest.pop("emission", None), rest.pop("opacity", None)
        components = self._placed(rest, origin)
        if emission is not None:
            glow = {"radiance": _arrays.color("emission", emission), "two_sided": False, "texture": None}
            components.append({"Emitter": glow})
        if opacity is not None:
            components.append({"Opacity": {"amount": self._input("opacity", opacity), "only_zero_cuts": False}})
        return components

    def _shape(self, shape: dict[str, Any], components: list[Component]) -> Entity:
        entity = self._spawn("shape", None, {"Shape": shape}, *components)
        return self._lit(entity) if any("Emitter" in component for component in components) else entity


def _sides(size: ArrayLike, count: int) -> list[float]:
    return [_arrays.positive("size", side) for side in _arrays.vector("size", size, count, or_number=True)]


def _far_middle(vertices: NDArray[Any]) -> Matrix | None:
    """The point to measure a mesh from, if it lies too far from zero for 32-bit floats."""
    if len(vertices) == 0:
        return None
    low, high = vertices.min(axis=0).astype(np.float64), vertices.max(axis=0).astype(np.float64)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        return None
    anchor = _native.anchor_for((low / 2 + high / 2).tolist(), 2 * float((high / 2 - low / 2).max()))
    return np.array(anchor) if any(anchor) else None


def _linear(colors: NDArray[Any]) -> NDArray[np.float32]:
    if colors.dtype.kind in "bf":
        linear = _arrays.finite("colors", colors, np.float32)
        _arrays.require(linear >= 0, "colors", "is negative")
        return linear
    levels = np.arange(256) / 255
    decoded = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4).astype(np.float32)
    return _arrays.native(decoded[_arrays.indices("colors", colors, 256)], np.float32)
