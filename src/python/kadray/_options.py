"""The flags of `kadray render` as keywords. The extension parses their values."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from .errors import InvalidError

FilePath = str | os.PathLike[str]
Aov = Literal["depth", "distance", "normal", "position", "albedo", "uv", "id", "material", "cost"]


class RenderOptions(TypedDict, total=False):
    """The keywords of one image. `None` leaves what the scene's file says."""

    size: ArrayLike | None
    spp: int | None
    time_limit: float | None
    max_depth: int | None
    seed: int | None
    integrator: Literal["path", "whitted", "radiosity", "ao"] | None
    exposure: float | None
    tone_map: Literal["none", "neutral", "reinhard", "aces"] | None
    aov: Sequence[Aov] | str | None
    normal_space: Literal["world", "camera"] | None
    transparent: bool
    denoise: bool
    position: ArrayLike | None
    target: ArrayLike | None
    fov: ArrayLike | None
    ortho: float | None
    patch_size: float | None
    hemisphere: ArrayLike | None
    passes: int | None
    plain: bool


class ViewOptions(RenderOptions, total=False):
    """Those of several."""

    cameras: FilePath | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None
    orbit: int | None
    views: int | None
    radius: ArrayLike | None
    elevation: ArrayLike | None


class LoadOptions(RenderOptions, total=False):
    """Those that change the scene itself, beside defaults for its images."""

    up: Literal["x", "y", "z"] | None
    normalize: bool
    lights: Literal["scene", "studio", "none"] | None
    environment: FilePath | None
    sun: ArrayLike | None
    accel: str | None
    approximate: bool


def only(options: Mapping[str, object], known: type) -> None:
    """Refuses the keywords that a `TypedDict` lacks."""
    for key in options:
        if key not in known.__annotations__:
            homes = {"load": LoadOptions, "render_views": ViewOptions} if known.__name__.endswith("Options") else {}
            hint = "".join(f", which is one of {name}()" for name, home in homes.items() if key in home.__annotations__)
            raise TypeError(f"unexpected keyword argument {key!r}{hint}")


def as_job(options: Mapping[str, object]) -> dict[str, Any]:
    """With nothing but what JSON has."""
    return {str(key): _plain(key, value) for key, value in options.items()}


def _plain(key: str, value: object) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidError(f"{key} must be finite, but holds {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return as_job(value)
    if isinstance(value, Sequence | set | frozenset):
        return [_plain(key, item) for item in value]
    array = np.asarray(value)
    if array.dtype.kind not in "biufU":
        raise InvalidError(f"{key} cannot be a {type(value).__name__}")
    return _plain(key, (array.astype(np.float64) if array.dtype.kind == "f" else array).tolist())
