"""Runs work on Spark, through DataFrames only, so that Spark Connect works too."""

import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Self

import pyarrow as pa

from engine.errors import UserError, missing_extra
from engine.threads import using_threads
from engine.work import Part, Value
from jobs.terminal import progress

_SETTINGS: dict[str, Any] = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
_ON_THIS_MACHINE: dict[str, Any] = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


class SparkRunner:
    def __init__(self, master: str) -> None:
        self._master = master
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def session(self) -> Any:
        """The caller's own session if there is one, and otherwise a new one that ends with this runner."""
        with missing_extra("spark"):
            from pyspark.sql import SparkSession
        if active := SparkSession.getActiveSession():
            return active
        builder = SparkSession.Builder().appName("wikisem")
        if self._master.startswith("sc://"):
            builder = builder.remote(self._master)
        else:
            if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
                raise UserError("Spark needs Java 17 or later. Install it, or leave out --spark to run here.")
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            builder = builder.config(
                map=_SETTINGS | (_ON_THIS_MACHINE if self._master.startswith("local") else {})
            )
            if self._master != "submit":  # spark-submit has chosen the master already.
                builder = builder.master(self._master)
        try:
            session = builder.getOrCreate()
        except Exception as error:
            raise UserError(
                f"Could not start Spark with the master {self._master!r}: {_first_lines(error)}"
            ) from error
        self._stack.callback(session.stop)
        return session

    def map(
        self, work: Callable[[Part], Value], parts: Sequence[Part], label: str, *, holds_gil: bool = False
    ) -> list[Value]:
        if not parts:
            return []
        tasks = self.session.range(len(parts), numPartitions=len(parts))
        frame = tasks.mapInArrow(partial(_run_tasks, work, parts), "number long, outcome binary")
        with progress(label, len(parts)) as report, ThreadPoolExecutor(1) as thread:
            collecting = thread.submit(frame.toArrow)
            while wait([collecting], timeout=0.5).not_done:
                report(self._finished_tasks())
            try:
                table = collecting.result()
            except Exception as error:
                raise OSError(
                    f"Spark failed: {_first_lines(error)}. Run the same command to resume."
                ) from error
        outcomes = [pickle.loads(outcome) for outcome in table.sort_by("number")["outcome"].to_pylist()]
        for outcome in outcomes:
            if isinstance(outcome, UserError):
                raise outcome
        return outcomes

    def _finished_tasks(self) -> int:
        if "connect" in type(self.session).__module__:
            return 0
        tracker = self.session.sparkContext.statusTracker()
        return sum(
            stage.numCompletedTasks
            for stage in map(tracker.getStageInfo, tracker.getActiveStageIds())
            if stage
        )


def _first_lines(error: Exception) -> str:
    """Spark's messages carry whole stack traces."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    return " ".join(dict.fromkeys([*lines[:1], *lines[-1:]]))


def _run_tasks(
    work: Callable[[Any], Any], parts: Sequence[Any], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    from pyspark import TaskContext

    context = TaskContext.get()
    for batch in batches:
        for number in batch["id"].to_pylist():
            try:
                with using_threads(context.cpus() if context else 1):
                    outcome = work(parts[number])
            except UserError as error:  # Trying again would not help, and Spark would bury the message.
                outcome = error
            yield pa.record_batch({"number": [number], "outcome": [pickle.dumps(outcome)]})
