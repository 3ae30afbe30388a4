"""Vectors as a Parquet column, from which a few rows can be read without the rest."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.store.parquet import open_parquet
from engine.threads import in_threads, slices
from engine.work import Array

VECTORS_PER_GROUP = 512


def vector_column(vectors: Array) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(
        np.ascontiguousarray(vectors, np.float32).ravel(), vectors.shape[1]
    )


def as_matrix(column: pa.ChunkedArray) -> Array:
    matrix: Array = column.combine_chunks().flatten().to_numpy().reshape(-1, column.type.list_size)
    return matrix


@dataclass(frozen=True)
class StoredVectors:
    uri: str
    shape: tuple[int, int]

    def __getitem__(self, rows: Array) -> Array:
        """For ascending rows."""
        found = np.empty((len(rows), self.shape[1]), np.float32)
        with open_parquet(self.uri) as file:
            footer = file.metadata
        group_size = footer.row_group(0).num_rows
        groups = np.unique(rows // group_size)

        def read(span: slice) -> None:
            with open_parquet(self.uri, footer) as file:
                for group in groups[span].tolist():
                    wanted = slice(*np.searchsorted(rows, [group * group_size, (group + 1) * group_size]))
                    column = file.read_row_group(group, ["vector"], use_threads=False)["vector"]
                    found[wanted] = as_matrix(column)[rows[wanted] - group * group_size]

        list(in_threads(read, slices(len(groups), 16)))
        return found

    def load(self) -> Array:
        return self[np.arange(self.shape[0])]
