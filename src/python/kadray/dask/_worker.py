"""What runs on a worker."""

import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from distributed import get_worker

from .. import _native
from ..errors import Error

Keys = dict[str, Any]

# Jobs that are timed take turns, so that none is blamed for the time that another took.
_TURN = threading.Lock()


class JobTimeoutError(Error):
    """A job took longer than it was allowed."""


@dataclass(frozen=True)
class Task:
    """A job on its way to a worker."""

    line: int
    keys: Keys
    fetch: bool
    timeout: float | None
    # The versions of the files that an earlier run of it used. If they still hold, there is nothing to do.
    earlier: list[Keys] | None = None


@dataclass(frozen=True)
class Outcome:
    """What comes back."""

    worker: str | None = None
    error: BaseException | None = None
    # None if it failed, or if its scene was not even loaded.
    report: Keys | None = None
    versions: list[Keys] = field(default_factory=list)
    files: list[tuple[Path, bytes]] = field(default_factory=list)


def run(task: Task) -> Outcome:
    """Runs a job. The process keeps its scene open, and has as many threads for all jobs as Dask gave the worker."""
    worker = get_worker()
    state = worker.state.tasks.get(worker.get_current_task())

    def watch() -> None:
        if task.timeout is not None and time.monotonic() - started > task.timeout:
            raise JobTimeoutError(f"it took longer than {task.timeout:g} seconds")
        # Dask cannot stop a thread, and would let a render that nobody wants run for hours.
        if state is not None and state.state == "cancelled":
            raise Error("it was cancelled")

    try:
        if task.earlier is not None and _native.are_current(task.earlier):
            return Outcome(worker.address)
        _native.start_job_threads(worker.state.nthreads)
        with nullcontext() if task.timeout is None else _TURN:
            started = time.monotonic()
            watch()
            return Outcome(worker.address, None, *_native.run_job(task.keys, task.fetch, watch))
    except Error as error:
        return Outcome(worker.address, error.with_traceback(None))


def is_finished(keys: Keys) -> bool:
    """Whether this worker finds a job's files as the job would write them."""
    try:
        _native.start_job_threads(get_worker().state.nthreads)
        return _native.is_finished(keys)
    except Error:
        return False
