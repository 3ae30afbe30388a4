"""All pairs and top-k, from texts and a model that is already fitted, beside scikit-learn and gensim."""

from functools import partial

import numpy as np

import wikisem
from tests.benchmarks.harness import Row, timed
from tests.benchmarks.inputs import lead_texts

FITTED_ON, FOR_ALL_PAIRS, FOR_TOP, TOP, DIMS = 10_000, 5000, 30_000, 10, 300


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
        "matrix": lambda texts: cosine_similarity(model.transform(texts)),
        # Between unit vectors, Euclidean distance ranks as the cosine does, and is scikit-learn's quickest.
        "top": lambda texts: NearestNeighbors(n_neighbors=TOP).fit(model.transform(texts)).kneighbors(),
        "tfidf": lambda texts: (
            NearestNeighbors(n_neighbors=TOP, metric="cosine").fit(weights.transform(texts)).kneighbors()
        ),
    }


def _gensim(background):
    from gensim import corpora, models, similarities, utils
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

    return {
        "matrix": lambda texts: np.array(list(index(texts))),
        "top": lambda texts: list(index(texts, TOP + 1)),
    }


def rows(bench):
    texts = [" ".join(text.split()[:80]) for text in lead_texts(FITTED_ON + FOR_TOP)]
    background, many = texts[:FITTED_ON], texts[FITTED_ON:]
    few, corpus = many[:FOR_ALL_PAIRS], wikisem.ingest({"text": background}, out=bench.new_path())
    lsa, tfidf = (
        wikisem.build(corpus, model=model, min_df=2, out=bench.new_path()) for model in ("lsa", "tfidf")
    )

    def ours(space, texts, **settings):
        def work():
            out = {"out": bench.new_path(".parquet")} if not settings else {}
            return wikisem.score(space, texts, **settings, **out)

        return timed(work, 3)[0]

    matrix, saved, top = ours(lsa, few, matrix=True), ours(lsa, few), ours(lsa, many, top=TOP)
    for name, peer in {"scikit-learn": _scikit_learn(background), "gensim": _gensim(background)}.items():
        seconds, scores = timed(partial(peer["matrix"], few), 3)
        yield Row(f"All pairs of {len(few):,} texts, as a matrix", name, seconds, matrix, 2)
        seconds += timed(partial(_saved, scores, bench.new_path()))[0]
        yield Row(f"All pairs of {len(few):,} texts, to Parquet", f"{name} and pandas", seconds, saved, 2)
        yield Row(
            f"Top {TOP} for each of {len(many):,} texts", name, timed(partial(peer["top"], many))[0], top, 2
        )
        if "tfidf" in peer:
            seconds = timed(partial(peer["tfidf"], many))[0]
            yield Row(
                f"Top {TOP} for each of {len(many):,}, by tf-idf",
                name,
                seconds,
                ours(tfidf, many, top=TOP),
                2,
            )
