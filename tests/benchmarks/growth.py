"""Each command from cold on a usual input and on ten times that. Memory is for the steps that stream."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.harness import Row
from tests.benchmarks.inputs import LEAD_COUNT, enlarged_leads, paragraphs, repeated_dump
from tests.support import LEE_TEXTS

MOST_TIME, MOST_MEMORY = 12, 1.5
_TEXTS = 20_000


def _commands(bench, times, space):
    """Each with what it is, and whether it streams. A command may take what an earlier one made."""

    def table(**columns):
        pq.write_table(pa.table(columns), path := bench.new_path(".parquet"))
        return path

    corpus, count = enlarged_leads(bench, times * LEAD_COUNT), times * _TEXTS
    texts, some = (table(text=paragraphs(size)) for size in (count, round(_TEXTS * times**0.5)))
    ids = np.arange(1, count + 1)
    ratings = table(
        doc_a=ids[::2], doc_b=ids[1::2], rating=np.random.default_rng(0).integers(1, 6, count // 2)
    )
    vectors, matrix, scores = bench.new_path(), bench.new_path(), bench.new_path(".parquet")

    def out(suffix=""):
        return "--out", bench.new_path(suffix)

    return [
        ("Ingest 160 MB", True, "ingest", repeated_dump(bench, times), *out()),
        ("Index the leads", True, "index", corpus),
        ("Search them", False, "search", corpus, "river AND histor*"),
        ("A subcorpus of them", False, "subcorpus", corpus, "--like", LEE_TEXTS, *out()),
        ("Their space", True, "build", corpus, *out()),
        ("Their term matrix", True, "build", corpus, "--model", "vectorspace", "--out", matrix),
        ("Score by Vectorspace on them", True, "score", matrix, LEE_TEXTS, *out(".parquet")),
        ("Embed them", True, "embed", space, corpus, "--out", vectors),
        ("A text's neighbours in them", True, "neighbours", vectors, "heavy rain closed the bridge"),
        ("Their clusters", True, "clusters", space, corpus, *out(".parquet")),
        ("Keywords of 20,000 texts", False, "keywords", texts, *out(".parquet")),
        ("Export their term matrix", False, "export", space, texts, *out(".mtx")),
        ("Score 10,000 pairs", False, "score", space, texts, "--pairs", ratings, "--out", scores),
        ("Evaluate them", False, "evaluate", scores, "--ratings", ratings),
        ("Top 10 in 200 million pairs", False, "score", space, some, "--top", 10, *out(".parquet")),
    ]


def rows(bench):
    bench.wikisem("build", enlarged_leads(bench, LEAD_COUNT), "--out", space := bench.new_path())
    bench.forget_indexes()
    for usual, large in zip(_commands(bench, 1, space), _commands(bench, 10, space), strict=True):
        work, streams = usual[:2]
        one, ten = (bench.wikisem(*command[2:], watch_memory=True) for command in (usual, large))
        note = f"{one.seconds:.3g} s and {one.megabytes:,.0f} MB for the usual input"
        yield Row(f"{work}, × 10", f"{MOST_TIME} × the time", MOST_TIME * one.seconds, ten.seconds, note=note)
        if streams:
            yield Row(
                f"{work}, × 10: memory",
                f"{MOST_MEMORY} × the memory",
                MOST_MEMORY * one.megabytes,
                ten.megabytes,
                unit="MB",
            )
    bench.forget_indexes()
