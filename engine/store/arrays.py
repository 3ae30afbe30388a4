"""Named arrays in one Arrow file: a single row, with a list for each array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from engine.store import files
from engine.work import Array


def write_arrays(uri: str, arrays: Mapping[str, Array | pa.Array]) -> str:
    row = pa.record_batch(
        {name: pa.LargeListArray.from_arrays([0, len(values)], values) for name, values in arrays.items()}
    )
    with files.open_output(uri) as file, pa.ipc.new_file(file, row.schema) as writer:
        writer.write_batch(row)
    return uri


def read_arrays(uri: str) -> dict[str, Any]:
    """The file is only mapped: a remote one by way of a copy on this machine's disk."""
    with files.open_mapped(uri) as file:
        row = pa.ipc.open_file(file).get_batch(0)
    return {name: unwrapped(row[name].values) for name in row.schema.names}


def unwrapped(values: pa.Array) -> Any:
    """Numbers come as read-only numpy arrays and strings as Arrow arrays."""
    return values if pa.types.is_large_string(values.type) else values.to_numpy()


def frozen(array: Array) -> Array:
    """A read-only view. Kernels are compiled apart for writable arrays, so made ones pass as stored ones."""
    view = array.view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: Array) -> Array:
    """Where each of some consecutive runs starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
