"""Embedding, all pairs and top-k with a fitted model, in a running program, beside the faster peer."""

from functools import partial

import numpy as np

import wikisem
from tests.benchmarks.harness import Row, timed
from tests.benchmarks.inputs import paragraphs

FITTED_ON, TOP, DIMS = 10_000, 10, 300
_ENOUGH_SECONDS = 1.5


def _saved(matrix, path):
    import pandas as pd

    a, b = np.triu_indices(len(matrix), 1)
    ids = pd.array(np.arange(1, len(matrix) + 1).astype(str), "str")
    frame = {"doc_a": ids.take(a), "doc_b": ids.take(b), "model": "lsa", "score": matrix[a, b].astype(float)}
    pd.DataFrame(frame).to_parquet(path, compression="zstd")


def _scikit_learn(background):
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity
    from sklearn.neighbors import NearestNeighbors
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    weights = TfidfVectorizer(stop_words="english", min_df=2, dtype=np.float32)
    model = make_pipeline(weights, TruncatedSVD(DIMS, n_iter=1, random_state=0), Normalizer()).fit(background)
    return {
        "embed": model.transform,
        "matrix": lambda texts: cosine_similarity(model.transform(texts)),
        # Between unit vectors, Euclidean distance ranks as the cosine does, and is scikit-learn's quickest.
        "top": lambda texts: NearestNeighbors(n_neighbors=TOP).fit(model.transform(texts)).kneighbors(),
        "tfidf top": lambda texts: (
            NearestNeighbors(n_neighbors=TOP, metric="cosine").fit(weights.transform(texts)).kneighbors()
        ),
    }


def _gensim(background):
    from gensim import corpora, matutils, models, similarities, utils
    from gensim.parsing.preprocessing import STOPWORDS

    words = corpora.Dictionary(map(utils.simple_preprocess, background))
    words.filter_tokens([words.token2id[word] for word in STOPWORDS if word in words.token2id])
    words.filter_extremes(no_below=2, no_above=1)
    weights = models.TfidfModel(dictionary=words)

    def weighted(texts):
        return weights[[words.doc2bow(utils.simple_preprocess(text)) for text in texts]]

    model = models.LsiModel(weighted(background), DIMS, words, power_iters=0, dtype=np.float32)

    def index(texts, top=None):
        return similarities.MatrixSimilarity(
            model[weighted(texts)], top, num_features=DIMS, corpus_len=len(texts)
        )

    def sparse_index(texts):
        return similarities.SparseMatrixSimilarity(weighted(texts), len(words), num_best=TOP + 1)

    return {
        "embed": lambda texts: matutils.corpus2dense(model[weighted(texts)], DIMS, len(texts)),
        "matrix": lambda texts: np.array(list(index(texts))),
        "top": lambda texts: list(index(texts, TOP + 1)),
        "tfidf top": lambda texts: list(sparse_index(texts)),
    }


def _seconds(work, texts):
    first = timed(partial(work, texts))[0]
    repeats = min(int(_ENOUGH_SECONDS / first), 21)
    return timed(partial(work, texts), repeats)[0] if repeats else first


def rows(bench):
    texts = paragraphs(FITTED_ON + 30_000)
    background, new = texts[:FITTED_ON], texts[FITTED_ON:]
    corpus = wikisem.ingest({"text": background}, out=bench.new_path())
    lsa, tfidf = (
        wikisem.build(corpus, model=model, min_df=2, out=bench.new_path()) for model in ("lsa", "tfidf")
    )
    peers = {"scikit-learn": _scikit_learn(background), "gensim": _gensim(background)}
    for peer in peers.values():
        peer["saved"] = lambda texts, peer=peer: _saved(peer["matrix"](texts), bench.new_path())
    ways = [
        ("Embed {} texts", "embed", partial(wikisem.embed, lsa), (300, 3000, 30_000)),
        (
            "Embed {} texts: `SpaceVectorizer`",
            "embed",
            wikisem.SpaceVectorizer.load(lsa).transform,
            (30, 30_000),
        ),
        (
            "All pairs of {} texts, as a matrix",
            "matrix",
            partial(wikisem.score, lsa, matrix=True),
            (50, 500, 5000),
        ),
        (
            "All pairs of {} texts, to Parquet",
            "saved",
            lambda texts: wikisem.score(lsa, texts, out=bench.new_path(".parquet")),
            (500, 5000),
        ),
        (
            f"Top {TOP} for each of {{}} texts",
            "top",
            partial(wikisem.score, lsa, top=TOP),
            (300, 3000, 30_000),
        ),
        (
            f"Top {TOP} for each of {{}}, by tf-idf",
            "tfidf top",
            partial(wikisem.score, tfidf, top=TOP),
            (300, 30_000),
        ),
    ]
    for work, way, ours, sizes in ways:
        for size in sizes:
            theirs, name = min((_seconds(peer[way], new[:size]), name) for name, peer in peers.items())
            yield Row(work.format(f"{size:,}"), name, theirs, _seconds(ours, new[:size]), 2)
