"""Runs work on a Dask cluster."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.errors import UserError
from engine.threads import using_threads
from engine.work import Array, Part, Value
from jobs.terminal import progress

_SECONDS_TO_CONNECT = 15
_SECONDS_FOR_A_WORKER = 600


class DaskRunner:
    def __init__(self, address: str) -> None:
        self._address = address
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def client(self) -> Any:
        from distributed import Client

        where = {"scheduler_file" if self._address.endswith(".json") else "address": self._address}
        try:
            client = Client(**where, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {self._address}: {error}") from error
        self._stack.callback(client.close)
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        return client

    def map(
        self, work: Callable[[Part], Value], parts: Sequence[Part], label: str, *, holds_gil: bool = False
    ) -> list[Value]:
        from distributed import as_completed

        if not parts:
            return []
        futures = [self._submit(_with_threads, 1, _Whole(work), _Whole(part)) for part in parts]
        with progress(label, len(parts)) as report:
            for done, future in enumerate(as_completed(futures, loop=self.client.loop), 1):
                if future.status == "error":
                    self._gather(future)
                report(done)
        values: list[Value] = self._gather(futures)
        return values

    def sum(
        self, work: Callable[[Sequence[Part], Array], Array], parts: Sequence[Part], shared: Array
    ) -> Array:
        """One task a worker, since each must be sent `shared` and send back as much."""
        workers = list(self.client.nthreads().items())[: len(parts)]
        sent = self.client.scatter([shared], hash=False, direct=False)[0]
        sums = [
            self._submit(
                _with_threads, threads, _Whole(work), _Whole(parts[number :: len(workers)]), sent, on=address
            )
            for number, (address, threads) in enumerate(workers)
        ]
        while len(sums) > 1:
            pairs = zip(sums[::2], sums[1::2], strict=False)
            sums = [self._submit(np.add, *pair) for pair in pairs] + sums[len(sums) // 2 * 2 :]
        total: Array = self._gather(sums[0])
        return total

    def _submit(self, function: Callable[..., Any], *arguments: Any, on: str | None = None) -> Any:
        placement = {"workers": [on], "allow_other_workers": True} if on else {}
        return self.client.submit(function, *arguments, pure=False, **placement)

    def _gather(self, futures: Any) -> Any:
        from distributed import KilledWorker

        try:
            return self.client.gather(futures)
        except KilledWorker as error:
            raise OSError(f"Dask's workers keep dying, perhaps for want of memory. {error}") from error


class _Whole:
    """Keeps Dask from searching an argument for tasks and rebuilding its tuples and dicts."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _with_threads(count: int, work: _Whole, part: _Whole, *shared: Array) -> Any:
    with using_threads(count):
        return work.value(part.value, *shared)
