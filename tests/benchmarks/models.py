"""Each model fitted to the Reuters stories, and scoring 1,000 ABC stories, in a running program.

A peer is the same model in a few lines of the usual libraries. It does not stem, and saves nothing.
Both sides keep the terms that are in two documents.
"""

import numpy as np

import wikisem
from tests.benchmarks.harness import Row, timed
from tests.benchmarks.inputs import CORPORA, texts_in

DIMS, TOPICS, SWEEPS, CONCEPTS = 300, 50, 50, 1000


def _weights(background, texts, **options):
    from sklearn.feature_extraction.text import TfidfVectorizer

    weights = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2, dtype=np.float32, **options)
    return weights.fit_transform(background), weights.transform(texts)


def _cosines(vectors):
    from sklearn.metrics.pairwise import cosine_similarity

    return cosine_similarity(vectors)


def _counts(texts, **options):
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(stop_words="english", dtype=np.float32, **options).fit_transform(texts)


def _term_vectors(corpus):
    from sklearn.decomposition import TruncatedSVD

    return TruncatedSVD(DIMS, random_state=0).fit(corpus).components_.T


def overlap(background, texts):
    return _cosines(_counts(texts))


def tversky(background, texts):
    words = _counts(texts, binary=True)
    common = (words @ words.T).toarray()
    return common / (common.diagonal() + common.diagonal()[:, None] - common)


def tfidf(background, texts):
    return _cosines(_weights(background, texts)[1])


def lsa(background, texts):
    corpus, new = _weights(background, texts)
    return _cosines(new @ _term_vectors(corpus))


def relatedness(background, texts):
    from sklearn.preprocessing import normalize

    corpus, new = _weights(background, texts)
    means = normalize(new.sign(), "l1") @ normalize(_term_vectors(corpus))
    return means @ means.T


def vectorspace(background, texts):
    corpus, new = _weights(background, texts)
    return _cosines(_by_document(corpus, new))


def _by_document(corpus, new):
    from sklearn.utils.extmath import safe_sparse_dot

    return safe_sparse_dot(new, corpus.T, dense_output=True)


def csm(background, texts):
    corpus, new = _weights(background, texts, use_idf=False, norm=None)
    return _cosines(_by_document(corpus, new) @ corpus)


def esa(background, texts):
    strengths = _by_document(*_weights(background, texts))
    strengths[strengths < np.partition(strengths, -CONCEPTS)[:, -CONCEPTS, None]] = 0
    return _cosines(strengths)


def random_indexing(background, texts):
    from sklearn.random_projection import SparseRandomProjection

    corpus, new = _weights(background, texts)
    projection = SparseRandomProjection(1024, density=8 / 1024, dense_output=True, random_state=0)
    return _cosines(new @ projection.fit_transform(corpus.T))


def topics(background, texts):
    import tomotopy
    from sklearn.feature_extraction.text import CountVectorizer

    words, model = (
        CountVectorizer(stop_words="english").build_analyzer(),
        tomotopy.LDAModel(k=TOPICS, min_df=2),
    )
    for text in background:
        model.add_doc(words(text))
    model.train(SWEEPS)
    of_word = np.array([model.get_topic_word_dist(topic) for topic in range(TOPICS)]).T
    vectors = _counts(texts, vocabulary=list(model.used_vocabs)) @ of_word
    return vectors @ vectors.T


_PEERS = {
    overlap: {},
    tversky: {},
    tfidf: {},
    lsa: {},
    relatedness: {},
    vectorspace: {},
    csm: {},
    esa: {"concepts": CONCEPTS},
    random_indexing: {},
    topics: {"dims": TOPICS, "iterations": SWEEPS},
}


def rows(bench):
    corpus = CORPORA / "reuters-21578.parquet"
    background, texts = texts_in(corpus), texts_in(CORPORA / "abc-2006.parquet")[:1000]
    for peer, settings in _PEERS.items():
        model = peer.__name__.replace("_", "-")

        def ours(model=model, settings=settings):
            space = wikisem.build(
                corpus, model=model, min_df=2, out=bench.new_path(), cache=bench.new_path(), **settings
            )
            return wikisem.score(space, texts, matrix=True)

        theirs = timed(lambda peer=peer: peer(background, texts), 3)[0]
        name = "tomotopy" if peer is topics else "scikit-learn"
        yield Row(f"Fit {model}, and score 1,000 texts' pairs", name, theirs, timed(ours, 3)[0], 2)
