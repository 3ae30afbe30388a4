"""Jung's 9 weightings × 23 numbers of dimensions, from text to each cell's r."""

import itertools
import json

import numpy as np

from tests.benchmarks.harness import Row
from tests.support import DATA, LEE_RATINGS, LEE_TEXTS

NEWS = DATA / "corpora" / "abc-2006.parquet"
AXES = {
    "local_weight": ["tf", "log", "alt-log"],
    "global_weight": ["idf", "entropy", "p-inverse"],
    "dims": [10, 20, 30, 40, 50, 100, 150, *range(200, 330, 10), 350, 360, 364],
}


def plain_loop():
    import pandas as pd
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.metrics.pairwise import cosine_similarity
    from sklearn.preprocessing import normalize

    texts, ratings = pd.read_csv(LEE_TEXTS)["text"], pd.read_csv(LEE_RATINGS)
    pairs = np.sort(ratings[["doc_a", "doc_b"]] - 1, axis=1)
    rated = ratings["rating"].groupby([pairs[:, 0], pairs[:, 1]]).mean()
    counts = CountVectorizer(stop_words="english", min_df=2, dtype=float).fit_transform(
        [*texts, *pd.read_parquet(NEWS)["text"]]
    )
    documents, terms = counts.shape[0], counts.indices
    df, share = np.bincount(terms), counts.data / np.bincount(terms, counts.data)[terms]
    local = {"tf": counts.data, "log": np.log1p(counts.data), "alt-log": 1 + np.log(counts.data)}
    weights = {
        "idf": np.log(documents / df),
        "entropy": 1 + np.bincount(terms, share * np.log(share)) / np.log(documents),
        "p-inverse": np.log(np.maximum((documents - df) / df, 1)),
    }
    correlations = []
    for local_weight, global_weight, dims in itertools.product(*AXES.values()):
        counts.data = local[local_weight] * weights[global_weight][terms]
        cosines = cosine_similarity(
            TruncatedSVD(dims, random_state=0).fit_transform(normalize(counts))[: len(texts)]
        )
        correlations.append(np.corrcoef([cosines[pair] for pair in rated.index], rated)[0, 1])
    return max(correlations)


def rows(bench):
    build = {"corpora": str(NEWS), "include": str(LEE_TEXTS), "min_df": 2, "power": 0, "stem": False, **AXES}
    sections = {"build": build, "score": {"texts": str(LEE_TEXTS)}, "evaluate": {"ratings": str(LEE_RATINGS)}}
    lines = [
        f"{name}.{key} = {json.dumps(value)}"
        for name, section in sections.items()
        for key, value in section.items()
    ]
    (job := bench.new_path(".toml")).write_text("\n".join(lines))
    ours, peer = bench.wikisem("run", job, "--out", bench.new_path()), bench.call(plain_loop)
    note = f"best r {ours.value['current']['r']:.3f}, and its {peer.value:.3f}"
    yield Row(
        "Sweep of 207 cells on 3,239 documents",
        "scikit-learn loop",
        peer.seconds,
        ours.seconds,
        20,
        note=note,
    )
