"""One task of an ingest: a part of a dump, or of a user's documents, to files."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import UserError
from engine.store import files
from engine.store.arrays import write_arrays
from engine.store.corpus import ROWS_PER_GROUP, Partition, conform, read_documents
from engine.store.parquet import parquet_writer, write_parquet
from engine.store.staging import Summary
from engine.work import Array
from wiki_ingest.errors import DumpError
from wiki_ingest.pages import PAGE_SCHEMA, PageReader
from wiki_ingest.parts import Part
from wiki_ingest.rules import Rules
from wiki_ingest.truncation import count_words, first_words

ARTICLES = pa.schema([field for field in PAGE_SCHEMA if field.name not in ("dropped", "redirect")])
_PAST_A_LIMIT = ["too_large", "too_nested"]


@dataclass(frozen=True)
class Task:
    number: int
    part: Part | Partition
    id_prefix: str


@dataclass(frozen=True)
class Reading:
    rules: Rules
    own_words: int | None
    own_min_words: int
    schema: pa.Schema


@contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except DumpError as error:
        raise UserError(str(error)) from error


def read_part(reading: Reading, task: Task, path: str) -> Summary:
    """Writes the documents, the redirects, and a ledger with a line for every page."""
    ledger, reader = [], None
    with as_user_errors(), parquet_writer(path, reading.schema) as writer:
        if isinstance(task.part, Part):
            batches = pages(reader := PageReader(task.part, reading.rules, files.open_input), task.id_prefix)
        else:
            batches = _own_documents(reading, task.part)
        for documents, lines in batches:
            if len(documents):
                writer.write_table(conform(documents, reading.schema), ROWS_PER_GROUP)
            ledger.append(lines)
    lines = pa.concat_tables(ledger) if ledger else _LEDGER.empty_table()
    redirects = lines.filter(lines["target"].is_valid()).select(["id", "title", "target"])
    if len(redirects):
        write_parquet(f"{path}-redirects", redirects)
    skipped = lines.filter(pc.is_in(lines["verdict"], pa.array(_PAST_A_LIMIT))).to_pylist()
    return {
        "documents": path,
        "redirects": f"{path}-redirects" if len(redirects) else None,
        "ledger": _write_ledger(f"{path}-ledger", lines, task.number),
        "verdicts": Counter(lines["verdict"].to_pylist()),
        "skipped": [f"{line['title']} (id {line['id']}, {line['verdict']})" for line in skipped],
        "damage": reader.damage if reader else [],
    }


_LEDGER = pa.schema(
    {
        "id": pa.string(),
        "title": pa.string(),
        "verdict": pa.string(),
        "target": pa.string(),
        "revision": pa.int64(),
        "checksum": pa.int64(),
    }
)


def pages(reader: Iterable[pa.RecordBatch], id_prefix: str) -> Iterator[tuple[pa.Table, pa.Table]]:
    """The articles of each batch, and the ledger's lines for all of its pages."""
    for batch in reader:
        table = pa.table(batch)
        table = table.set_column(0, "id", pc.binary_join_element_wise(id_prefix, table["id"], ""))
        lines = [table["id"], table["title"], table["dropped"].fill_null("kept"), table["redirect"]]
        lines += [table["revision_id"].fill_null(0), np.zeros(len(table), np.int64)]
        yield table.filter(table["dropped"].is_null()), pa.table(lines, schema=_LEDGER)


def _own_documents(reading: Reading, partition: Partition) -> Iterator[tuple[pa.Table, pa.Table]]:
    for _, table in read_documents(partition):
        checksums, is_kept = _checksums(table["text"]) + 1, np.ones(len(table), bool)
        if reading.own_min_words:
            is_kept = (
                np.array([count_words(text) for text in table["text"].to_pylist()]) >= reading.own_min_words
            )
        if reading.own_words:
            cut = [first_words(text, reading.own_words) for text in table["text"].to_pylist()]
            table = table.set_column(table.schema.get_field_index("text"), "text", [cut])
        lines = [table["id"], table["title"], pc.if_else(is_kept, "kept", "short"), pa.nulls(len(table))]
        yield (
            table.filter(is_kept),
            pa.table([*lines, np.zeros(len(table), np.int64), checksums], schema=_LEDGER),
        )


def _checksums(strings: pa.ChunkedArray) -> Array:
    return np.fromiter(map(zlib.crc32, strings.cast(pa.binary()).to_pylist()), np.int64, len(strings))


def _write_ledger(uri: str, lines: pa.Table, part: int) -> str:
    hashes = _checksums(lines["id"]).astype(np.uint64) << np.uint64(32)
    is_kept, is_redirect = (
        pc.equal(lines["verdict"], "kept").to_numpy(),
        lines["target"].is_valid().to_numpy(),
    )
    arrays = {
        "hashes": hashes,
        "id": lines["id"].cast(pa.large_string()).combine_chunks(),
        "verdict": lines["verdict"].cast(pa.large_string()).combine_chunks(),
        "revision": lines["revision"].to_numpy(),
        "checksum": lines["checksum"].to_numpy(),
        "part": np.full(len(lines), part, np.int32),
        # The page's row among this part's documents, or among its redirects.
        "row": np.select([is_kept, is_redirect], [np.cumsum(is_kept) - 1, np.cumsum(is_redirect) - 1], -1),
    }
    order = np.argsort(hashes, kind="stable")
    return write_arrays(uri, {name: values.take(order) for name, values in arrays.items()})
