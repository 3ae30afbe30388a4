"""The cosine of weighted term vectors, with no SVD. Jung calls this the vector-space model."""

from collections.abc import Sequence
from typing import Any, ClassVar

from engine.models.model import LocalModel
from engine.models.pairs import Pairs, sparse_cosines
from engine.models.space import Space
from engine.work import Array


class Tfidf(LocalModel):
    takes_crossed_pairs = True
    defaults: ClassVar[dict[str, Any]] = {"local_weight": "alt-log", "global_weight": "idf"}

    def score_here(self, space: Space, texts: Sequence[str], pairs: Pairs) -> Array:
        return sparse_cosines(space.weighted(texts), pairs)
