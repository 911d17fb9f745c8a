"""Lights and cameras."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _transforms
from ._core import SceneCore
from ._entity import Entity
from ._materials import Picture, picture
from .errors import InvalidError


class Staging(SceneCore):
    """The part of `Scene` that makes lights and cameras. A colour is linear red, green and blue, or one number."""

    def add_point_light(self, position: ArrayLike, intensity: ArrayLike, *, name: str | None = None) -> Entity:
        """A light whose `intensity` is the irradiance at a distance of 1."""
        return self._light({"Point": {"intensity": _arrays.color("intensity", intensity)}}, name, position)

    def add_spot_light(
        self,
        position: ArrayLike,
        direction: ArrayLike,
        intensity: ArrayLike,
        *,
        angle: float = 30.0,
        blend: float = 0.2,
        name: str | None = None,
    ) -> Entity:
        """A light that reaches `angle` degrees from its axis, and fades over the outer share `blend` of that."""
        outer = _arrays.number("angle", _arrays.positive("angle", angle), most=180.0)
        spot = {
            "intensity": _arrays.color("intensity", intensity),
            "direction": _arrays.direction("direction", direction).tolist(),
            "inner_angle": outer * (1 - _arrays.number("blend", blend, 0.0, 1.0)),
            "outer_angle": outer,
            "falloff": "Smooth",
        }
        return self._light({"Spot": spot}, name, position)

    def add_sun(
        self, azimuth: float, elevation: float, irradiance: ArrayLike = 3.0, *, name: str | None = None
    ) -> Entity:
        """Parallel light, from degrees clockwise from north (+y if z is up) and above the horizon."""
        angles = _arrays.number("azimuth", azimuth), _arrays.number("elevation", elevation)
        sun = {"direction": self._native.sun_direction(*angles), "irradiance": _arrays.color("irradiance", irradiance)}
        return self._light({"Distant": sun}, name)

    def add_sky(self, radiance: ArrayLike = 1.0, *, name: str | None = None) -> Entity:
        """The same light from every direction."""
        return self._light({"Sky": {"radiance": _arrays.color("radiance", radiance)}}, name)

    def add_environment(self, image: Picture, brightness: ArrayLike = 1.0, *, name: str | None = None) -> Entity:
        """A latitude-longitude image all round the scene, whose middle is north. It is read as by `add_texture`."""
        return self._adopt(self._native.add_environment(picture(image), _arrays.color("brightness", brightness)), name)

    def add_studio(self, brightness: float = 1.0, *, name: str | None = None) -> Entity:
        """The grey dome with three soft lamps that lights a model."""
        return self._adopt(self._native.add_studio(_arrays.number("brightness", brightness, 0.0)), name)

    def add_camera(
        self,
        position: ArrayLike | None = None,
        target: ArrayLike | None = None,
        *,
        up: ArrayLike | None = None,
        transform: ArrayLike | None = None,
        fov: float | None = None,
        ortho: float | None = None,
        aperture: float = 0.0,
        focus: float | None = None,
        name: str | None = None,
    ) -> Entity:
        """A camera, which becomes the scene's.

        It stands at `position` and looks at `target`, or else `transform` takes it to the world, looking down its -z
        with y up. Across the image's shorter side it takes in `fov` degrees, 35 unless given, or the length `ortho`.
        A lens of radius `aperture` is sharp at the distance `focus`, which is the target's unless given.
        """
        if transform is not None and position is None and target is None and up is None:
            pose = _transforms.one(transform)
            _arrays.require(np.linalg.det(pose[:, :3]) != 0, "transform", "is singular")
        elif transform is None and position is not None and target is not None:
            pose = _transforms.looking_at(position, target, self._native.up() if up is None else up)
            focus = float(np.linalg.norm(_arrays.vector("target", target) - pose[:, 3])) if focus is None else focus
        else:
            raise InvalidError("a camera needs either a position and a target, or a transform")
        common: dict[str, Any] = {"window": None, "lens": None}
        if (radius := _arrays.number("aperture", aperture, 0.0)) > 0:
            if focus is None:
                raise InvalidError("an aperture needs a focus distance")
            common["lens"] = {"radius": radius, "focus_distance": _arrays.positive("focus", focus)}
        if ortho is None:
            degrees = _arrays.number("fov", _arrays.positive("fov", 35.0 if fov is None else fov), most=179.9)
            projection = {"Perspective": {"fov": degrees, **common}}
        elif fov is None:
            projection = {"Orthographic": {"size": _arrays.positive("ortho", ortho), **common}}
        else:
            raise InvalidError("a camera has a fov or is ortho, not both")
        camera = self._spawn("camera", name, {"Camera": projection}, _transforms.component(pose))
        self.camera = camera
        return camera

    @property
    def camera(self) -> Entity | None:
        """The camera that renders. A scene without one is framed so that everything shows."""
        bits = self._native.camera()
        return None if bits is None else Entity(self, bits, "camera")

    @camera.setter
    def camera(self, camera: Entity) -> None:
        self._native.use_camera(self._own("camera", camera, "camera"))

    def _light(self, light: dict[str, Any], name: str | None, position: ArrayLike | None = None) -> Entity:
        place = _transforms.component(_transforms.one(position=position))
        return self._lit(self._spawn("light", name, {"Light": light}, place))

    def _adopt(self, bits: int, name: str | None) -> Entity:
        light = self._lit(Entity(self, bits, "light"))
        light.name = name
        return light
