"""Rows of pages as Arrow batches.

The arrays are made from buffers, because `pyarrow.array` imports pandas where that is installed, which
would double a worker's start-up time.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

PAGE_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("title", pa.string()),
        ("text", pa.string()),
        ("categories", pa.list_(pa.string())),
        ("revision_id", pa.int64()),
        ("revision_time", pa.timestamp("ms", "UTC")),
        ("dropped", pa.string()),
        ("redirect", pa.string()),
        ("digest", pa.int64()),
    ]
)

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)


class Row(NamedTuple):
    id: str
    title: str
    text: str | None
    categories: Sequence[str]
    revision_id: int | None
    revision_time: datetime | None
    dropped: str | None
    redirect: str | None
    digest: int


def to_batch(rows: Sequence[Row]) -> pa.RecordBatch:
    columns = [
        _strings([row.id for row in rows]),
        _strings([row.title for row in rows]),
        _strings([row.text for row in rows]),
        _string_lists([row.categories for row in rows]),
        _integers([row.revision_id for row in rows]),
        _integers([_milliseconds(row.revision_time) for row in rows]).view(pa.timestamp("ms", "UTC")),
        _strings([row.dropped for row in rows]),
        _strings([row.redirect for row in rows]),
        _integers([row.digest for row in rows]),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=PAGE_SCHEMA)


def _milliseconds(time: datetime | None) -> int | None:
    if time is None:
        return None
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def _strings(values: Sequence[str | None]) -> pa.Array:
    encoded = [(value or "").encode(errors="replace") for value in values]
    buffers = [_validity(values), _offsets(encoded), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def _string_lists(lists: Sequence[Sequence[str]]) -> pa.Array:
    items = _strings(list(chain.from_iterable(lists)))
    return pa.Array.from_buffers(pa.list_(pa.string()), len(lists), [None, _offsets(lists)], children=[items])


def _integers(values: Sequence[int | None]) -> pa.Array:
    numbers = np.array([value or 0 for value in values], np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), [_validity(values), pa.py_buffer(numbers)])


def _validity(values: Sequence[object]) -> pa.Buffer:
    return pa.py_buffer(
        np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    )


def _offsets(values: Sequence[Sequence[Any]]) -> pa.Buffer:
    return pa.py_buffer(np.cumsum([0, *map(len, values)], dtype=np.int32))
