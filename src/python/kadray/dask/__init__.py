"""Job lists and large images on a dask.distributed cluster. Needs `pip install "kadray[dask]"`."""

from importlib.util import find_spec

if find_spec("distributed") is None:
    raise ImportError("kadray.dask needs dask.distributed: pip install 'dask[distributed]'")

from ._batch import batch
from ._image import render

__all__ = ["batch", "render"]
