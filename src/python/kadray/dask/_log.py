"""The log: a JSON line for each job, which also tells `resume` what was finished."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from .. import _native
from .._options import FilePath
from ._worker import Keys

Record = dict[str, Any]


def digest(keys: Keys, fetch: bool) -> str:
    """Names a job from one run to the next."""
    text = json.dumps([_native.__version__, fetch, keys], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


class Log:
    """Without a path, it keeps nothing."""

    def __init__(self, path: FilePath | None, resume: bool) -> None:
        self._receipts: dict[str, list[Keys]] = {}
        self._file = None
        if path is not None:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            if resume and Path(path).is_file():
                self._read(Path(path))
            self._file = open(path, "a" if resume else "w", encoding="utf-8", buffering=1)  # noqa: SIM115

    def _read(self, path: Path) -> None:
        with path.open("rb+") as file:
            line = b"\n"
            for line in file:
                # Not every line has a receipt, and the last may have been cut short.
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    receipt = json.loads(line)["receipt"]
                    if _native.are_current(receipt["client"]):
                        self._receipts[receipt["job"]] = receipt["worker"]
            if not line.endswith(b"\n"):
                file.write(b"\n")

    def earlier(self, job: str) -> list[Keys] | None:
        """The versions of the files that a worker saw when it finished a job, if those that it sent are still here."""
        return self._receipts.get(job)

    def add(self, record: Record, receipt: Keys | None) -> None:
        if self._file is not None:
            self._file.write(json.dumps(record if receipt is None else record | {"receipt": receipt}) + "\n")

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
