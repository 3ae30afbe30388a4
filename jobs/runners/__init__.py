"""Which scheduler runs which work. A cluster is joined only when some step has work for it."""

import os
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from typing import Any, Self

from platformdirs import user_cache_dir

from engine.store.files import locate
from engine.work import Runner, SummingRunner
from jobs.runners.local import LocalRunner
from jobs.settings.common import Scheduled, Settings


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
        if self._settings.spark is None:
            return self.local
        from jobs.runners.spark import SparkRunner

        return self._stack.enter_context(SparkRunner(self._settings.spark))

    @cached_property
    def matrix(self) -> SummingRunner:
        """For matrices, factorisations and scoring."""
        if self._settings.dask is None:
            return self.local
        from jobs.runners.dask import DaskRunner

        return self._stack.enter_context(DaskRunner(self._settings.dask))
