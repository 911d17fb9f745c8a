"""Feeding tasks to a cluster, and finding out which of them kill its workers."""

import math
import time
import uuid
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import closing
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from ..errors import Error

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Seconds between counts of the cluster's workers.
_RECOUNT = 1.0


def dispatch(
    client: Client, work: Callable[[_Task], _Result], tasks: Iterable[tuple[_Task, _Result | None]], at_once: int
) -> Generator[tuple[_Task, _Result | Exception]]:
    """Gives each task with its result or its exception, as they finish. One that comes with a result is not run.

    Dask moves the tasks of a dead worker to others, and gives up on one that has seen several die. That also befalls
    the tasks that kept a deadly one company. So each gets another chance, alone, after all the rest.
    """
    suspects: list[tuple[_Task, None]] = []
    with closing(_stream(client, work, tasks, _Window(client, at_once))) as finished:
        for task, outcome in finished:
            if isinstance(outcome, KilledWorker):
                suspects.append((task, None))
            else:
                yield task, outcome
    yield from _stream(client, work, suspects, lambda: 1)


class _Window:
    """How many tasks to keep on the cluster.

    A worker has one more than it runs, so it never waits. The rest stay here, where workers that join later can still
    get them, and where a list of millions does not burden the scheduler.
    """

    def __init__(self, client: Client, at_once: int) -> None:
        self._client, self._at_once = client, at_once
        self._size, self._counted = 0, -math.inf

    def __call__(self) -> int:
        if time.monotonic() > self._counted + _RECOUNT:
            workers: dict[str, int] = self._client.nthreads()
            self._size = max(sum(min(threads, self._at_once) + 1 for threads in workers.values()), 1)
            self._counted = time.monotonic()
        return self._size


def _stream(
    client: Client,
    work: Callable[[_Task], _Result],
    tasks: Iterable[tuple[_Task, _Result | None]],
    window: Callable[[], int],
) -> Generator[tuple[_Task, _Result | Exception]]:
    waiting, running = iter(tasks), dict[Any, _Task]()
    finished = SimpleQueue[Any]()
    try:
        while True:
            while len(running) < window() and (entry := next(waiting, None)) is not None:
                task, known = entry
                if known is not None:
                    yield task, known
                    continue
                future = client.submit(work, task, key=f"kadray-{uuid.uuid4().hex}")
                running[future] = task
                future.add_done_callback(finished.put)
            if not running:
                return
            # Workers may join while every task is still under way.
            try:
                future = finished.get(timeout=_RECOUNT)
            except Empty:
                continue
            outcome, task = _outcome(future), running.pop(future)
            future.release()
            yield task, outcome
    finally:
        if running and client.status == "running":
            client.cancel(list(running))


def _outcome(future: Any) -> Any:
    try:
        return future.result()
    except CancelledError as error:
        raise Error(f"the cluster is gone, or has cancelled the work: {error}") from None
    except Exception as error:  # noqa: BLE001 - whatever ended one task must not end the rest
        return error
