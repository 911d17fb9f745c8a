"""Batches of rays, for depth sensors and visibility."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._core import SceneCore
from .errors import InvalidError

_Run = tuple[NDArray[np.float64], NDArray[np.float32], NDArray[np.float32]]
_WIDTHS = {"position": (3,), "normal": (3,), "barycentrics": (2,)}


@dataclass(frozen=True, eq=False)
class Hits:
    """The closest hit of each ray. The arrays have the shape of the rays, and vectors one more dimension."""

    distance: NDArray[np.float32]
    """From the origin, whatever the direction's length. Infinity for a miss."""
    position: NDArray[np.float64]
    """In the world. NaN for a miss."""
    normal: NDArray[np.float32]
    """Of the geometry, on its front. Zero for a miss."""
    entity: NDArray[np.int32]
    """The `Entity.id` of the shape. Like the three below, -1 if there is none."""
    primitive: NDArray[np.int32]
    """The triangle's index in its mesh."""
    instance: NDArray[np.int32]
    """The `Entity.id` of the outermost instance or array that the shape is in."""
    row: NDArray[np.int32]
    """Which copy of that array."""
    barycentrics: NDArray[np.float32]
    """The weights of the triangle's second and third corner."""

    @property
    def hit(self) -> NDArray[np.bool_]:
        """Whether each ray hit anything."""
        return self.entity >= 0


class Rays(SceneCore):
    """The part of `Scene` that casts rays. They see what a camera sees, and arguments broadcast against each other."""

    def cast(self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = math.inf) -> Hits:
        """The closest hits. `origins` and `directions` have the shape (..., 3)."""
        shape, runs = _rays(origins, directions, max_distance)
        fields: dict[str, NDArray[Any]] = {}
        for rows, run in runs:
            for name, values in self._native.cast(*run).items():
                width = _WIDTHS.get(name, ())
                if name not in fields:
                    fields[name] = np.empty(shape + width, values.dtype)
                fields[name].reshape(-1, *width)[rows] = values.reshape(-1, *width)
        return Hits(**fields)

    def occluded(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = math.inf
    ) -> NDArray[np.bool_]:
        """Whether each ray hits anything, which is quicker to find than what."""
        shape, runs = _rays(origins, directions, max_distance)
        return np.concatenate([self._native.occluded(*run) for _, run in runs]).reshape(shape)

    def visible(self, origins: ArrayLike, targets: ArrayLike, margin: float = 1e-4) -> NDArray[np.bool_]:
        """Whether nothing lies between two points. The share `margin` at each end is left out, so that they may lie on
        surfaces."""
        margin = _arrays.number("margin", margin, 0.0, 0.5)
        starts, ends = (_points(name, points) for name, points in [("origins", origins), ("targets", targets)])
        _common_shape(origins=starts.shape[:-1], targets=ends.shape[:-1])
        starts = _arrays.finite("origins", starts, np.float64)
        lines = _arrays.finite("targets", ends, np.float64) - starts
        lengths = np.linalg.norm(lines, axis=-1)
        # A point sees itself, along any direction.
        directions = np.where(lengths[..., None] > 0, lines, 1.0)
        return ~self.occluded(starts + margin * lines, directions, lengths * (1 - 2 * margin))


def _points(name: str, value: ArrayLike) -> NDArray[Any]:
    array = _arrays.numbers(name, value)
    if array.shape[-1:] != (3,):
        raise InvalidError(f"{name} must have the shape (..., 3), but has {array.shape}")
    return array


def _common_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{shape} {name}" for name, shape in shapes.items())
        raise InvalidError(f"the numbers of rays do not broadcast: {listed}") from None


def _rays(
    origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike
) -> tuple[tuple[int, ...], Iterator[tuple[slice, _Run]]]:
    """The shape of the rays, and runs of them as the extension takes them."""
    starts, ways = _points("origins", origins), _points("directions", directions)
    limits = _arrays.numbers("max_distance", max_distance)
    shape = _common_shape(origins=starts.shape[:-1], directions=ways.shape[:-1], max_distance=limits.shape)
    starts, ways = (np.broadcast_to(points, (*shape, 3)).reshape(-1, 3) for points in (starts, ways))
    limits = np.broadcast_to(limits, shape).reshape(-1)

    def convert(rows: slice) -> _Run:
        way = _arrays.finite("directions", ways[rows], np.float64, rows.start)
        lengths = np.sqrt(np.einsum("ij,ij->i", way, way))
        _arrays.require((lengths > 0) & np.isfinite(lengths), "directions", "has no length", rows.start)
        _arrays.require(limits[rows] >= 0, "max_distance", "is negative or not a number", rows.start)
        start = _arrays.finite("origins", starts[rows], np.float64, rows.start)
        return start, _arrays.native(way / lengths[:, None], np.float32), _arrays.native(limits[rows], np.float32)

    return shape, ((rows, convert(rows)) for rows in _arrays.runs(len(limits)))
