"""k-means by Lloyd's iteration, from a greedy k-means++ start (Arthur and Vassilvitskii 2007)."""

import numpy as np

from engine.matrix.sparse import Sparse
from engine.threads import in_threads, library_threads, slices
from engine.work import Array

_ROWS_AT_ONCE, _ROWS_TO_START_FROM = 4096, 20_000
_MOST_ITERATIONS, _SHARE_THAT_MAY_STILL_MOVE = 50, 1e-3


def k_means(vectors: Array, groups: int, seed: int) -> Array:
    """The centres of unit vectors. A group that ends empty is left out."""
    random, members = np.random.default_rng(seed), np.full(len(vectors), -1)
    centres = _start(vectors[random.permutation(len(vectors))[:_ROWS_TO_START_FROM]], groups, random)

    def nearest(rows: slice) -> Array:
        closeness = vectors[rows] @ centres.T - np.square(centres).sum(axis=1) / 2
        return np.argmax(closeness, axis=1)

    for _ in range(_MOST_ITERATIONS):
        with library_threads(1):
            before, members = (
                members,
                np.concatenate([*in_threads(nearest, slices(len(vectors), _ROWS_AT_ONCE))]),
            )
        chosen = Sparse.of(
            np.arange(len(members) + 1), members, np.ones(len(members)), len(centres)
        ).transposed()
        centres = (chosen.times(vectors) / np.maximum(chosen.lengths, 1)[:, None].astype(np.float32))[
            chosen.lengths > 0
        ]
        if np.mean(before != members) <= _SHARE_THAT_MAY_STILL_MOVE:
            break
    return centres


def _start(vectors: Array, groups: int, random: np.random.Generator) -> Array:
    """Each centre is the best of a few vectors that are drawn by their squared distance from the others."""
    chosen: list[int] = []
    distances = np.full(len(vectors), 4.0, np.float32)
    while len(chosen) < groups and (total := distances.sum(dtype=float)) > 1e-6 * len(vectors):
        drawn = random.choice(len(vectors), 2 + int(np.log(groups)), p=distances.astype(float) / total)
        with_each = np.clip(2 - 2 * (vectors[drawn] @ vectors.T), 0, distances)
        chosen.append(drawn[best := with_each.sum(axis=1).argmin()])
        distances = with_each[best]
    return vectors[chosen]
