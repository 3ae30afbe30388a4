"""Finding a text's keywords, and stressing them by repetition."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from engine.text.analysis import Analysis
from engine.text.cooccurrence import cooccurrence_keywords
from engine.text.options import KeywordChoice
from engine.text.strings import hashes_of
from engine.text.words import tokenise
from engine.work import Array

Keywords = list[tuple[str, float]]
"""A text's words or phrases with their keyness, highest first."""

Rarity = Callable[[pa.LargeStringArray], Array]
"""Gives the idf of some words in a corpus."""

_KEYNESS_CLASSES = 10


def find_keywords(
    texts: Sequence[str], analysis: Analysis, choice: KeywordChoice, rarity: Rarity | None
) -> list[Keywords]:
    """A text's keywords depend on it and the corpus alone. With no corpus, all words are as rare."""
    tokenised = tokenise(texts)
    terms = analysis.terms(tokenised.words)
    running = terms.of_word[tokenised.tokens]
    places = np.flatnonzero(running >= 0)
    text_of_place = np.searchsorted(tokenised.offsets, places, side="right") - 1
    _, firsts, counts = np.unique(
        text_of_place << 32 | running[places], return_index=True, return_counts=True
    )
    owners, words = text_of_place[firsts], tokenised.tokens[places[firsts]]
    amounts = [amount_of(choice.keyword_amount, count) for count in np.bincount(owners, minlength=len(texts))]
    if choice.keyword_method == "cooccurrence":
        return [
            cooccurrence_keywords(text, analysis)[:amount]
            for text, amount in zip(texts, amounts, strict=True)
        ]
    if choice.keyword_method == "random":
        draws = pa.array(
            [
                f"{word} {place}"
                for word, place in zip(
                    tokenised.words.take(words).to_pylist(),
                    places[firsts] - tokenised.offsets[owners],
                    strict=True,
                )
            ],
            pa.large_string(),
        )
        keyness: Array = hashes_of(draws, choice.seed) / 2.0**64
    else:
        keyness = counts * (rarity(tokenised.words)[words] if rarity else 1.0)
    order = np.lexsort((firsts, -keyness, owners))
    ranked = list(zip(tokenised.words.take(words[order]).to_pylist(), keyness[order].tolist(), strict=True))
    spans = pairwise(np.searchsorted(owners, np.arange(len(texts) + 1)).tolist())
    return [ranked[start:stop][:amount] for (start, stop), amount in zip(spans, amounts, strict=True)]


def amount_of(share_or_count: float, terms: int) -> int:
    return int(share_or_count) if share_or_count >= 1 else math.ceil(round(share_or_count * terms, 6))


def with_repetition(text: str, keywords: Keywords) -> str:
    """Jung's repetition: of ten classes of keyness, the top is added ten times and the last once."""
    ranks: dict[float, int] = {}
    for rank, (_, keyness) in enumerate(keywords):
        ranks.setdefault(keyness, rank)  # Keywords of equal keyness share a class.
    repeats = [
        f" {keyword};" * (_KEYNESS_CLASSES - _KEYNESS_CLASSES * ranks[keyness] // len(keywords))
        for keyword, keyness in keywords
    ]
    return "".join([text, *repeats])
