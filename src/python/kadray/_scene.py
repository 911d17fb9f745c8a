"""The scene's class, and loading one."""

import os
from collections.abc import Iterator
from typing import Any, Literal, Unpack

from . import _arrays, _native
from ._core import warn
from ._image import Image
from ._instances import Instances
from ._options import LoadOptions, RenderOptions, ViewOptions, as_job, only
from ._rays import Rays
from ._shapes import Shapes
from ._staging import Staging
from .errors import InvalidError

_REPLACES = {
    "fov": ["ortho"],
    "ortho": ["fov"],
    "views": ["position"],
    "cameras": ["position", "target", "fov", "ortho"],
}


class Scene(Shapes, Instances, Staging, Rays):
    """Everything that can be rendered. Threads may share one, and then take turns."""

    def __init__(self, up: Literal["x", "y", "z"] = "z") -> None:
        """An empty scene, which the studio lights until it is given a light or a shape that glows."""
        self._begin(_native.Scene(up), {})
        self._stand_in = self.add_studio(name="studio")._bits

    def _begin(self, native: _native.Scene, options: dict[str, Any]) -> None:
        super().__init__(native)
        self._options = options

    def render(self, **options: Unpack[RenderOptions]) -> Image:
        """One image. The keywords are the flags of `kadray render`, and apply to this call alone."""
        return next(self._render(self._native.views(self._job(options, RenderOptions))))

    def render_views(self, **options: Unpack[ViewOptions]) -> Iterator[Image]:
        """An image for each of `cameras`, `orbit` or `views`, rendered as they are asked for."""
        return self._render(self._native.views(self._job(options, ViewOptions)))

    def save_pack(self, path: str | os.PathLike[str], **options: Unpack[RenderOptions]) -> None:
        """Writes the built scene, with these settings, as one file that `load` maps and uses in place."""
        if not os.fspath(path).lower().endswith(".kpack"):
            raise InvalidError(f"{path}: the name of a pack must end in .kpack")
        self._native.save_pack(path, self._job(options, RenderOptions))

    def pose(self, seconds: float) -> None:
        """Moves a loaded model to a time of its animation, if it has one."""
        self._native.pose(_arrays.number("seconds", seconds))

    def info(self) -> dict[str, Any]:
        """Builds the scene. Gives what `kadray info --json` prints, and under `builds` the trees built so far."""
        return self._native.info()

    def _job(self, options: RenderOptions, known: type) -> dict[str, Any]:
        only(options, known)
        job = as_job(options)
        # A call's lens or cameras replace those given to `load`, with which they would clash.
        replaced = {key for given, keys in _REPLACES.items() if job.get(given) is not None for key in keys}
        return {"scene": "scene"} | {key: value for key, value in self._options.items() if key not in replaced} | job

    def _render(self, views: _native.Views) -> Iterator[Image]:
        done = 0
        while done < len(views):
            images = self._native.render(views, done)
            done += len(images)
            yield from map(Image, images)

    def __reduce__(self) -> str:
        raise TypeError("a Scene cannot be pickled or copied: save_pack it, and load that in each process")


def load(path: str | os.PathLike[str], **options: Unpack[LoadOptions]) -> Scene:
    """Reads a scene or a model. The keywords are flags of `kadray render`, and the defaults of its images."""
    only(options, LoadOptions)
    job = as_job({"scene": path, **options})
    native, remarks, substitutions = _native.Scene.load(job)
    scene = Scene.__new__(Scene)
    scene._begin(native, job)
    warn(remarks, substitutions)
    return scene
