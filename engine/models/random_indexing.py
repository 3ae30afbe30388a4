"""Random indexing: Vectorspace, with each document's dimension replaced by a few random ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from engine.kernels import kernel
from engine.matrix.products import Rows
from engine.matrix.sparse import Sparse
from engine.models.model import VectorModel, Workshop, weighted_blocks
from engine.models.space import Space
from engine.text.strings import scramble
from engine.work import Array

_ENTRIES = 8


class RandomIndexing(VectorModel):
    uses = frozenset({"dims"})
    defaults: ClassVar[dict[str, Any]] = {"dims": 1024}

    def fit(self, space: Space, workshop: Workshop) -> Space:
        blocks = weighted_blocks(space, workshop.counts)
        parts = list(zip(accumulate((block.height for block in blocks), initial=0), blocks, strict=False))
        work = partial(_project, space.recipe.dims, space.recipe.seed)
        return replace(space, vectors=workshop.runner.sum(work, parts, np.empty(0)))


def _project(dims: int, seed: int, parts: Sequence[tuple[int, Rows]], _: Array) -> Array:
    vectors = np.zeros((parts[0][1].width, dims), np.float32)
    for first_document, block in parts:
        _add_documents(block.load(), first_document, np.uint64(seed), vectors)
    return vectors


@kernel
def _add_documents(matrix: Sparse, first_document: int, seed: np.uint64, vectors: Array) -> None:
    """A document's entries, half +1 and half -1, follow from its number, so blocks agree without talking."""
    places = np.empty(_ENTRIES, np.uint64)
    for row in range(len(matrix.offsets) - 1):
        for entry in range(_ENTRIES):
            draw = scramble(
                scramble(seed + np.uint64(1)) + np.uint64((first_document + row) * _ENTRIES + entry)
            )
            places[entry] = draw % np.uint64(vectors.shape[1])
        for cell in range(matrix.offsets[row], matrix.offsets[row + 1]):
            for entry in range(_ENTRIES):
                vectors[matrix.columns[cell], places[entry]] += matrix.values[cell] * (1 - 2 * (entry % 2))
