"""How many threads the current task may use, and loops that use them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

_budget = ContextVar("threads", default=1)


def thread_budget() -> int:
    return _budget.get()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let the work inside use `count` threads. Runners set this to the cores that a task was given."""
    token = _budget.set(count)
    try:
        yield
    finally:
        _budget.reset(token)


def in_threads(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """`map` over the budget's threads, for work that releases the GIL."""
    items = list(items)
    if min(thread_budget(), len(items)) <= 1:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(thread_budget()) as pool:
            yield from pool.map(work, items)


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` items that cover `length` items."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def one_blas_thread() -> AbstractContextManager[object]:
    """For loops whose own threads each call BLAS, and would otherwise fight with its threads."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
