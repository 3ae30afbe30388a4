"""A semantic space: all that a model needs to treat a new text as the corpus was treated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.matrix.blocks import Block
from engine.matrix.counts import count_terms
from engine.matrix.sparse import Sparse
from engine.matrix.weighting import Weighting
from engine.models.recipe import Recipe
from engine.store.vectors import StoredVectors
from engine.text.analysis import Analysis
from engine.text.strings import as_strings
from engine.text.words import tokenise
from engine.work import Array


@dataclass(frozen=True)
class Space:
    recipe: Recipe
    analysis: Analysis
    terms: pa.Table | None = None
    """`term`, `word`, `df`, `gf` and `weight`, commonest first. None where the model needs no corpus."""
    documents: int = 0
    vectors: Array | StoredVectors | None = None
    dimensions: pa.Table | None = None
    blocks: tuple[Block, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)

    def column(self, name: str) -> pa.ChunkedArray:
        assert self.terms is not None
        return self.terms[name]

    @cached_property
    def weighting(self) -> Weighting:
        """For new texts, which are never scaled."""
        return Weighting(self.recipe.local_weight, self.column("weight").to_numpy())

    def rows_of(self, words: pa.LargeStringArray) -> Array:
        """Each word's row in `terms`, or -1."""
        names = self.analysis.terms(words).per_word()
        rows: Array = pc.index_in(names, as_strings(self.column("term"))).fill_null(-1).to_numpy()
        return rows

    def rarity(self, words: pa.LargeStringArray) -> Array:
        """Each word's idf, or 0 if the space does not know it and so could make no use of it."""
        idf = np.log((self.documents + 1) / self.column("df").to_numpy())
        return np.append(idf, 0)[self.rows_of(words)]

    def counts(self, texts: Sequence[str]) -> Sparse:
        """Texts × terms. With no terms of its own, the space takes the texts'."""
        tokenised = tokenise(texts)
        if self.terms is not None:
            return count_terms(tokenised, self.rows_of(tokenised.words), len(self.terms))
        terms = self.analysis.terms(tokenised.words)
        return count_terms(tokenised, terms.of_word, len(terms.names))

    def weighted(self, texts: Sequence[str]) -> Sparse:
        return self.weighting.apply(self.counts(texts))

    def vectors_of(self, rows: Array) -> Array:
        """For ascending rows of `terms`."""
        assert self.vectors is not None
        return self.vectors[rows]
