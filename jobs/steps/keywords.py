from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pyarrow as pa

from engine.matrix.counts import count_terms
from engine.store.inputs.lists import read_keywords
from engine.store.inputs.texts import Texts, read_texts
from engine.store.manifest import fingerprint
from engine.store.output import Output
from engine.store.tables import produce_table
from engine.store.tabular import Tabular
from engine.text import keyness
from engine.text.analysis import Analysis
from engine.text.keywords import Keywords as KeywordList
from engine.text.keywords import amount_of, find_keywords
from engine.text.words import tokenise
from engine.wording import number_of
from jobs.runners import Runners
from jobs.settings.keywords import Keywords
from jobs.steps.index import open_index
from jobs.terminal import printable

SCHEMA = pa.schema({"doc": pa.string(), "rank": pa.int32(), "keyword": pa.string(), "keyness": pa.float64()})


@dataclass(frozen=True)
class Found(Tabular):
    keywords: list[dict[str, Any]]
    """doc, rank, keyword and keyness."""
    agreement: float | None
    """For people's rankings: the mean Jaccard coefficient between two people's keywords for a text."""
    uri: str | None

    def tables(self) -> Iterator[pa.Table]:
        yield pa.Table.from_pylist(self.keywords, SCHEMA)

    def caption(self) -> str:
        return number_of(len(self.keywords), "keyword")


def run(settings: Keywords, runners: Runners) -> Found:
    texts = (
        None
        if settings.texts is None
        else read_texts(settings.texts, settings.id_column, settings.text_column)
    )
    if settings.rankings is not None:
        by_text, agreement = _from_rankings(settings, texts)
    else:
        assert texts is not None
        by_text, agreement = _automatic(settings, texts, runners), None
    rows = [
        {"doc": name, "rank": rank, "keyword": keyword, "keyness": weight}
        for name, keywords in by_text.items()
        for rank, (keyword, weight) in enumerate(keywords, 1)
    ]
    if settings.out is None:
        return Found(rows, agreement, None)
    output = Output(
        settings.out, "keywords", fingerprint("keywords", rows), settings.resolved(), settings.overwrite
    )
    result = produce_table(
        output, SCHEMA, lambda: [pa.Table.from_pylist(rows, SCHEMA)], {"agreement": agreement}
    )
    return Found(rows, agreement, result.uri)


def _from_rankings(settings: Keywords, texts: Texts | None) -> tuple[dict[str, KeywordList], float | None]:
    grouped = keyness.by_text(read_keywords(settings.rankings))
    by_text = {name: keyness.keyness(rows) for name, rows in grouped.items()}
    if texts:  # A share of a text's words can only be counted with the text at hand.
        tokenised = tokenise(texts.texts)
        terms = Analysis.for_models(settings).terms(tokenised.words)
        sizes = dict(
            zip(texts.ids, count_terms(tokenised, terms.of_word, len(terms.names)).lengths, strict=True)
        )
        by_text = {
            name: found[: amount_of(settings.keyword_amount, sizes[name])] if name in sizes else found
            for name, found in by_text.items()
        }
    elif settings.keyword_amount >= 1:
        by_text = {name: found[: int(settings.keyword_amount)] for name, found in by_text.items()}
    agreements = [value for value in map(keyness.agreement, grouped.values()) if value is not None]
    return by_text, fmean(agreements) if agreements else None


def _automatic(settings: Keywords, texts: Texts, runners: Runners) -> dict[str, KeywordList]:
    index = None if settings.corpus is None else open_index(settings.corpus, settings, runners)
    analysis = Analysis.for_models(settings, index.corpus.language if index else None)
    found = find_keywords(texts.texts, analysis, settings, index.rarity if index else "own")
    return dict(zip(texts.ids, found, strict=True))


def show(found: Found) -> None:
    if found.uri:
        print(f"Keywords written: {found.uri}")
    else:
        by_text = defaultdict(list)
        for row in found.keywords:
            by_text[row["doc"]].append(f"{row['keyword']} ({row['keyness']:.2f})")
        for name, keywords in by_text.items():
            print(printable(f"{name}: {', '.join(keywords)}"))
    if found.agreement is not None:
        print(f"Agreement between people (mean Jaccard): {found.agreement:.2f}")
