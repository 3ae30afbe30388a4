"""Hugging Face's `wikimedia/wikipedia`: Parquet with `id`, `url`, `title` and `text`."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from wiki_ingest.forms.page import Page
from wiki_ingest.streams.chunks import Damage

_COLUMNS = {"id", "url", "title", "text"}
_BATCH_ROWS = 256
_READ_BYTES = 4 << 20


def first_url(file: BinaryIO) -> str | None:
    """The first row's address, if the table has this form's columns and no others."""
    table = pq.ParquetFile(file)
    if set(table.schema_arrow.names) != _COLUMNS:
        return None
    for batch in table.iter_batches(batch_size=1, columns=["url"], use_threads=False):
        return str(batch[0][0].as_py())
    return None


def read_pages(file: BinaryIO, start: int, end: int) -> Iterator[Page | Damage]:
    """The rows of the row groups that start in bytes `start` to `end`."""
    table = pq.ParquetFile(file, buffer_size=_READ_BYTES, pre_buffer=False)
    for group in range(table.num_row_groups):
        offset = table.metadata.row_group(group).column(0).data_page_offset
        if not start <= offset < end:
            continue
        try:
            for batch in table.iter_batches(_BATCH_ROWS, [group], ["id", "title", "text"], use_threads=False):
                for row in batch.to_pylist():
                    yield Page(str(row["id"] or row["title"]), row["title"] or "", row["text"] or "")
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            yield Damage(f"row group {group} cannot be read ({error})", offset)
