"""Runs work on a Dask cluster."""

import errno
import logging
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from engine.errors import UserError
from engine.work import Array, Part
from jobs.runners.cluster import (
    SECONDS_TO_CONNECT,
    ClusterRunner,
    Sealed,
    no_worker,
    not_installed,
    run_task,
    seal,
    seconds_for_a_worker,
)
from jobs.terminal import progress

_RETRIES = 2
_GONE = "Dask's scheduler has gone. Start it, and run the same command to resume."

log = logging.getLogger("wikisem")


class _LostError(OSError):
    """The scheduler has given a task up."""


@contextmanager
def _needing_the_scheduler() -> Iterator[None]:
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    try:
        yield
    except (ClosedClientError, CommClosedError) as error:
        raise OSError(_GONE) from error


class DaskRunner(ClusterRunner):
    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    @cached_property
    def client(self) -> Any:
        from distributed import Client
        from distributed.comm.addressing import resolve_address

        is_file = self._address.endswith(".json") or ":" not in self._address
        deadline = time.monotonic() + SECONDS_TO_CONNECT
        while is_file and not os.path.isfile(self._address):  # Dask would wait for ever.
            if time.monotonic() > deadline:
                raise UserError(f"No Dask scheduler has written the file {self._address}.")
            time.sleep(0.2)
        where = {"scheduler_file" if is_file else "address": self._address}
        try:
            if not is_file:  # A client that failed on its address would take 30 s to close.
                resolve_address(self._address)
            client = Client(**where, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {self._address}: {error}") from error
        self._stack.callback(client.close)
        return client

    def _workers(self) -> dict[str, int]:
        """Each worker's threads, once there is a worker."""
        deadline = time.monotonic() + seconds_for_a_worker()
        while self.client.status == "running":
            if workers := self.client.nthreads():
                return dict(workers)
            if time.monotonic() > deadline:
                raise no_worker("Dask")
            time.sleep(0.2)
        raise OSError(_GONE)

    @_needing_the_scheduler()
    def _on_workers(self, task: Callable[[], None]) -> None:
        self._workers()
        for error in filter(None, self.client.run(task, on_error="return").values()):
            if not isinstance(error, OSError | UserError):
                raise not_installed("A Dask worker", error)
            if isinstance(error, UserError) or error.errno == errno.EIO:  # Others are of a worker that died.
                raise error
        try:
            self._gather([self._submit(task)], lambda done: None)
        except RuntimeError as error:
            raise not_installed("Dask's scheduler", "it could not read a task") from error

    @_needing_the_scheduler()
    def _map(self, work: Sealed, parts: Sequence[bytes], label: str) -> list[Any]:
        # Sent once, and as a task, which the scheduler can run again if the worker that holds it dies.
        sent = self._submit(partial(tuple, work))
        futures = self.client.map(run_task, [sent] * len(parts), parts, pure=False, retries=_RETRIES)
        with progress(label, len(parts)) as report:
            return self._gather(futures, report)

    @_needing_the_scheduler()
    def sum(
        self, work: Callable[[Sequence[Part], Array], Array], parts: Sequence[Part], shared: Array
    ) -> Array:
        self.check()
        for _ in range(_RETRIES):
            with suppress(_LostError):
                return self._sum(seal(work), parts, shared)
            log.warning("A Dask worker was lost with its copy of the matrix, so the pass starts again.")
        return self._sum(seal(work), parts, shared)

    def _sum(self, work: Sealed, parts: Sequence[Any], shared: Array) -> Array:
        """One task a worker, since each must be sent `shared` and send back as much."""
        workers = list(self._workers().items())[: max(len(parts), 1)]
        try:
            sent = self.client.scatter([shared], hash=False, direct=False)[0]
        except OSError as error:
            raise _LostError(f"Dask could not take the matrix: {error}") from error
        sums = [
            self._submit(
                run_task, work, pickle.dumps(parts[number :: len(workers)]), threads, sent, on=address
            )
            for number, (address, threads) in enumerate(workers)
        ]
        while len(sums) > 1:
            pairs = zip(sums[::2], sums[1::2], strict=False)
            sums = [self._submit(np.add, *pair) for pair in pairs] + sums[len(sums) // 2 * 2 :]
        total: Array = self._gather(sums, lambda done: None)[0]
        return total

    def _submit(self, function: Callable[..., Any], *arguments: Any, on: str | None = None) -> Any:
        placement = {"workers": [on], "allow_other_workers": True} if on else {}
        return self.client.submit(function, *arguments, pure=False, retries=_RETRIES, **placement)

    def _gather(self, futures: list[Any], report: Callable[[int], None]) -> list[Any]:
        """Results are taken as they come, since a worker that dies takes its own with it."""
        from distributed import KilledWorker

        values: list[Any] = []
        try:
            while len(values) < len(futures):
                try:
                    values.append(futures[len(values)].result(timeout=1))
                except TimeoutError:
                    for failed in (future for future in futures if future.status == "error"):
                        failed.result()
                    self._workers()
                    report(sum(future.done() for future in futures))
                else:
                    report(len(values))
        except KilledWorker as error:
            raise OSError(f"Dask's workers keep dying, perhaps for want of memory. {error}") from error
        except CancelledError as error:
            raise _LostError(
                f"Dask gave up a task: {' '.join(str(error).split())} Run the same command to resume."
            ) from error
        return values
