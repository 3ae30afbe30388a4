"""The steps of one run, each given what the earlier ones made."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.store.corpus import Corpus
from jobs.commands import step_of
from jobs.memory import PeakMemory
from jobs.runners import Runners
from jobs.settings.common import Scheduled
from jobs.steps.index import open_corpus
from jobs.steps.run import published
from jobs.steps.run.cells import SWEPT_STEPS, Cell
from jobs.steps.run.job_file import STEPS, JobFile
from jobs.steps.run.sweep import Sweep
from jobs.steps.run.wiring import MAKES, wire

if TYPE_CHECKING:
    from engine.evaluation.evaluation import Evaluation

log = logging.getLogger("wikisem")


@dataclass
class Flow:
    file: JobFile
    cells: list[Cell]
    out: str
    runners: Runners
    results: dict[str, str] = field(default_factory=dict)
    further: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    evaluation: "Evaluation | None" = None

    @property
    def known(self) -> dict[str, Any]:
        return self.file.job.inputs | self.results

    @property
    def is_sweep(self) -> bool:
        return len(self.cells) > 1 or bool(self.file.conditions)

    @property
    def best_r(self) -> float | None:
        models = self.evaluation.models if self.evaluation else []
        return max((model["r"] for model in models if model["r"] is not None), default=None)

    def check(self) -> None:
        """Find every mistake in the settings before any work is done."""
        published.of_single_cells(self.file.conditions, self.cells)
        for cell in self.cells:
            known = dict(self.file.job.inputs)
            for step in STEPS:
                if (section := cell.sections.get(step, getattr(self.file.job, step))) is not None:
                    if step in SWEPT_STEPS or cell is self.cells[0]:
                        wire(step, section, known, self.out)
                    known[MAKES.get(step, step)] = f"<{step}>"

    def make_corpus(self, previous: str | None) -> Corpus | None:
        job = self.file.job
        if job.ingest is not None:
            self.results["corpus"] = self._step("ingest", {"previous": previous} | job.ingest).uri
        corpus = self.known.get("corpus")
        return open_corpus(corpus, self.runners) if isinstance(corpus, str) else None

    def make_the_rest(self) -> None:
        job = self.file.job
        if job.index is not None:
            self._step("index", job.index)
        if job.keywords is not None:
            self.results["keywords"] = self._step("keywords", job.keywords).uri
        if self.is_sweep:
            self._sweep()
        else:
            for step, section in self.cells[0].sections.items():
                self.results[MAKES[step]] = self._step(step, section).uri
        if job.evaluate is not None:
            figures = published.of_single_cells(self.file.conditions, self.cells)
            self.evaluation = self._step("evaluate", {"published": figures} | job.evaluate)
            self.results["evaluation"] = self.evaluation.files["table"]

    def _sweep(self) -> None:
        sweep, subcorpora = Sweep(self.out, self.runners), {}
        for cell in self.cells:
            known = self.known
            if (section := cell.sections.get("subcorpus")) is not None:
                if repr(section) not in subcorpora:
                    subcorpora[repr(section)] = self._step("subcorpus", section).uri
                known["subcorpus"] = subcorpora[repr(section)]
            sweep.add(cell, known)
        with self._timed("sweep") as record:
            result = sweep.run()
            record["reused"] = result.reused
        self.further = [*subcorpora.values(), *sweep.spaces]
        for kind, made in (
            ("subcorpus", list(subcorpora.values())),
            ("space", sweep.spaces),
            ("scores", [result.uri]),
        ):
            if made:
                self.results[kind] = made[0]

    def _step(self, step: str, section: dict[str, Any]) -> Any:
        settings = wire(step, section, self.known, self.out)
        with self._timed(step) as record, self.runners.changed(settings.chosen(Scheduled)) as runners:
            value = step_of(step).run(settings, runners)
            record["reused"] = getattr(value, "reused", False)
        return value

    @contextmanager
    def _timed(self, step: str) -> Iterator[dict[str, Any]]:
        started, record = time.monotonic(), dict[str, Any](step=step)
        with PeakMemory() as peak:
            yield record
        record |= {"seconds": round(time.monotonic() - started, 2), "peak_mb": peak.bytes >> 20}
        self.steps.append(record)
        state = (
            "up to date" if record["reused"] else f"{record['seconds']:.1f} s, {record['peak_mb']:,} MB here"
        )
        log.info("[%s] %s", step, state, extra={"data": record})
