"""A data-oriented CPU renderer.

>>> import kadray
>>> scene = kadray.Scene()
>>> ball = scene.add_sphere(1.0, material=scene.add_material(color=(0.8, 0.1, 0.1)))
>>> scene.render(size=(64, 48), aov=["depth"]).color.shape
(48, 64, 3)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__
from .errors import (
    Error,
    FileError,
    FormatError,
    InvalidError,
    MissingFileError,
    NotFoundError,
    OutOfMemoryError,
    SceneWarning,
)

if TYPE_CHECKING:
    from ._entity import Entity
    from ._image import Calibration, Image
    from ._rays import Hits
    from ._scene import Scene, load
    from ._threads import set_threads, threads
else:
    # Importing NumPy takes longer than a small job of the command, which needs none of these.
    _HOMES = {
        "Calibration": "_image",
        "Entity": "_entity",
        "Hits": "_rays",
        "Image": "_image",
        "Scene": "_scene",
        "load": "_scene",
        "set_threads": "_threads",
        "threads": "_threads",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'kadray' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return __all__


__all__ = [
    "Calibration",
    "Entity",
    "Error",
    "FileError",
    "FormatError",
    "Hits",
    "Image",
    "InvalidError",
    "MissingFileError",
    "NotFoundError",
    "OutOfMemoryError",
    "Scene",
    "SceneWarning",
    "__version__",
    "load",
    "set_threads",
    "threads",
]
