"""Topics: latent Dirichlet allocation by collapsed Gibbs sampling. A term's vector is p(topic | term)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import psutil
import pyarrow as pa

from engine.errors import UserError
from engine.kernels import kernel
from engine.matrix.blocks import Block
from engine.matrix.sparse import Sparse
from engine.models.model import VectorModel, Workshop
from engine.models.pairs import Pairs, are_empty, dot_products, without_empty
from engine.models.recipe import Recipe
from engine.models.space import Space
from engine.text.strings import scramble
from engine.threads import in_threads, slices
from engine.work import Array

_BYTES_PER_TOKEN = 16
_TOPIC_DRAWS_PER_SECOND = 1e9
_BURN_IN, _SAMPLES = 20, 80


class Topics(VectorModel):
    uses = frozenset({"dims", "iterations", "topic_prior", "word_prior", "placing", "measure"})
    defaults: ClassVar[dict[str, Any]] = {"local_weight": "tf", "global_weight": "none"}

    def needs(self, recipe: Recipe, documents: int, tokens: int) -> str:
        memory = (
            tokens * _BYTES_PER_TOKEN + (documents + 3 * min(tokens, recipe.vocabulary)) * recipe.dims * 4
        )
        minutes = tokens * recipe.dims * recipe.iterations / _TOPIC_DRAWS_PER_SECOND / 60
        needs = (
            "Gibbs sampling is not a sum over blocks. It needs one core of one machine, "
            f"with up to {max(memory / 1e9, 0.1):.1f} GB, for roughly {max(minutes, 1):,.0f} min."
        )
        if memory > psutil.virtual_memory().total:
            raise UserError(f"{needs} Use a subcorpus, or fewer --terms or --dims.")
        return needs

    def fit(self, space: Space, workshop: Workshop) -> Space:
        ((counts, shares),) = workshop.runner.map(
            partial(_sample, space.recipe), [workshop.counts], "Sampling topics"
        )
        order = np.argsort(-shares, kind="stable")
        joint = counts[:, order] * shares[order].astype(np.float32)
        vectors = np.ascontiguousarray(joint / joint.sum(axis=1, keepdims=True))
        return replace(space, vectors=vectors, dimensions=pa.table({"share": shares[order]}))

    def embed(self, space: Space, texts: Sequence[str]) -> Array:
        """Each text's distribution over topics."""
        if space.recipe.placing == "words":
            sums = super().embed(space, texts)
        else:
            assert space.dimensions is not None
            counts, used = space.counts(texts).compacted()
            likelihoods = space.vectors_of(used) / space.dimensions["share"].to_numpy().astype(np.float32)
            place = partial(
                _sample_texts, counts, likelihoods, space.recipe.topic_prior, np.uint64(space.recipe.seed)
            )
            sums = np.concatenate(
                list(in_threads(lambda span: place(span.start, span.stop), slices(len(texts), 64)))
            )
        return sums / np.maximum(sums.sum(axis=1, keepdims=True), np.float32(1e-30))

    def measure(self, space: Space) -> str:
        return space.recipe.measure

    def compare(self, space: Space, vectors: Array, pairs: Pairs) -> Array:
        if space.recipe.measure == "dot":
            scores = dot_products(vectors, pairs)
        else:
            of_some = partial(_jensen_shannon, vectors, _entropies(vectors), pairs)
            scores = np.concatenate(list(in_threads(of_some, slices(len(pairs), 512))))
        return without_empty(scores, are_empty(vectors), pairs)


def _sample(recipe: Recipe, blocks: Sequence[Block]) -> tuple[Array, Array]:
    """p(term | topic) as terms × topics, and each topic's share of the corpus."""
    import tomotopy

    model = tomotopy.LDAModel(
        k=recipe.dims, alpha=recipe.topic_prior, eta=recipe.word_prior, seed=recipe.seed + 1
    )
    model.optim_interval = 0  # The priors are the user's.
    names = np.arange(blocks[0].width).astype(str).astype(object)
    for block in blocks:
        counts = block.load()
        for start, stop in pairwise(counts.offsets):
            if stop > start:
                model.add_doc(
                    names[
                        np.repeat(counts.columns[start:stop], counts.values[start:stop].astype(int))
                    ].tolist()
                )
    model.train(recipe.iterations, workers=1)  # With more, the result would depend on the threads' timing.
    likelihoods = np.empty((len(names), recipe.dims), np.float32)
    columns = np.array(list(model.used_vocabs), int)
    for topic in range(recipe.dims):
        likelihoods[columns, topic] = model.get_topic_word_dist(topic)
    sizes = np.array(model.get_count_by_topics()) + len(names) * recipe.word_prior
    return likelihoods, sizes / sizes.sum()


def _entropies(distributions: Array) -> Array:
    entropies: Array = -np.einsum(
        "ij,ij->i", distributions, np.log2(np.maximum(distributions, np.float32(1e-30)))
    )
    return entropies


def _jensen_shannon(vectors: Array, entropies: Array, pairs: Pairs, span: slice) -> Array:
    a, b = pairs.a[span], pairs.b[span]
    return np.clip(1 - _entropies((vectors[a] + vectors[b]) / 2) + (entropies[a] + entropies[b]) / 2, 0, 1)


@kernel
def _sample_texts(
    counts: Sparse, likelihoods: Array, prior: float, seed: np.uint64, start: int, stop: int
) -> Array:
    """Continues the corpus's Gibbs sampler over each text alone, so that no text sways another."""
    topics = likelihoods.shape[1]
    sums, odds = np.zeros((stop - start, topics), np.float32), np.empty(topics)
    for text in range(start, stop):
        cells = slice(counts.offsets[text], counts.offsets[text + 1])
        tokens = np.repeat(counts.columns[cells], counts.values[cells].astype(np.int64))
        assigned, weights, draws = np.zeros(len(tokens), np.int64), np.full(topics, prior), scramble(seed)
        for sweep in range((_BURN_IN + _SAMPLES) * (len(tokens) > 0)):
            for token, term in enumerate(tokens):
                weights[assigned[token]] -= sweep > 0
                total = 0.0
                for topic in range(topics):
                    total += weights[topic] * likelihoods[term, topic]
                    odds[topic] = total
                draws += np.uint64(0x9E3779B97F4A7C15)
                assigned[token] = min(np.searchsorted(odds, scramble(draws) / 2.0**64 * total), topics - 1)
                weights[assigned[token]] += 1
            for topic in range(topics * (sweep >= _BURN_IN)):
                sums[text - start, topic] += weights[topic]
    return sums
