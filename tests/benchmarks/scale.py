"""Text to a 300-dimension space, on more and more documents. Memory is peak PSS over all processes."""

import shutil

from tests.benchmarks.harness import CORES, Row, timed
from tests.benchmarks.inputs import LEAD_COUNT, enlarged_leads
from tests.support import LEADS, LEE_TEXTS

_SPARK_START_SECONDS = 30


def _build(bench, corpus):
    bench.forget_indexes()
    return bench.wikisem("build", corpus, "--out", bench.new_path(), watch_memory=True)


def millions_rows(bench):
    corpus = enlarged_leads(bench, 5_000_000)
    small, large = _build(bench, LEADS), _build(bench, corpus)
    yield Row("The leads to a space: memory", "limit", 2000, small.megabytes, unit="MB")
    yield Row("5 million documents to a space: memory", "limit", 4000, large.megabytes, unit="MB")
    yield Row(
        "The same: time", "the leads' rate", small.seconds * 5_000_000 / LEAD_COUNT, large.seconds, 1 / 1.3
    )
    for model in ("vectorspace", "esa"):
        built = bench.wikisem(
            "build", corpus, "--model", model, "--out", space := bench.new_path(), watch_memory=True
        )
        scored = bench.wikisem(
            "score", space, LEE_TEXTS, "--out", bench.new_path(".parquet"), watch_memory=True
        )
        note = f"built in {built.seconds:.0f} s, scored in {scored.seconds:.0f} s"
        yield Row(
            f"The Lee texts by {model} on them: memory",
            "limit",
            4000,
            max(built.megabytes, scored.megabytes),
            unit="MB",
            note=note,
        )
        shutil.rmtree(space)
    bench.forget_indexes()


def mllib(corpus):
    from pyspark.ml import Pipeline
    from pyspark.ml.feature import IDF, CountVectorizer, RegexTokenizer, StopWordsRemover
    from pyspark.mllib.linalg import Vectors
    from pyspark.mllib.linalg.distributed import RowMatrix
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.memory": "12g",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
    }
    spark = (
        SparkSession.builder.master(f"local[{CORES}]")
        .config(map=settings | {"spark.ui.enabled": False})
        .getOrCreate()
    )
    stages = [
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        StopWordsRemover(inputCol="words", outputCol="terms"),
        CountVectorizer(inputCol="terms", outputCol="counts", vocabSize=100_000),
        IDF(inputCol="counts", outputCol="weights"),
    ]

    def build():
        documents = spark.read.parquet(corpus)
        weights = Pipeline(stages=stages).fit(documents).transform(documents).select("weights")
        return RowMatrix(weights.rdd.map(lambda row: Vectors.fromML(row[0]))).computeSVD(300).s

    return timed(build)[0]


def mllib_rows(bench):
    ours = _build(bench, LEADS).seconds
    peer = bench.call(mllib, LEADS, patience=12 * ours + _SPARK_START_SECONDS)
    seconds, note = (
        (peer.value, "") if peer.output else (12 * ours, "MLlib was stopped unfinished, so this is a floor")
    )
    yield Row("The leads to a space", "Spark MLlib", seconds, ours, 10, note=note)
