"""Blocks of a sparse matrix on disk. Any worker can load any block."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.matrix.sparse import Sparse
from engine.store import files
from engine.store.arrays import read_arrays, write_arrays

CACHE_BYTES = 512 << 20

_cache: dict[tuple[str, int], dict[str, Any]] = {}
_cache_lock = threading.Lock()


@dataclass(frozen=True)
class Block:
    uri: str
    height: int
    width: int
    cells: int

    def load(self) -> Sparse:
        arrays = read_arrays(self.uri) if files.is_local(self.uri) else _fetch(self.uri)
        return Sparse.of(arrays["offsets"], arrays["columns"], arrays["values"], self.width)


def write_block(uri: str, matrix: Sparse, *, are_counts: bool = False) -> Block:
    narrowest = np.min_scalar_type(int(matrix.values.max(initial=0))) if are_counts else np.float32
    values = matrix.values.astype(narrowest, copy=False)
    write_arrays(uri, {"offsets": matrix.offsets, "columns": matrix.columns, "values": values})
    return Block(uri, matrix.height, matrix.width, len(values))


def _fetch(uri: str) -> dict[str, Any]:
    """Remote blocks stay in memory up to a budget. For local ones, the operating system does this."""
    key = uri, files.stat(uri).modified
    if (arrays := _cache.get(key)) is not None:
        return arrays
    arrays = read_arrays(uri)
    with _cache_lock:
        _cache[key] = arrays
        while sum(array.nbytes for held in _cache.values() for array in held.values()) > CACHE_BYTES:
            # Passes go round a matrix in order, so its newest block is the one needed last.
            others = [held for held in _cache if files.parent_of(held[0]) != files.parent_of(uri)]
            del _cache[others[0] if others else key]
    return arrays
