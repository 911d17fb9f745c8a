"""A list of jobs."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from distributed import Client, KilledWorker

from .. import _arrays, _native
from .._options import FilePath, as_job
from ..errors import Error, InvalidError, OutOfMemoryError
from . import _worker
from ._dispatch import dispatch
from ._log import Log, Record, digest
from ._worker import JobTimeoutError, Keys, Outcome, Task

Jobs = FilePath | Iterable[Mapping[str, Any]]

_PATHS = ("scene", "output", "cameras", "environment", "stats")
_STATUSES: dict[type, str] = {JobTimeoutError: "timeout", OutOfMemoryError: "out-of-memory"}
# Some jobs load while others render. Each holds a scene, so not every thread of a large worker gets one.
_JOBS_AT_ONCE = 8


def batch(
    client: Client,
    jobs: Jobs,
    *,
    resume: bool = False,
    fetch: bool = False,
    log: FilePath | None = None,
    job_timeout: float | None = None,
) -> list[Record]:
    """Runs jobs as `kadray batch` does, and gives a record for each, in their order. One that fails stops no other.

    `jobs` is a JSONL file, or dicts with the same keys. Workers write the images, unless `fetch` has them sent here.
    `resume` skips what is finished; with `fetch`, it needs the `log` of the earlier run to know that.
    """
    finished = stream(client, jobs, resume=resume, fetch=fetch, log=log, job_timeout=job_timeout)
    return sorted((record for record, _ in finished), key=lambda record: record["line"])


def stream(
    client: Client,
    jobs: Jobs,
    *,
    resume: bool,
    fetch: bool,
    log: FilePath | None,
    job_timeout: float | None = None,
    at_once: int = _JOBS_AT_ONCE,
) -> Generator[tuple[Record, BaseException | None]]:
    """The same, as they finish, and each with its exception."""
    if resume and fetch and log is None:
        raise InvalidError("to resume with fetch, give the log of the earlier run")
    timeout = None if job_timeout is None else _arrays.positive("job_timeout", job_timeout)
    listed = _listed(jobs, log)
    with closing(Log(log, resume)) as kept:

        def tasks() -> Iterator[tuple[Task, Outcome | None]]:
            for line, given, problem in listed:
                try:
                    if problem is not None:
                        raise InvalidError(problem)
                    keys = complete(given)
                except InvalidError as error:
                    yield Task(line, {}, fetch, timeout), Outcome(error=error)
                else:
                    earlier = kept.earlier(digest(keys, fetch)) if resume else None
                    yield Task(line, keys | {"resume": resume}, fetch, timeout, earlier), None

        with closing(dispatch(client, _worker.run, tasks(), at_once if timeout is None else 1)) as finished:
            for task, result in finished:
                outcome, receipt = _receive(task, result if isinstance(result, Outcome) else Outcome(error=result))
                record = _record(task, outcome)
                kept.add(record, receipt)
                yield record, outcome.error


def complete(job: object) -> Keys:
    """A job's keys, with paths that do not depend on a worker's working directory."""
    if not isinstance(job, Mapping):
        raise InvalidError('a job must be an object, such as {"scene": "a.glb", "output": "a.png"}')
    keys = as_job(job)
    if not isinstance(keys.get("output"), str):
        raise InvalidError('on a cluster, a job needs an "output"')
    paths = {key: os.path.join(os.getcwd(), keys[key]) for key in _PATHS if isinstance(keys.get(key), str)}
    return keys | paths | {"resume": False}


def _listed(jobs: Jobs, log: FilePath | None) -> Iterable[tuple[int, object, str | None]]:
    if isinstance(jobs, Mapping):
        raise InvalidError("jobs must be a file or a list of jobs, but is one job")
    if not isinstance(jobs, str | os.PathLike):
        return ((line, job, None) for line, job in enumerate(jobs, 1))
    listed = _native.read_list(jobs)
    if log is not None and os.path.exists(log) and os.path.samefile(log, jobs):
        raise InvalidError(f"{log}: this is also the list of jobs: choose another name")
    return listed


def _receive(task: Task, outcome: Outcome) -> tuple[Outcome, Keys | None]:
    """Writes the files that came. Gives what a later run needs to skip the job."""
    if outcome.report is None:
        return outcome, None
    try:
        written = _native.receive(outcome.files, task.keys["scene"], outcome.versions) if outcome.files else []
    except Error as error:
        return replace(outcome, error=error), None
    job = digest(task.keys | {"resume": False}, task.fetch)
    return outcome, {"job": job, "worker": outcome.versions, "client": written}


def _record(task: Task, outcome: Outcome) -> Record:
    report, error = outcome.report or {}, outcome.error
    record = {"line": task.line, "status": "ok", "scene": task.keys.get("scene"), "output": task.keys.get("output")}
    record |= {"shard": task.keys["shard"]} if "shard" in task.keys else {}
    record |= report | {"worker": outcome.worker}
    if isinstance(error, KilledWorker):
        return record | {"status": "crashed", "error": f"it killed every worker that ran it: {error}"}
    if error is not None:
        status = _STATUSES.get(type(error), "failed")
        return record | {"status": status, "error": str(error) if isinstance(error, Error) else repr(error)}
    return record | {"status": "skipped"} if not report or (report["skipped"] and not report["images"]) else record
