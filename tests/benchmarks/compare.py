"""`compare` from a cold command, on a background that is already prepared."""

import csv

from tests.benchmarks.harness import Row
from tests.benchmarks.inputs import paragraphs
from tests.support import LEADS, LEE_TEXTS


def sentence_transformers(texts, pairs=None):
    import pandas as pd
    from sentence_transformers import SentenceTransformer

    vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(
        pd.read_csv(texts)["text"].tolist(), normalize_embeddings=True
    )
    if pairs is None:
        return float((vectors @ vectors.T).sum())
    listed = pd.read_csv(pairs)
    return float((vectors[listed["doc_a"]] * vectors[listed["doc_b"]]).sum())


def _write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def rows(bench):
    def ours(*arguments):
        return bench.wikisem(
            "compare", *arguments, "--background", LEADS, "--out", bench.new_path(".parquet")
        ).seconds

    for _ in range(2):  # The first time prepares the background, and fetches the peer's model.
        seconds, peer = ours(LEE_TEXTS), bench.call(sentence_transformers, LEE_TEXTS).seconds
    yield Row("Compare the 50 Lee texts", "all-MiniLM-L6-v2", peer, seconds, 2)
    texts = _write(bench.new_path(".csv"), [("id", "text"), *enumerate(paragraphs(20_000))])
    pairs = _write(bench.new_path(".csv"), [("doc_a", "doc_b"), *((2 * n, 2 * n + 1) for n in range(10_000))])
    peer = bench.call(sentence_transformers, texts, pairs).seconds
    yield Row(
        "Compare 10,000 pairs of 80-word paragraphs",
        "all-MiniLM-L6-v2",
        peer,
        ours(texts, "--pairs", pairs),
        5,
    )
