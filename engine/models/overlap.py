"""Word overlap: the cosine of two texts' counts of terms."""

from collections.abc import Sequence
from typing import Any, ClassVar

from engine.models.model import LocalModel
from engine.models.pairs import Pairs, sparse_cosines
from engine.models.space import Space
from engine.work import Array


class Overlap(LocalModel):
    needs_corpus = False
    takes_crossed_pairs = True
    defaults: ClassVar[dict[str, Any]] = {"stem": False}

    def score_here(self, space: Space, texts: Sequence[str], pairs: Pairs) -> Array:
        return sparse_cosines(space.counts(texts), pairs)
