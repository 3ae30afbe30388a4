"""Which scheduler runs which work. A cluster is joined only when some step has work for it."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from platformdirs import user_cache_dir

from engine.store.files import locate
from engine.work import Part, Runner, SummingRunner, Value
from jobs.runners.local import LocalRunner
from jobs.settings.common import Scheduled, Settings

if TYPE_CHECKING:
    from jobs.runners.dask import DaskRunner


class Runners:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings if isinstance(settings, Scheduled) else Scheduled()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self.local = self._stack.enter_context(LocalRunner(self._settings.workers))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def changed(self, changes: dict[str, Any]) -> AbstractContextManager["Runners"]:
        """These runners, or others for a step that has settings of its own."""
        return Runners(self._settings.model_copy(update=changes)) if changes else nullcontext(self)

    @cached_property
    def cache(self) -> str:
        """A folder that the workers can reach too."""
        return locate(self._settings.cache or os.environ.get("WIKISEM_CACHE") or user_cache_dir("wikisem"))

    @cached_property
    def text(self) -> Runner:
        """For ingest, index and retrieval."""
        runner: Runner = self.local
        if self._settings.spark is not None:
            from jobs.runners.spark import SparkRunner

            runner = self._stack.enter_context(SparkRunner(self._settings.spark))
        return runner if self._settings.dask is None else _Preceded(runner, self._dask.check)

    @cached_property
    def matrix(self) -> SummingRunner:
        """For matrices, factorisations and scoring."""
        return self.local if self._settings.dask is None else self._dask

    @cached_property
    def _dask(self) -> "DaskRunner":
        from jobs.runners.dask import DaskRunner

        return self._stack.enter_context(DaskRunner(str(self._settings.dask)))


@dataclass(frozen=True)
class _Preceded:
    """Dask's turn comes last, so it is checked before the hours of work that lead up to it."""

    runner: Runner
    check: Callable[[], None]

    def map(
        self, work: Callable[[Part], Value], parts: Sequence[Part], label: str, *, holds_gil: bool = False
    ) -> list[Value]:
        if parts:
            self.check()
        return self.runner.map(work, parts, label, holds_gil=holds_gil)
