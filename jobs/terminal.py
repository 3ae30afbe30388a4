"""What people see: messages and progress on standard error, results on standard output."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from jobs.redaction import without_keys

if TYPE_CHECKING:
    from engine.store.output import Result

_SECONDS_BETWEEN_LINES = 10
_SECONDS_WORTH_A_LINE = 1

log = logging.getLogger("wikisem")


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar replaces it to keep messages above itself.
        print(without_keys(self.format(record)), file=sys.stderr)

    def format(self, record: logging.LogRecord) -> str:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "wikisem: "}.get(record.levelno, "")
        return prefix + super().format(record)


class _JsonLines(_Lines):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = logging.Formatter().formatException(record.exc_info)
        return json.dumps(line | getattr(record, "data", {}), default=str)


@contextmanager
def log_to_stderr(as_json: bool = False) -> Iterator[None]:
    """JSON takes in other libraries' warnings too, so that a reader finds nothing else."""
    handler, logger = (_JsonLines(), logging.getLogger()) if as_json else (_Lines(), log)
    logger.addHandler(handler)
    log.setLevel(logging.DEBUG if as_json else logging.INFO)
    logging.captureWarnings(as_json)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        logger.removeHandler(handler)


def _shows_bars() -> bool:
    return sys.stderr.isatty() and not any(isinstance(each, _JsonLines) for each in logging.root.handlers)


@contextmanager
def quietly() -> Iterator[None]:
    """For a rehearsal of work whose messages will come again."""
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount done: a bar on a terminal, log lines elsewhere."""
    if not label or not total:
        yield lambda done: None
        return
    started = last_line = time.monotonic()

    def log_line(done: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info(
                "%s: %s of %s",
                label,
                f"{done:,}",
                f"{total:,}",
                extra={"data": {"done": done, "total": total}},
            )

    if _shows_bars():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
    else:
        yield log_line
    seconds = time.monotonic() - started
    level = logging.INFO if seconds > _SECONDS_WORTH_A_LINE else logging.DEBUG
    log.log(level, "%s: done in %.1f s", label, seconds)


def printable(value: Any) -> str:
    """A value on one line. Control characters go, so that users' text cannot drive the terminal."""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {printable(item)}" for key, item in value.items()) or "none"
    return "" if value is None else re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(value))


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows under their keys, with numbers aligned to the right."""
    if not rows:
        return
    columns = []
    for name in rows[0]:
        cells = [name, *(printable(row[name]) for row in rows)]
        align = str.rjust if any(isinstance(row[name], int | float) for row in rows) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def print_fields(fields: Mapping[str, Any]) -> None:
    width = max(map(len, fields), default=0)
    for name, value in fields.items():
        print(f"  {name.replace('_', ' '):<{width}}  {printable(value)}")


def print_result(result: "Result") -> None:
    print(
        f"{result.manifest.kind.title()} {'already up to date' if result.reused else 'written'}: {result.uri}"
    )
    print_fields(result.manifest.counts)
