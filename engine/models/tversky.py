"""Tversky's ratio: the words in common, over those plus the words that only one text has."""

from collections.abc import Sequence

import numpy as np

from engine.models.overlap import Overlap
from engine.models.pairs import Pairs, sparse_dot_products, without_empty
from engine.models.space import Space
from engine.work import Array


class Tversky(Overlap):
    uses = frozenset({"tversky_alpha", "tversky_beta"})

    def score_here(self, space: Space, texts: Sequence[str], pairs: Pairs) -> Array:
        counts = space.counts(texts)
        common = sparse_dot_products(counts.with_values(np.ones_like(counts.values)), pairs)
        only_a, only_b = counts.lengths[pairs.a] - common, counts.lengths[pairs.b] - common
        total = common + space.recipe.tversky_alpha * only_a + space.recipe.tversky_beta * only_b
        return without_empty(common / np.where(total > 0, total, 1), counts.lengths == 0, pairs)
