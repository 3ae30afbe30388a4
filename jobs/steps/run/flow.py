"""The steps of one run, each given what the earlier ones made."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.errors import UserError
from engine.store.corpus import Corpus
from engine.store.inputs.ratings import read_ratings
from engine.store.verification import problems_of
from jobs.commands import step_of
from jobs.memory import PeakMemory
from jobs.runners import Runners
from jobs.settings.common import Scheduled
from jobs.settings.evaluate import Evaluate
from jobs.steps.index import open_corpus
from jobs.steps.run import published
from jobs.steps.run.cells import SWEPT_STEPS, Cell
from jobs.steps.run.job_file import STEPS, JobFile
from jobs.steps.run.sweep import Sweep
from jobs.steps.run.wiring import MAKES, wire
from jobs.terminal import quietly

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
    spare: list[str] = field(default_factory=list)
    """Results that no version uses, but that the next run would have to make again."""
    beside_published: list[dict[str, Any]] = field(default_factory=list)
    """Our figures beside those that the conditions give."""

    @property
    def known(self) -> dict[str, Any]:
        return self.file.job.inputs | self.results

    @property
    def is_sweep(self) -> bool:
        return len(self.cells) > 1 or bool(self.file.conditions)

    @property
    def best_r(self) -> float | None:
        r = self.evaluation.model(self.evaluation.leading[0])["r"] if self.evaluation else None
        return None if r is None or math.isnan(r) else float(r)

    def check(self) -> None:
        """Find every mistake in the settings before any work is done."""
        published.of_single_cells(self.file.conditions, self.cells)
        for cell in self.cells:
            known = dict(self.file.job.inputs)
            for step in STEPS:
                if (section := cell.sections.get(step, getattr(self.file.job, step))) is not None:
                    if step in SWEPT_STEPS or cell is self.cells[0]:
                        settings = wire(step, section, known, self.out)
                        if isinstance(settings, Evaluate):
                            with quietly():
                                read_ratings(settings.ratings, settings)
                    known[MAKES.get(step, step)] = f"<{step}>"

    def make_corpus(self, previous: str | None, earlier: Sequence[str]) -> Corpus | None:
        job = self.file.job
        if job.ingest is not None:
            self.results["corpus"] = self._step("ingest", {"previous": previous} | job.ingest).uri
            # A dump that was only fetched or copied again gives the same corpus, and so nothing new.
            if same := _same_corpus(self.results["corpus"], earlier):
                self.spare, self.results["corpus"] = [self.results["corpus"]], same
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
            figures = {
                "published": published.of_single_cells(self.file.conditions, self.cells),
                "reproduced": self.beside_published,
            }
            self.evaluation = self._step("evaluate", figures | job.evaluate)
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
        self.results["scores"], self.further = result.uri, list(subcorpora.values())
        if subcorpora:
            self.results["subcorpus"] = self.further[0]
        if (section := self.file.job.evaluate) is not None:
            no_files = dict.fromkeys(["out", "report", "figures", "misjudged"])
            with quietly():
                ranked = step_of("evaluate").run(
                    wire("evaluate", section | no_files, self.known, self.out), self.runners
                )
            self.beside_published = published.side_by_side(self.file.conditions, self.cells, ranked)
            for settings in sweep.builds_to_keep(ranked.leading):
                self.further.append(step_of("build").run(settings, self.runners).uri)
                self.results.setdefault("space", self.further[-1])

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


def _same_corpus(uri: str, others: Sequence[str]) -> str | None:
    """The first of the others that holds just what a corpus does, and is whole."""
    if uri in others:
        return None
    identity = Corpus.open(uri).identity
    for other in others:
        with suppress(UserError):
            if Corpus.open(other).identity == identity and not problems_of(other):
                return other
    return None
