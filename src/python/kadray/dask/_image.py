"""One job, in shards."""

import contextlib
import json
from numbers import Integral
from pathlib import Path
from typing import Any

from distributed import Client

from .. import _native
from .._options import FilePath
from ..errors import Error, InvalidError
from . import _worker
from ._batch import complete, stream
from ._log import Record
from ._worker import Keys

_PARTS = "[0-9]*-of-*[0-9].exr"
_PARTS_PER_WORKER = 4
_FEWEST_PARTS, _MOST_PARTS = 16, 4096


def render(
    client: Client,
    scene: FilePath,
    output: FilePath,
    *,
    parts: int | None = None,
    resume: bool = False,
    fetch: bool = False,
    log: FilePath | None = None,
    **options: Any,
) -> list[Record]:
    """Shares one job among the workers, and writes the files that `kadray render` would. Gives a record for each part.

    The other keywords are that command's flags. One image is split by tiles, which are always sent here and merged.
    Several are dealt out whole, with `fetch` and `log` as for `batch`. If a part fails, its exception is raised.
    """
    if refused := [key for key in ("shard", "stats") if key in options]:
        raise InvalidError(f"a job that is shared among workers cannot have {refused[0]}")
    if parts is not None and not (isinstance(parts, Integral) and 1 <= int(parts) <= _MOST_PARTS):
        raise InvalidError(f"parts must be from 1 to {_MOST_PARTS}, but is {parts!r}")
    keys = complete({"scene": scene, "output": output, **options})
    usual = min(max(_PARTS_PER_WORKER * len(client.nthreads()), _FEWEST_PARTS), _MOST_PARTS)
    if _native.is_series(keys):
        count = parts or (_earlier_count(log) if resume and log is not None else None) or usual
        return _run(client, [keys | {"shard": [index, count]} for index in range(count)], resume, fetch, log)
    if log is not None:
        raise InvalidError("one image needs no log: its parts have their own")
    return _render_tiles(client, keys, parts, usual, resume)


def _render_tiles(client: Client, keys: Keys, parts: int | None, usual: int, resume: bool) -> list[Record]:
    image = Path(keys["output"])
    _native.check_image(image)
    if resume and image.is_file() and client.submit(_worker.is_finished, keys, pure=False).result():
        return []
    folder = image.with_name(f"{image.name}.parts")
    log = folder / "log.jsonl"
    count = parts or (_earlier_count(log) if resume else None) or usual
    paths = [folder / f"{index}-of-{count}.exr" for index in range(count)]
    jobs = [keys | {"shard": [index, count], "output": path} for index, path in enumerate(paths)]
    try:
        records = _run(client, jobs, resume, True, log)
        _native.merge(paths, image)
        for path in folder.glob(_PARTS):
            path.unlink()
    finally:
        # The folder stays for as long as there is something to resume from.
        if not any(folder.glob(_PARTS)):
            with contextlib.suppress(OSError):
                log.unlink()
                folder.rmdir()
    return records


def _run(client: Client, jobs: list[Keys], resume: bool, fetch: bool, log: FilePath | None) -> list[Record]:
    records = []
    with contextlib.closing(stream(client, jobs, resume=resume, fetch=fetch, log=log, at_once=1)) as finished:
        for record, error in finished:
            if error is not None:
                raise error if isinstance(error, Error) else Error(f"part {record['line'] - 1}: {record['error']}")
            records.append(record)
    return sorted(records, key=lambda record: record["line"])


def _earlier_count(log: FilePath) -> int | None:
    """The number of parts that an earlier run chose, when the cluster may have had another size."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError), open(log, "rb") as file:
        return int(json.loads(file.readline())["shard"][1])
    return None
