"""The leads to postings, and to a term matrix. Peers start with the text in memory; wikisem starts cold."""

import os

from tests.benchmarks.harness import CORES, Row, timed
from tests.benchmarks.inputs import lead_texts
from tests.support import LEADS


def tantivy_index(folder):
    import tantivy

    texts, schema = lead_texts(), tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="en_stem")
    os.mkdir(folder)

    def build():
        writer = tantivy.Index(schema.build(), folder).writer(500_000_000 * CORES, CORES)
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()

    return timed(build)[0]


def count_vectorizer():
    from sklearn.feature_extraction.text import CountVectorizer

    texts = lead_texts()
    return timed(lambda: CountVectorizer(stop_words="english", max_features=100_000).fit_transform(texts))[0]


def rows(bench):
    bench.forget_indexes()
    ours = bench.wikisem("index", LEADS).seconds
    assert bench.wikisem("search", LEADS, "zimbabwe").value
    yield Row("Index the leads", "tantivy", bench.call(tantivy_index, bench.new_path()).value, ours, 2)
    bench.forget_indexes()
    ours = bench.wikisem("build", LEADS, "--model", "vectorspace", "--out", bench.new_path()).seconds
    yield Row(
        "Index and term matrix of the leads", "CountVectorizer", bench.call(count_vectorizer).value, ours, 5
    )
